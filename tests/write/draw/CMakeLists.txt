qpn_tests(draw qpn_api pugixml::library)
