qpn_tests(emit qpn_api qpn_oracle)
