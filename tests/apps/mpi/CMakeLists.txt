if(NOT TARGET qpnc-mpi)
  return()
endif()

add_test(NAME mpi
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/two_ranks.sh ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:qpnc-mpi> $<TARGET_FILE:qpnc>
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(mpi PROPERTIES TIMEOUT 120)
