#pragma once

#include <optional>

#include "apps/lsp/index.hpp"
#include "syntax/tokens.hpp"

namespace qpn::lsp {

/// What has been typed before a place in a file. It is read off the tokens, since the statement that
/// is being written seldom parses.
class Cursor {
 public:
  Cursor(const SourceFile& file, std::size_t offset);

  /// The text of a token of the statement, counted from its start; empty past the end.
  [[nodiscard]] std::string_view first(std::size_t skip = 0) const;
  /// The same, counted back from the cursor.
  [[nodiscard]] std::string_view last(std::size_t skip = 0) const;
  [[nodiscard]] bool has(std::string_view text) const;
  /// Whether the statement is a query, an assert or a search.
  [[nodiscard]] bool in_question() const;

  /// The tokens of the statement that are in no bracket, with each `,` that ends an unknown box as `;`.
  [[nodiscard]] std::vector<std::string_view> outermost() const;

  struct Call {
    Symbol callee;
    /// The separators between the arguments so far.
    std::string separators;
  };
  /// The innermost call that is open.
  [[nodiscard]] std::optional<Call> call() const;

  std::size_t offset;
  /// The word that is being typed; empty at the cursor if there is none.
  Span word;
  bool in_comment_or_string = false;
  /// The first word of the top-level declaration whose block this is in; empty outside blocks.
  std::string_view block;

 private:
  struct Open {
    std::size_t at;
    bool is_block;
    std::string separators;
  };
  void take(const syntax::Lexeme& token, bool starts_line);

  /// Of the statement, less that word.
  std::vector<syntax::Lexeme> tokens_;
  std::vector<Open> open_;
  std::size_t matches_ = 0;
};

}  // namespace qpn::lsp
