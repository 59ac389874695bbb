# find_package(memslope) gives the target memslope::step and the function memslope_add_test.
# docs/packaging.md describes both.
get_filename_component(memslope_ROOT_FOLDER "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET memslope::step)
  add_library(memslope::step INTERFACE IMPORTED)
  # Without position-independent code the linker would fix the weak symbols at null.
  set_target_properties(memslope::step PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${memslope_ROOT_FOLDER}/include"
    INTERFACE_POSITION_INDEPENDENT_CODE ON)
  add_executable(memslope::memslope IMPORTED GLOBAL)
  set_target_properties(memslope::memslope PROPERTIES IMPORTED_LOCATION "${memslope_ROOT_FOLDER}/bin/memslope")
endif()
unset(memslope_ROOT_FOLDER)

function(memslope_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;MAX_SLOPE;MAX_PEAK;STEP" "COMMAND;ALLOCATORS")
  if(NOT DEFINED test_NAME OR NOT DEFINED test_COMMAND OR DEFINED test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: memslope_add_test(NAME name [MAX_SLOPE size] [MAX_PEAK size] [STEP regex] "
      "[ALLOCATORS name...] COMMAND program [argument...])")
  endif()
  if(NOT DEFINED test_ALLOCATORS)
    set(test_ALLOCATORS glibc jemalloc mimalloc tcmalloc)
  endif()
  list(POP_FRONT test_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()

  if(NOT DEFINED test_MAX_SLOPE AND NOT DEFINED test_MAX_PEAK)
    set(test_MAX_SLOPE 0) # A test fails on negligible growth too.
  endif()
  set(options)
  foreach(option max-slope max-peak step)
    string(TOUPPER ${option} key)
    string(REPLACE - _ key ${key})
    if(DEFINED test_${key})
      list(APPEND options "--${option}=${test_${key}}")
    endif()
  endforeach()
  foreach(allocator IN LISTS test_ALLOCATORS)
    add_test(NAME "${test_NAME}/${allocator}"
      COMMAND memslope::memslope watch --allocator "${allocator}" ${options} -- "${program}" ${test_COMMAND})
    set_tests_properties("${test_NAME}/${allocator}" PROPERTIES LABELS "memslope;${allocator}")
  endforeach()
endfunction()
