qpn_grammar(qpn_qasm_grammar NAMESPACE qpn_qasm GRAMMARS Qasm.g4)

qpn_layer(read USES proofnet qbn base PRIVATE qpn_qasm_grammar pugixml::library FastFloat::fast_float)

# The C library has iconv, but where GNU libiconv is installed its header is the one that is found.
find_library(ICONV_LIBRARY NAMES libiconv.a iconv)
if(ICONV_LIBRARY)
  target_link_libraries(qpn_read PRIVATE ${ICONV_LIBRARY})
endif()
