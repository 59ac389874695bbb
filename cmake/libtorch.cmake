# libtorch's own CMake package demands a whole CUDA toolkit, which no case needs and a machine with a wheel may
# lack. So it only marks the place here, and the libraries are linked as PyTorch's C++ extensions link them.
find_path(Torch_DIR TorchConfig.cmake PATH_SUFFIXES share/cmake/Torch Torch REQUIRED)
cmake_path(SET torch_root NORMALIZE ${Torch_DIR}/../../..)

find_library(c10_library c10 PATHS ${torch_root}/lib PATH_SUFFIXES ${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH NO_CACHE)
if(NOT c10_library)
  message(FATAL_ERROR "libtorch is missing: there is no libc10.so in ${torch_root}lib")
endif()
# conda's Python package only links to the libraries, which lie beside their headers and their C++ runtime.
file(REAL_PATH ${c10_library} real_c10)
cmake_path(GET real_c10 PARENT_PATH real_folder)
find_path(torch_headers c10/core/Device.h PATHS ${torch_root}/include ${real_folder}/../include
  NO_DEFAULT_PATH NO_CACHE REQUIRED)

set(torch_libraries)
foreach(name torch torch_cpu torch_cuda c10 c10_cuda)
  if(EXISTS ${real_folder}/lib${name}.so)
    list(APPEND torch_libraries ${real_folder}/lib${name}.so)
  endif()
endforeach()

# Its functions' names tell which std::string it was built with.
file(STRINGS ${c10_library} new_abi REGEX "^_ZNK?3c10.*__cxx11" LIMIT_COUNT 1)
set(torch_flags -D_GLIBCXX_USE_CXX11_ABI=$<BOOL:${new_abi}>)

# What a program needs to use libtorch.
add_library(memslope_torch INTERFACE)
target_compile_options(memslope_torch INTERFACE ${torch_flags})
target_include_directories(memslope_torch INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/harness ${PROJECT_SOURCE_DIR}/harness/include)
add_library(libtorch INTERFACE IMPORTED)
target_include_directories(libtorch INTERFACE ${torch_headers} ${torch_headers}/torch/csrc/api/include)
target_link_libraries(libtorch INTERFACE ${torch_libraries} ${torch_siblings})
# Nothing names a symbol of libtorch_cuda, and without it a GPU machine reports no GPU. What libtorch needs in
# turn is found when it is loaded, ahead of any other version on LD_LIBRARY_PATH.
target_link_options(libtorch INTERFACE LINKER:--no-as-needed,--allow-shlib-undefined,--disable-new-dtags)
target_link_libraries(memslope_torch INTERFACE libtorch Threads::Threads ${CMAKE_DL_LIBS})
