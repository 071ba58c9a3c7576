qpn_layer(proofnet USES qbn base)
