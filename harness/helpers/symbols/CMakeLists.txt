find_package(cpptrace REQUIRED)

add_executable(symbols main.cpp)
target_link_libraries(symbols PRIVATE cpptrace::cpptrace)
# In a bundle, the cpptrace library lies beside this program.
set_target_properties(symbols PROPERTIES OUTPUT_NAME memslope-symbols INSTALL_RPATH $ORIGIN)
memslope_place(symbols lib/memslope)
