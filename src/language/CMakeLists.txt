qpn_layer(language USES read proofnet qbn syntax base)
