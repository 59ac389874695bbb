add_executable(attach inject.cpp main.cpp stub.cpp target.cpp thread_choice.cpp)
set_target_properties(attach PROPERTIES OUTPUT_NAME memslope-attach)
target_link_libraries(attach PRIVATE memslope_core)
if(NOT MEMSLOPE_SANITIZE)
  target_link_options(attach PRIVATE -static-libstdc++ -static-libgcc)
endif()
# The stub runs in another process, so the compiler must add no call or table of its own.
set_source_files_properties(stub.cpp PROPERTIES COMPILE_OPTIONS
  "-Os;-fno-builtin;-fno-exceptions;-fno-stack-protector;-fno-sanitize=all;-fno-jump-tables;-mgeneral-regs-only;-fcf-protection=none;-U_GLIBCXX_ASSERTIONS")
memslope_place(attach lib/memslope)
