qpn_layer(proofnet USES qbn syntax base)
