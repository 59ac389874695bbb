add_executable(attach inject.cpp main.cpp stub.cpp target.cpp thread_choice.cpp)
set_target_properties(attach PROPERTIES OUTPUT_NAME memslope-attach)
target_link_libraries(attach PRIVATE memslope_core)
if(NOT MEMSLOPE_SANITIZE)
  target_link_options(attach PRIVATE -static-libstdc++ -static-libgcc)
endif()
# The stub runs in another process, so the compiler must add no call or table of its own.
set_source_files_properties(stub.cpp PROPERTIES COMPILE_OPTIONS
  "-Os;-fno-builtin;-fno-exceptions;-fno-stack-protector;-fno-sanitize=all;-fno-jump-tables;-mno-sse;-fcf-protection=none;-U_GLIBCXX_ASSERTIONS")
# One that did would crash the job, so the build fails if the stub refers to anything outside itself.
add_custom_command(TARGET attach PRE_LINK VERBATIM
  COMMAND sh -c [[! "$0" -r -j memslope_stub "$1" | grep R_X86 | grep -v memslope_stub]]
    ${CMAKE_OBJDUMP} $<FILTER:$<TARGET_OBJECTS:attach>,INCLUDE,/stub.cpp>)
memslope_place(attach lib/memslope)
