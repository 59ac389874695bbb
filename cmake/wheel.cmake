# What makes an installation a wheel: it holds all that it needs, but for the system's C and C++ runtimes.

# cpptrace needs a newer C++ runtime than manylinux promises, so its program brings it, whole.
target_link_libraries(symbols PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,libstdc++.a> m dl Threads::Threads)
target_link_options(symbols PRIVATE -nostdlib++ LINKER:--export-dynamic)

install(CODE "execute_process(COMMAND \"${pinned_prefix}/bin/python\" -I \"${PROJECT_SOURCE_DIR}/ci/packaging/finish_wheel.py\"
  \"\${CMAKE_INSTALL_PREFIX}\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT harness)
