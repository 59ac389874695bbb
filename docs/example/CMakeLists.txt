# A project of its own, which uses an installed memslope. Its `leaking` tests fail on purpose.
cmake_minimum_required(VERSION 3.18)
project(memslope_example LANGUAGES CXX)
enable_testing()
find_package(memslope REQUIRED)

add_executable(server server.cpp)
target_link_libraries(server PRIVATE memslope::step)

memslope_add_test(NAME clean MAX_SLOPE 100B MAX_PEAK 100MiB COMMAND server)
memslope_add_test(NAME leaking MAX_SLOPE 100B MAX_PEAK 100MiB COMMAND server --never-evict)
