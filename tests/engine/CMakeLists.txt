qpn_tests(engine qpn_engine qpn_oracle)
