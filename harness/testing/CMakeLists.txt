find_package(rapidcheck REQUIRED)
include(GoogleTest)

function(memslope_add_tool target)
  add_executable(${target} ${ARGN})
  memslope_place(${target} tests TEST_ONLY)
endfunction()

add_subdirectory(programs)

add_library(memslope_testing STATIC support/job_shapes.cpp support/log_shapes.cpp support/nights.cpp
  support/sandbox.cpp support/shapes.cpp)
target_link_libraries(memslope_testing PUBLIC memslope_harness)
set_target_properties(memslope_testing PROPERTIES UNITY_BUILD ${MEMSLOPE_UNITY})
target_compile_definitions(memslope_testing PUBLIC MEMSLOPE_SOURCE="${PROJECT_SOURCE_DIR}")

file(GLOB_RECURSE tests CONFIGURE_DEPENDS ../*_test.cpp)
memslope_add_tool(harness_tests ${tests})
target_compile_options(harness_tests PRIVATE -O0) # they take longer to compile than to run
target_link_libraries(harness_tests PRIVATE memslope_testing memslope_step_lines rapidcheck GTest::gmock_main ${CMAKE_DL_LIBS})
set_target_properties(harness_tests PROPERTIES UNITY_BUILD ${MEMSLOPE_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${tests} PROPERTIES UNITY_GROUP others)
list(FILTER tests INCLUDE REGEX "/cli/[^/]+$")
set_source_files_properties(${tests} PROPERTIES UNITY_GROUP commands)
add_dependencies(harness_tests memslope test_programs)
gtest_discover_tests(harness_tests DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES TEST_FILTER -Python*
  PROPERTIES LABELS unit TIMEOUT 300)

memslope_add_tool(calibration_benchmark benchmarks/calibration_benchmark.cpp)
target_link_libraries(calibration_benchmark PRIVATE memslope_testing)
memslope_add_tool(history_benchmark benchmarks/history_benchmark.cpp)
target_link_libraries(history_benchmark PRIVATE memslope_testing)
add_dependencies(history_benchmark memslope)

if(NOT MEMSLOPE_CASES)
  return()
endif()

gtest_discover_tests(harness_tests DISCOVERY_TIMEOUT 60 TEST_FILTER Python* PROPERTIES LABELS python TIMEOUT 600)

if(benchmark_FOUND)
  memslope_add_tool(probe_benchmark benchmarks/probe_benchmark.cpp)
  target_include_directories(probe_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/harness/include)
  target_link_libraries(probe_benchmark PRIVATE benchmark::benchmark_main ${c10_library})
endif()

memslope_add_tool(corpus_tests ../suite/gtest/corpus.cpp ../suite/gtest/ports.cpp)
target_link_libraries(corpus_tests PRIVATE memslope_testing GTest::gtest)
set_target_properties(corpus_tests PROPERTIES BUILD_RPATH $ORIGIN) # where a bundle has its libraries
add_dependencies(corpus_tests memslope)
memslope_list_corpus_tests()

# Each script in ci/tests is a test.
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/ci/tests/*.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME script/${name} COMMAND ${script} ${PROJECT_BINARY_DIR})
  set_tests_properties(script/${name} PROPERTIES LABELS unit SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT "CMAKE=${CMAKE_COMMAND};CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR};MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}")
endforeach()
