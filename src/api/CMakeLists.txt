qpn_layer(api USES write query language read proofnet qbn syntax base PUBLIC Eigen3::Eigen)
