find_path(NLOPT_INCLUDE_DIR nlopt.h REQUIRED)
find_library(NLOPT_LIBRARY nlopt REQUIRED)

qpn_layer(query USES language read proofnet engine qbn syntax tensor base PRIVATE ${NLOPT_LIBRARY} Clp::solver dsdp::solver)
target_include_directories(qpn_query SYSTEM PRIVATE ${NLOPT_INCLUDE_DIR})
