add_custom_command(OUTPUT stubs.cpp
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DLIBRARIES=${torch_libraries}" -DOUTPUT=stubs.cpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/stubs.cmake
  DEPENDS stubs.cmake ${torch_libraries} VERBATIM)

add_library(stand_in SHARED device.cpp memory.cpp work.cpp stubs.cpp)
target_include_directories(stand_in PRIVATE ${PROJECT_SOURCE_DIR}/harness)
target_link_libraries(stand_in PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
memslope_place(stand_in tests TEST_ONLY)
# Under the driver's soname, so that a dlopen of the driver finds it, also where there is a real one.
set_target_properties(stand_in PROPERTIES OUTPUT_NAME memslope-stand-in NO_SONAME ON CXX_VISIBILITY_PRESET hidden)
target_link_options(stand_in PRIVATE LINKER:-soname,libcuda.so.1)
