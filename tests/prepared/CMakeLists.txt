qpn_tests(prepared qpn_engine qpn_oracle)
