# For memslope-torch and for pip's torch: makes this build tree a whole installation, from the one in MEMSLOPE_HARNESS
# and the cases that are built here.
set(BUILD_TESTING OFF)
set(CMAKE_SKIP_INSTALL_RULES ON)
set(cases_folder ${MEMSLOPE_HARNESS}/share/memslope/cases)

# Copied, since a program finds its installation from where it really lies.
configure_file(${MEMSLOPE_HARNESS}/bin/memslope bin/memslope COPYONLY)
add_custom_target(memslope)
add_custom_target(program)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
foreach(pattern lib/memslope/lib* lib/memslope/glibc-* lib/memslope/memslope-* lib/memslope/signal-forwarder
    share/memslope/cases share/memslope/*.json share/memslope/python tests/lib*.so.*)
  file(GLOB files RELATIVE ${MEMSLOPE_HARNESS} ${MEMSLOPE_HARNESS}/${pattern})
  foreach(file IN LISTS files)
    file(CREATE_LINK ${MEMSLOPE_HARNESS}/${file} ${PROJECT_BINARY_DIR}/${file} SYMBOLIC)
  endforeach()
endforeach()

# The harness's commit still holds, but not its pinned libtorch. The wheel has none.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${MEMSLOPE_HARNESS}/share/memslope/revision)
file(READ ${MEMSLOPE_HARNESS}/share/memslope/revision revision)
if(MEMSLOPE_PINNED)
  string(REGEX REPLACE "pinned=[^\n]*" "pinned=${MEMSLOPE_PINNED}" revision "${revision}")
elseif(NOT revision MATCHES "pinned=wheel")
  string(REGEX REPLACE "pinned=[^\n]*" "pinned=no" revision "${revision}")
endif()
file(WRITE ${PROJECT_BINARY_DIR}/share/memslope/revision "${revision}")

if(EXISTS ${MEMSLOPE_HARNESS}/tests/corpus_tests)
  configure_file(${MEMSLOPE_HARNESS}/tests/corpus_tests tests/corpus_tests COPYONLY)
  add_custom_target(corpus_tests)
  enable_testing()
  memslope_list_corpus_tests()
  # memslope-torch builds only the cases that it runs.
  cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
  add_test(NAME build COMMAND ${PROJECT_SOURCE_DIR}/cmake/kit/build ${PROJECT_BINARY_DIR} cases)
  set_tests_properties(build PROPERTIES FIXTURES_SETUP cases ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${cmake_folder})
endif()
