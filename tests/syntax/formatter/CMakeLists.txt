qpn_tests(formatter qpn_syntax)
