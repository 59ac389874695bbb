add_library(memslope_workload STATIC child_process.cpp device.cpp driver.cpp main.cpp run.cpp)
memslope_use_torch(memslope_workload)

add_executable(describe describe.cpp)
memslope_use_torch(describe)
memslope_place(describe lib/memslope)
target_link_libraries(describe PRIVATE memslope_workload)
add_dependencies(describe stand_in)
