qpn_layer(apps USES api write query language read proofnet qbn syntax base
          PRIVATE CLI11::CLI11 edit::lazy nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(qpn_apps PRIVATE QPN_VERSION="${PROJECT_VERSION}")
# Reading a dozen options takes no time, and CLI11 is slow to optimize.
set_source_files_properties(cli/options.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(qpnc cli/main.cpp)
target_link_libraries(qpnc PRIVATE qpn_apps)
set_target_properties(qpnc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
qpn_build_settings(qpnc)

add_subdirectory(mpi)
