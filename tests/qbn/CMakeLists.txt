qpn_tests(qbn qpn_qbn qpn_oracle)
