qpn_tests(search qpn_query)
