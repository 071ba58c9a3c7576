qpn_layer(base PUBLIC fmt::fmt PRIVATE z::library Eigen3::Eigen)
