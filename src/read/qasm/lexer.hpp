#pragma once

#include "read/formats/scanner.hpp"

namespace qpn::formats::qasm {

/// A token, with its type as the grammar numbers them.
struct Lexeme {
  std::size_t type = 0;
  Word word;
};

/// The type of the token after the last.
inline constexpr auto end_of_file = static_cast<std::size_t>(-1);

/// Splits a program into the grammar's tokens. ANTLR's own lexer takes longer to warm up than most
/// circuits take to solve.
class Lexer {
 public:
  /// `literals` has the text of each type of token that is a keyword or symbol, in single quotes.
  Lexer(const SourceFile& file, const std::vector<std::string>& literals);

  /// 2 or 3: what the header says, or without one, what the program's words suggest.
  [[nodiscard]] int version() const { return version_; }
  /// Throws an `import` error at a stray character, or a keyword that is not supported.
  Lexeme next();

 private:
  [[nodiscard]] int find_version() const;
  Lexeme token();
  Lexeme name();
  Lexeme number();
  Lexeme symbol();

  Scanner in_;
  int version_ = 2;
  bool starts_statement_ = true;
  /// Keywords and symbols, by their first character, the longest first.
  std::array<std::vector<std::pair<std::string, std::size_t>>, 128> literals_;
};

}  // namespace qpn::formats::qasm
