qpn_layer(base PUBLIC fmt::fmt PRIVATE z::library Eigen3::Eigen ${CMAKE_DL_LIBS})
# A fortified `siglongjmp` takes a jump to another stack for a mistake.
set_source_files_properties(stack.cpp PROPERTIES COMPILE_OPTIONS -U_FORTIFY_SOURCE SKIP_PRECOMPILE_HEADERS ON)
