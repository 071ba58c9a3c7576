qpn_layer(api USES write query language proofnet qbn syntax base PUBLIC Eigen3::Eigen)
