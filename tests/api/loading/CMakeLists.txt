qpn_tests(loading ${CMAKE_DL_LIBS})
target_compile_definitions(loading_tests PRIVATE QPN_LIBRARY="$<TARGET_FILE:qpn>")
add_dependencies(loading_tests qpn)
