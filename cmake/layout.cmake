# The build tree mirrors the install tree, so programs find their files the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/memslope/cases ${PROJECT_BINARY_DIR}/share/memslope)

function(memslope_place target folder)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  if(NOT "TEST_ONLY" IN_LIST ARGN)
    install(TARGETS ${target} DESTINATION ${folder})
  endif()
endfunction()

# Another project's file, as a link in lib/memslope. A bundle has a copy there.
function(memslope_borrow file name)
  file(CREATE_LINK ${file} ${PROJECT_BINARY_DIR}/lib/memslope/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/lib/memslope/${name} DESTINATION lib/memslope COMPONENT harness)
endfunction()

# The suite enumerates its own tests when CTest starts, so that an edited manifest needs no new configuration.
function(memslope_list_corpus_tests)
  configure_file(${PROJECT_SOURCE_DIR}/harness/suite/gtest/corpus.cmake.in corpus.cmake @ONLY)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/corpus.cmake)
endfunction()
