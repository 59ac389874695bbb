add_library(memslope_cli STATIC command_line.cpp hunt.cpp live_status.cpp progress.cpp records.cpp results_folder.cpp
  run.cpp screen.cpp watch.cpp watch_record.cpp
  job_folder.cpp metrics_file.cpp)
set_target_properties(memslope_cli PROPERTIES UNITY_BUILD ${MEMSLOPE_UNITY})
target_compile_options(memslope_cli PRIVATE -O0) # it only passes options on
target_link_libraries(memslope_cli PUBLIC memslope_hunt PRIVATE CLI11::CLI11)
target_compile_definitions(memslope_cli PRIVATE MEMSLOPE_VERSION="${PROJECT_VERSION}")

# The optimised libraries come first, so that their copies of templates are the ones that the linker keeps.
add_executable(memslope main.cpp $<TARGET_OBJECTS:memslope_text> $<TARGET_OBJECTS:memslope_core>
  $<TARGET_OBJECTS:memslope_diagnosis>)
memslope_place(memslope bin)
target_link_libraries(memslope PRIVATE memslope_cli)
if(NOT MEMSLOPE_SANITIZE)
  # An installed memslope then needs nothing but the C library.
  target_link_options(memslope PRIVATE -static-libstdc++ -static-libgcc)
endif()
add_dependencies(memslope census probe relay revision symbols signal_forwarder)

if(benchmark_FOUND AND MEMSLOPE_CASES)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME benchmark) # it needs its library, which a bundle lacks
  add_executable(memslope-bench bench.cpp)
  memslope_place(memslope-bench bin)
  target_link_libraries(memslope-bench PRIVATE memslope_cli benchmark::benchmark)
  add_dependencies(memslope-bench probe revision)
endif()
