qpn_tests(emit qpn_api qpn_oracle nlohmann_json::nlohmann_json)
