qpn_tests(assemble qpn_proofnet qpn_oracle)
