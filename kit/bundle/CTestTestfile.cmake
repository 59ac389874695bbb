if(NOT EXISTS "${CMAKE_CURRENT_LIST_DIR}/build/configured-for")
  message(FATAL_ERROR "Call ./run first: it finds this machine's torch.")
endif()
subdirs(build)
