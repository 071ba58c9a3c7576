qpn_tests(proofnet qpn_proofnet)
