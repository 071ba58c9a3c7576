find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME against_stim COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_stim.py)
set_tests_properties(against_stim PROPERTIES ENVIRONMENT "QPNC=$<TARGET_FILE:qpnc>" SKIP_RETURN_CODE 77)
