# It is loaded beside whatever C++ runtime the program has, so it brings its own and shows one symbol.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(census MODULE ${sources})
set_target_properties(census PROPERTIES OUTPUT_NAME memslope-census UNITY_BUILD ${MEMSLOPE_UNITY}
  UNITY_BUILD_BATCH_SIZE 0 CXX_VISIBILITY_PRESET hidden)
target_include_directories(census PRIVATE ..)
target_include_directories(census SYSTEM PRIVATE ${BOOST_HEADERS})
target_compile_options(census PRIVATE -O2)
target_compile_definitions(census PRIVATE NDEBUG)
target_link_libraries(census PRIVATE magic_enum::magic_enum memslope_json ${CMAKE_DL_LIBS})
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/symbols.map "{ global: memslope_take_census; local: *; };\n")
target_link_options(census PRIVATE -static-libstdc++ LINKER:--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/symbols.map)
# A bundle has GCC's unwinder beside it.
set_target_properties(census PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
memslope_place(census lib/memslope)
