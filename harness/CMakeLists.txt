set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME harness)

find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
find_package(magic_enum REQUIRED)
find_path(BOOST_HEADERS boost/math/distributions/students_t.hpp REQUIRED)
find_path(ZSTD_HEADERS zstd.h REQUIRED)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED) # static if it can be, so that memslope needs no other file

# The census writes JSON too.
add_library(memslope_json STATIC base/json.cpp)
target_include_directories(memslope_json PUBLIC .)
target_include_directories(memslope_json SYSTEM PUBLIC ${BOOST_HEADERS})
target_compile_options(memslope_json PRIVATE -O2)
target_link_libraries(memslope_json PUBLIC fmt::fmt-header-only)

add_subdirectory(probe)
add_subdirectory(census)
add_subdirectory(helpers/relay)
add_subdirectory(helpers/signal_forwarder)
add_subdirectory(helpers/symbols)

# A library's files are compiled as one, since most of the time goes on the headers that they share.
function(memslope_add_library target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "(_test|/json|/capture/file|/cli/main|/cli/bench)\\.cpp$")
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MEMSLOPE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# ci/tests/layering.sh says which folder may include which.
memslope_add_library(memslope_core base trend record capture os launch collect)
memslope_add_library(memslope_diagnosis diagnose diagnose/growth diagnose/cause)
memslope_add_library(memslope_text logs mask history)
memslope_add_library(memslope_harness suite screen hunt cli report report/render report/corpus report/watch report/hunt)

# These two share the code for a record's fields. They need the core, and it needs them.
add_library(memslope_files STATIC record/json.cpp capture/file.cpp)
set_target_properties(memslope_files PROPERTIES UNITY_BUILD ${MEMSLOPE_UNITY})
target_compile_options(memslope_files PRIVATE -O2) # a year of nights is gigabytes
target_link_libraries(memslope_files PRIVATE memslope_core)

target_include_directories(memslope_core SYSTEM PUBLIC ${ZSTD_HEADERS})
target_compile_options(memslope_core PUBLIC -Werror=switch) # a value that a switch forgets is an error in any build
target_link_libraries(memslope_core PUBLIC memslope_files memslope_json magic_enum::magic_enum Threads::Threads ${ZSTD_LIBRARY})
target_link_libraries(memslope_diagnosis PUBLIC memslope_core)
target_link_libraries(memslope_text PUBLIC memslope_diagnosis)
target_compile_options(memslope_text PRIVATE -O2) # for a million lines
target_link_libraries(memslope_harness PUBLIC memslope_text PRIVATE tomlplusplus::tomlplusplus CLI11::CLI11)
target_compile_definitions(memslope_harness PRIVATE MEMSLOPE_VERSION="${PROJECT_VERSION}")
target_compile_options(memslope_harness PRIVATE -O0) # it takes longer to optimise than it ever runs
if(MEMSLOPE_SANITIZE)
  target_compile_options(memslope_core PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  target_compile_definitions(memslope_core PUBLIC _GLIBCXX_ASSERTIONS)
  # Static, so that a test may start memslope with LD_PRELOAD set.
  target_link_options(memslope_core PUBLIC -fsanitize=address,undefined -static-libasan -static-libubsan)
endif()

add_subdirectory(cli)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(helpers/attach)
  add_dependencies(memslope attach)
endif()
if(BUILD_TESTING)
  add_subdirectory(testing)
endif()
