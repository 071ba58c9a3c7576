qpn_tests(syntax qpn_syntax qpn_grammar)
