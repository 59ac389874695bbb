# Its name lacks "memslope", or `pkill memslope` would look like a signal to the whole group.
add_executable(witness main.cpp)
set_target_properties(witness PROPERTIES OUTPUT_NAME signal-witness LINKER_LANGUAGE C)
target_include_directories(witness PRIVATE ..)
target_compile_options(witness PRIVATE -fno-exceptions)
memslope_place(witness lib/memslope)
