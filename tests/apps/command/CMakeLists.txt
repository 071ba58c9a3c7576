find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(topic programs file_mistakes data command repl searches long_searches long_precision expressions exact_tables fitting)
  add_test(NAME command_${topic} COMMAND Python3::Interpreter -B -m unittest test_${topic}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(command_${topic} PROPERTIES ENVIRONMENT QPNC=$<TARGET_FILE:qpnc>)
endforeach()
