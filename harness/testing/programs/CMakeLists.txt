# What the tests measure. None of it is sanitised: AddressSanitizer would replace malloc.
add_library(stand_in_c10 SHARED stand_in_c10.cpp)
add_library(retaining_allocator SHARED retaining_allocator.cpp)
target_link_libraries(retaining_allocator PRIVATE ${CMAKE_DL_LIBS})
memslope_place(stand_in_c10 tests TEST_ONLY)
memslope_place(retaining_allocator tests TEST_ONLY)

add_library(planted_traversal MODULE planted_traversal.cpp)
memslope_place(planted_traversal tests TEST_ONLY)

memslope_add_tool(planted planted.cpp)
target_include_directories(planted PRIVATE ${PROJECT_SOURCE_DIR}/harness/include)
target_link_libraries(planted PRIVATE stand_in_c10 Threads::Threads)

memslope_add_tool(jobs jobs.cpp)
target_include_directories(jobs PRIVATE ${PROJECT_SOURCE_DIR}/harness/include)
target_link_libraries(jobs PRIVATE Threads::Threads)

memslope_add_tool(leaking_lines leaking_lines.cpp)
target_include_directories(leaking_lines PRIVATE ${PROJECT_SOURCE_DIR}/harness/include)
target_compile_options(leaking_lines PRIVATE -O0 -g)
target_link_libraries(leaking_lines PRIVATE stand_in_c10)

memslope_add_tool(heap_layout heap_layout.cpp)
target_link_libraries(heap_layout PRIVATE stand_in_c10 ${CMAKE_DL_LIBS})

memslope_add_tool(own_new own_new.cpp)
target_compile_options(own_new PRIVATE -O0 -Wno-sized-deallocation)

memslope_add_tool(stress stress.cpp)
target_link_libraries(stress PRIVATE stand_in_c10 Threads::Threads)

memslope_add_tool(probed probed.cpp)
target_link_libraries(probed PRIVATE Threads::Threads ${CMAKE_DL_LIBS} rt)

# As in a wheel: a runtime with a hash in its name, behind a module that is loaded locally.
add_library(hashed_cudart SHARED ../stand_in/device.cpp ../stand_in/memory.cpp)
target_include_directories(hashed_cudart PRIVATE ${PROJECT_SOURCE_DIR}/harness)
target_link_libraries(hashed_cudart PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(hashed_cudart PROPERTIES OUTPUT_NAME cudart-0123abcd)
add_library(cuda_module MODULE cuda_module.cpp)
target_include_directories(cuda_module PRIVATE ${PROJECT_SOURCE_DIR}/harness/include)
target_compile_options(cuda_module PRIVATE -g1)
target_link_libraries(cuda_module PRIVATE hashed_cudart stand_in_c10)
memslope_place(hashed_cudart tests TEST_ONLY)
memslope_place(cuda_module tests TEST_ONLY)

add_custom_target(test_programs)
add_dependencies(test_programs cuda_module heap_layout jobs leaking_lines own_new planted planted_traversal probed retaining_allocator stress)

if(MEMSLOPE_CASES)
  memslope_add_tool(training_loop training_loop.cpp)
  target_link_libraries(training_loop PRIVATE memslope_workload)
  add_dependencies(test_programs training_loop)
endif()
