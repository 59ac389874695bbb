find_package(re2 REQUIRED)

add_library(memslope_step_lines STATIC pattern.cpp step_lines.cpp)
target_include_directories(memslope_step_lines PUBLIC ..)
target_include_directories(memslope_step_lines SYSTEM PRIVATE ${BOOST_HEADERS})
target_link_libraries(memslope_step_lines PRIVATE re2::re2)
set_source_files_properties(pattern.cpp PROPERTIES COMPILE_OPTIONS -O0) # RE2 does the work

add_executable(relay main.cpp)
target_link_libraries(relay PRIVATE memslope_step_lines Threads::Threads)
# A bundle has RE2 beside it.
set_target_properties(relay PROPERTIES OUTPUT_NAME memslope-relay INSTALL_RPATH $ORIGIN)
memslope_place(relay lib/memslope)
