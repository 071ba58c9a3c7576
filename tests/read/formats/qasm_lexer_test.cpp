#include <QasmLexer.h>
#include <doctest/doctest.h>

#include "read/qasm/parser.hpp"

namespace qpn::formats::qasm {
namespace {

TEST_CASE("the OpenQASM lexer gives the tokens that the grammar's lexical rules do") {
  antlr4::ANTLRInputStream input;
  qpn_qasm::QasmLexer generated(&input);
  std::string text =
      "OPENQASM 3.0; 1 1. .5 1.5e-3 2E7 1e 1_000 0xFf 0b1_0 10dt 2.5µs 1 μs 3s 'c' $12 θ_1 qubits in1 \"a "
      "b\"\r\n"
      "#pragma x y\n a<<=b**-c->d++e&&f||!g // comment\n/* two\nlines */ ";
  for (std::size_t type = 1; type < qpn_qasm::QasmLexer::NUMBER; ++type) {
    const std::string literal(generated.getVocabulary().getLiteralName(type));
    text += literal.substr(1, literal.size() - 2) + " a ";
  }
  input.load(text);

  const SourceFile file(FileId{1}, "test", text);
  Tokens tokens;
  tokens.open(file, generated.getVocabulary());
  for (const auto& token : generated.getAllTokens()) {
    CHECK(word_of(tokens.LT(1)).text == token->getText());
    CHECK(tokens.LA(1) == token->getType());
    tokens.consume();
  }
  CHECK(tokens.LA(1) == end_of_file);
}

}  // namespace
}  // namespace qpn::formats::qasm
