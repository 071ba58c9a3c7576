add_library(qpn_fuzz_targets STATIC targets.cpp)
target_include_directories(qpn_fuzz_targets PUBLIC .)
target_link_libraries(qpn_fuzz_targets PRIVATE qpn_language qpn_apps)
qpn_build_settings(qpn_fuzz_targets)

# Only libFuzzer gives this a `main`; elsewhere it is just compiled, so that it stays in working order.
add_library(qpn_fuzz_entry OBJECT entry.cpp)
target_link_libraries(qpn_fuzz_entry PUBLIC qpn_fuzz_targets)
qpn_build_settings(qpn_fuzz_entry)
if(QPN_FUZZ)
  add_executable(qpn_fuzz)
  target_link_libraries(qpn_fuzz PRIVATE qpn_fuzz_entry)
  target_link_options(qpn_fuzz PRIVATE -fsanitize=fuzzer)
endif()
