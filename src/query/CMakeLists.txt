qpn_layer(query USES language read proofnet engine qbn syntax tensor base PRIVATE nlopt::lazy Clp::lazy dsdp::lazy)
