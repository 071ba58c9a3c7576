qpn_tests(query qpn_api qpn_oracle)
