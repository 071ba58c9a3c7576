qpn_layer(write USES query proofnet qbn syntax tensor base PRIVATE nlohmann_json::nlohmann_json)

# The Graphviz of the build's environment serves where there is none on the PATH.
find_program(QPN_DOT dot)
set_source_files_properties(draw/graphviz.cpp PROPERTIES COMPILE_DEFINITIONS QPN_DOT="${QPN_DOT}")
