qpn_tests(bound qpn_api)

add_test(NAME bound_output COMMAND qpnc ${CMAKE_CURRENT_SOURCE_DIR}/sparse.qpn)
set_tests_properties(bound_output PROPERTIES PASS_REGULAR_EXPRESSION "^game[^\n]*\n  at most 0\\.[^\n]*\n$")
