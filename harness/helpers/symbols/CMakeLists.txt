find_package(cpptrace REQUIRED)

add_executable(symbols main.cpp)
target_link_libraries(symbols PRIVATE cpptrace::cpptrace)
# A bundle has cpptrace beside it.
set_target_properties(symbols PROPERTIES OUTPUT_NAME memslope-symbols INSTALL_RPATH $ORIGIN)
memslope_place(symbols lib/memslope)
