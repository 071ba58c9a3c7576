qpn_tests(stabilizer qpn_api)
