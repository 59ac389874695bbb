# The program with its helpers; the cases need only `program`. This must come first, because Ninja also knows `program`
# by its file's name, and gives a name to the first target that claims it.
add_custom_target(memslope ALL)
add_dependencies(memslope program census relay symbols signal_forwarder)

# The optimised libraries come first, so that their copies of templates are the ones that the linker keeps.
add_executable(program main.cpp $<TARGET_OBJECTS:memslope_text> $<TARGET_OBJECTS:memslope_files>
  $<TARGET_OBJECTS:memslope_core> $<TARGET_OBJECTS:memslope_diagnosis>)
set_target_properties(program PROPERTIES OUTPUT_NAME memslope)
memslope_place(program bin)
target_link_libraries(program PRIVATE memslope_harness)
if(NOT MEMSLOPE_SANITIZE)
  # An installed memslope then needs nothing but the C library.
  target_link_options(program PRIVATE -static-libstdc++ -static-libgcc)
endif()
add_dependencies(program probe revision)

if(benchmark_FOUND AND MEMSLOPE_CASES)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME benchmark) # it needs its library, which a bundle lacks
  add_executable(memslope-bench bench.cpp)
  memslope_place(memslope-bench bin)
  target_link_libraries(memslope-bench PRIVATE memslope_harness benchmark::benchmark)
  add_dependencies(memslope-bench probe revision)
endif()
