qpn_tests(import qpn_api)
