qpn_tests(language qpn_language)
