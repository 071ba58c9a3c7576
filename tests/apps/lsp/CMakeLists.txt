qpn_tests(lsp qpn_apps)
