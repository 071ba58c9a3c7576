find_package(benchmark REQUIRED)

add_executable(kernel_bench kernels.cpp)
target_link_libraries(kernel_bench PRIVATE qpn_tensor ${OPENBLAS_LIBRARY} benchmark::benchmark)
target_include_directories(kernel_bench SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
qpn_build_settings(kernel_bench)

add_executable(library_bench library.cpp)
target_link_libraries(library_bench PRIVATE qpn::qpn benchmark::benchmark)
qpn_build_settings(library_bench)

add_executable(gradient_bench gradients.cpp)
target_link_libraries(gradient_bench PRIVATE qpn_engine benchmark::benchmark)
qpn_build_settings(gradient_bench)
