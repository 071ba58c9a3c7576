# Random quantum Bayesian networks and a naive simulator, for any test program to link.
add_library(qpn_oracle STATIC random_net.cpp simulator.cpp)
target_include_directories(qpn_oracle PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(qpn_oracle PUBLIC qpn_engine)
qpn_build_settings(qpn_oracle)
