if(NOT EXISTS build/configured-for)
  message(FATAL_ERROR "Call ./run first: it finds this machine's torch.")
endif()
subdirs(build)
