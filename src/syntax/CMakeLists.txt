qpn_grammar(qpn_grammar NAMESPACE qpn::syntax::generated GRAMMARS QpnLexer.g4 QpnParser.g4)
qpn_layer(syntax USES base PRIVATE qpn_grammar FastFloat::fast_float)
# The program below links this layer before there is anything for this file to load.
set_source_files_properties(standard.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The standard library is parsed once, here, and embedded.
add_executable(qpn_embed embed_main.cpp)
target_link_libraries(qpn_embed PRIVATE qpn_syntax)
qpn_build_settings(qpn_embed)
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.qpn)
set(embedded ${PROJECT_BINARY_DIR}/generated/stdlib.cpp)
add_custom_command(OUTPUT ${embedded} COMMAND qpn_embed ${embedded} ${modules} DEPENDS qpn_embed ${modules}
                   COMMENT "Embedding the standard library" VERBATIM)
add_library(qpn_stdlib STATIC ${embedded})
target_include_directories(qpn_stdlib PRIVATE .)
set_target_properties(qpn_stdlib PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Everything that uses this layer links the result, except the program that makes it.
target_link_libraries(qpn_syntax INTERFACE $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,qpn_embed>>:qpn_stdlib>)
