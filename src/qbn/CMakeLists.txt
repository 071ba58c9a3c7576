qpn_layer(qbn USES tensor base PUBLIC Eigen3::Eigen)
