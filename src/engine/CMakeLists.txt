qpn_layer(engine USES qbn tensor base)
