# What an installation holds beside the compiled programs.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME harness)

# Linked into the build tree, so that an edit shows at once; copied on installation.
function(memslope_share source name)
  set(place share/memslope/${name})
  cmake_path(GET place PARENT_PATH folder)
  cmake_path(GET place FILENAME file)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${source} ${PROJECT_BINARY_DIR}/${place} SYMBOLIC)
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${source})
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/${source}/ DESTINATION ${place} USE_SOURCE_PERMISSIONS
      PATTERN __pycache__ EXCLUDE)
  else()
    set(kind FILES)
    if(source MATCHES "^ci/")
      set(kind PROGRAMS)
    endif()
    install(${kind} ${PROJECT_SOURCE_DIR}/${source} DESTINATION ${folder} RENAME ${file} OPTIONAL)
  endif()
endfunction()

set(cases_folder ${PROJECT_SOURCE_DIR}/cases)
memslope_share(cases cases)
memslope_share(harness/workload/describe.py python/describe.py)
memslope_share(python/memslope python/memslope)
memslope_share(results/quick/results.json measured.json)
memslope_share(results/hunt/results.json hunted.json)

# memslope-torch, and the part of this project that it builds.
configure_file(cmake/kit/memslope-torch bin/memslope-torch COPYONLY)
install(PROGRAMS cmake/kit/memslope-torch DESTINATION bin)
foreach(part CMakeLists.txt cmake data harness/suite/gtest/corpus.cmake.in harness/testing/stand_in harness/workload
    harness/include models ci/setup ci/environments/fetch-micromamba ci/environments/default.yml ci/environments/wheel.yml)
  memslope_share(${part} source/${part})
endforeach()

set(MEMSLOPE_REPOSITORY "" CACHE STRING "The address that `cite` gives, instead of that of git's origin")
set(revision ${PROJECT_BINARY_DIR}/share/memslope/revision)
add_custom_target(revision
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${revision} -DPINNED=${MEMSLOPE_PINNED}
    -DREPOSITORY=${MEMSLOPE_REPOSITORY} -P ${PROJECT_SOURCE_DIR}/cmake/revision.cmake
  COMMENT "Noting the commit" VERBATIM)
install(FILES ${revision} DESTINATION share/memslope)

install(DIRECTORY harness/include/memslope DESTINATION include)
install(FILES cmake/memslopeConfig.cmake DESTINATION lib/cmake/memslope)
install(FILES LICENSE README.md DESTINATION share/doc/memslope)
install(DIRECTORY docs DESTINATION share/doc/memslope)

set(CPACK_GENERATOR TGZ)
include(CPack)
