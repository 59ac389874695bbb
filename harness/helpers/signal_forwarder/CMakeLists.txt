# The program's name must not contain "memslope", or `pkill memslope` would reach it too and look like a
# signal to the whole process group.
add_executable(signal_forwarder main.cpp)
set_target_properties(signal_forwarder PROPERTIES OUTPUT_NAME signal-forwarder LINKER_LANGUAGE C)
target_include_directories(signal_forwarder PRIVATE ../..)
target_compile_options(signal_forwarder PRIVATE -fno-exceptions)
memslope_place(signal_forwarder lib/memslope)
