set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME harness)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
find_package(inja 3.5 REQUIRED)
find_path(BOOST_HEADERS boost/math/distributions/students_t.hpp REQUIRED)

add_subdirectory(probe)

# In the order in which they may include each other.
set(folders base trend record logs measure suite analysis report)
list(TRANSFORM folders APPEND /*.cpp OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX "_(test|benchmark)\\.cpp$|/shapes\\.cpp$")

add_library(memslope_harness STATIC ${sources})
target_include_directories(memslope_harness PUBLIC .)
target_include_directories(memslope_harness SYSTEM PUBLIC ${BOOST_HEADERS})
target_link_libraries(memslope_harness
  PUBLIC fmt::fmt-header-only Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus pantor::inja)
if(MEMSLOPE_SANITIZE)
  target_compile_options(memslope_harness PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  target_compile_definitions(memslope_harness PUBLIC _GLIBCXX_ASSERTIONS)
  # Static, so that a test may start memslope with LD_PRELOAD set.
  target_link_options(memslope_harness PUBLIC -fsanitize=address,undefined -static-libasan -static-libubsan)
endif()

add_subdirectory(cli)
if(BUILD_TESTING)
  add_subdirectory(testing)
endif()
