# Finds the torch that MEMSLOPE_PYTHON imports, and the libraries that it needs from other Python packages.
execute_process(COMMAND ${MEMSLOPE_PYTHON} ${PROJECT_SOURCE_DIR}/cmake/kit/find_torch.py
  OUTPUT_VARIABLE facts COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "([^\n]*)\n([^\n]*)\n[0-9]+\n$" facts "${facts}")
set(torch_package ${CMAKE_MATCH_1})
set(torch_siblings ${CMAKE_MATCH_2})
set(Torch_DIR ${torch_package}/share/cmake/Torch CACHE PATH "" FORCE)

file(STRINGS ${torch_package}/version.py is_before_2 REGEX "^__version__ = .[01]\\.")
if(is_before_2)
  set(MEMSLOPE_CASES OFF)
  set(why_no_cases "the C++ ports need PyTorch 2; only the variants in Python run on this one")
endif()
