# Linked as C, so that it brings no C++ runtime into the measured program.
function(memslope_add_preload target name)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-plt)
  target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:-z,now LINKER:--no-undefined)
  memslope_place(${target} lib/memslope)
endfunction()

memslope_add_preload(probe memslope-probe attachment.cpp census.cpp devices.cpp extended_calls.cpp files.cpp got.cpp
  heap.cpp identity.cpp lookup.cpp mappings.cpp native_stack.cpp operator_new.cpp process.cpp python_objects.cpp
  python_stack.cpp ranges.cpp sampling.cpp steps.cpp tensors.cpp threads.cpp)
find_path(UNWIND_HEADERS libunwind.h REQUIRED)
find_library(UNWIND_LIBRARY libunwind.so.8 REQUIRED)
memslope_borrow(${UNWIND_LIBRARY} libunwind.so.8)
target_include_directories(probe PRIVATE ..)
target_include_directories(probe SYSTEM PRIVATE ${UNWIND_HEADERS})
# These save each process two mappings, and the page faults that MEMSLOPE_TABLE speaks of.
target_link_options(probe PRIVATE LINKER:-z,noseparate-code,--sort-section=name)
target_link_libraries(probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Without -fno-builtin the compiler would assume that malloc leaves the counters alone.
target_compile_options(probe PRIVATE -fno-builtin-malloc -fno-builtin-free -fno-builtin-strdup -Wno-deprecated-declarations)
set_target_properties(probe PROPERTIES CXX_VISIBILITY_PRESET hidden)
# conda's compiler adds a search path, which every watched process would search in vain as it starts.
file(GENERATE OUTPUT remove_rpath.cmake CONTENT "file(RPATH_REMOVE FILE [[$<TARGET_FILE:probe>]])")
add_custom_command(TARGET probe POST_BUILD COMMAND ${CMAKE_COMMAND} -P remove_rpath.cmake VERBATIM)

find_library(JEMALLOC_LIBRARY jemalloc)
find_library(TCMALLOC_LIBRARY tcmalloc_minimal)
foreach(allocator jemalloc tcmalloc)
  string(TOUPPER ${allocator}_LIBRARY library)
  if(${library})
    memslope_borrow(${${library}} lib${allocator}.so)
  endif()
endforeach()

find_package(mimalloc QUIET)
if(TARGET mimalloc)
  # Named unlike mimalloc's own library, which it loads.
  memslope_add_preload(mimalloc_forwarder mimalloc-forwarder mimalloc_forwarder.cpp mimalloc_tls.cpp)
  target_link_libraries(mimalloc_forwarder PRIVATE mimalloc ${CMAKE_DL_LIBS})
  # A bundle has mimalloc beside it.
  set_target_properties(mimalloc_forwarder PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(probe mimalloc_forwarder)
endif()
