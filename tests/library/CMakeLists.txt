find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(root ${PROJECT_SOURCE_DIR})

# Every program checks its own asserts.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${root} ${root}/stdlib/*.qpn ${root}/examples/*.qpn
     ${root}/tests/library/*.qpn)
foreach(program IN LISTS programs)
  add_test(NAME ${program} COMMAND qpnc ${program} WORKING_DIRECTORY ${root})
  if(program MATCHES "^examples/rejected/")
    # Its first line names the error that it must fail with.
    file(STRINGS ${root}/${program} first_line LIMIT_COUNT 1)
    string(REGEX REPLACE ".*must fail with `([a-z]+)`.*" "\\1" code "${first_line}")
    set_tests_properties(${program} PROPERTIES PASS_REGULAR_EXPRESSION "^error\\[${code}\\]" FAIL_REGULAR_EXPRESSION
                                               "Sanitizer|runtime error")
  endif()
endforeach()

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.md ${root}/docs/*.md)
add_test(NAME snippets COMMAND Python3::Interpreter scripts/snippets.py $<TARGET_FILE:qpnc> ${pages}
         WORKING_DIRECTORY ${root})
add_test(NAME reference COMMAND Python3::Interpreter scripts/reference.py WORKING_DIRECTORY ${root})

add_test(NAME derivation COMMAND sh -c "'$<TARGET_FILE:qpnc>' derivation.qpn --emit sequent --format latex | diff - derivation.tex"
         WORKING_DIRECTORY ${root}/examples/paper)

# The closed form in the example gives ln P = -1523.5809951 for 2,000 parties.
add_test(NAME ring_evidence COMMAND qpnc examples/networks/ring.qpn --format json WORKING_DIRECTORY ${root})
set_tests_properties(ring_evidence PROPERTIES PASS_REGULAR_EXPRESSION "\"log_evidence\": ?-1523\\.5809951")
