qpn_tests(render qpn_write)
