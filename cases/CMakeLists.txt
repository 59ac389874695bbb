# A case is a folder here; nothing lists them.
file(GLOB manifests CONFIGURE_DEPENDS */case.toml)
file(GLOB workloads CONFIGURE_DEPENDS */workload.cpp) # so that a case which gains one is built
add_custom_target(cases)

# The harness calls this when a Python-only case is to run, and not before.
if(MEMSLOPE_CASES AND MEMSLOPE_PINNED)
  file(STRINGS ${Torch_DIR}/TorchConfigVersion.cmake version_line REGEX "^set\\(PACKAGE_VERSION \"")
  string(REGEX MATCH "[0-9.]+" torch_version "${version_line}")
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/lib/memslope/set-up-python
    CONTENT "#!/bin/sh\nexec \"${PROJECT_SOURCE_DIR}/ci/setup\" pytorch-${torch_version}\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()

foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest PARENT_PATH folder)
  cmake_path(GET folder FILENAME id)
  if(NOT EXISTS ${folder}/workload.cpp)
    if(NOT EXISTS ${folder}/repro.py)
      message(FATAL_ERROR "The case ${id} needs a workload.cpp, or else a repro.py")
    endif()
    add_custom_target(case_${id})
    continue()
  endif()
  set(excuse ${PROJECT_BINARY_DIR}/lib/memslope/cases/${id}.skipped)
  file(STRINGS ${folder}/workload.cpp uses_data REGEX "#include \"data/")
  file(REMOVE ${excuse})

  if(NOT MEMSLOPE_CASES)
    file(WRITE ${excuse} "this build has no cases; configure with -DMEMSLOPE_CASES=ON")
  elseif(uses_data AND NOT TARGET memslope_data)
    file(WRITE ${excuse} "this build found no libjpeg-turbo; install it and configure again")
  endif()

  if(EXISTS ${excuse})
    add_custom_target(case_${id})
    install(FILES ${excuse} DESTINATION lib/memslope/cases)
  else()
    add_executable(case_${id} ${folder}/workload.cpp)
    set_target_properties(case_${id} PROPERTIES OUTPUT_NAME ${id})
    target_compile_options(case_${id} PRIVATE -g1) # so that `watch` can name a workload's line
    memslope_place(case_${id} lib/memslope/cases)
    target_link_libraries(case_${id} PRIVATE memslope_workload $<$<BOOL:${uses_data}>:memslope_data>)
    add_dependencies(case_${id} describe)
    if(uses_data)
      add_dependencies(case_${id} data_set)
    endif()
  endif()
  add_dependencies(cases case_${id})
endforeach()
