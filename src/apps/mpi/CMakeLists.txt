# Starting MPI takes far longer than most queries, so it has an executable of its own.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(NOT MPI_FOUND)
  return()
endif()

qpn_layer(mpi USES apps api write query tensor base PRIVATE MPI::MPI_CXX)

add_executable(qpnc-mpi main.cpp)
target_link_libraries(qpnc-mpi PRIVATE qpn_mpi)
set_target_properties(qpnc-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
qpn_build_settings(qpnc-mpi)
