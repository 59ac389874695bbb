# pip builds with the pinned compiler and libraries, so that its wheel runs on glibc 2.28 wherever it was made.
execute_process(COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/../ci/setup wheel
  OUTPUT_VARIABLE pinned_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
foreach(variable CFLAGS CXXFLAGS CPPFLAGS LDFLAGS)
  unset(ENV{${variable}})
endforeach()
set(CMAKE_C_COMPILER ${pinned_prefix}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${pinned_prefix}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_PREFIX_PATH ${pinned_prefix})
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
set(MEMSLOPE_PINNED wheel)
