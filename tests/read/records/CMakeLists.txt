qpn_tests(records qpn_read)
