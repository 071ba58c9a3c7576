qpn_tests(derivative qpn_api)
