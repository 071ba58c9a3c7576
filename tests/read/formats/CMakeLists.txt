qpn_tests(formats qpn_read qpn_qasm_grammar)
