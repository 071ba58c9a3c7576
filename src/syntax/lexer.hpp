#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/sources.hpp"

namespace qpn::syntax {

/// `type` is one of the generated lexer's, or 0 at the end of the text.
struct RawToken {
  std::uint32_t type = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// Throws an `Error` at the first thing in a file that is not UTF-8 text.
void require_utf8(const SourceFile& file);

/// The generated lexer, with the few choices that depend on what came before.
class Lexer {
 public:
  enum class Rows : bool { split, whole };
  Lexer(std::string_view text, Rows rows);
  ~Lexer();

  /// The next token or comment.
  RawToken next();

 private:
  class Matcher;
  void adjust(RawToken& token) const;
  [[nodiscard]] RawToken after(RawToken token) const;
  [[nodiscard]] bool starts_unknown(RawToken token) const;
  void track(RawToken token);
  void track_unknown_box(RawToken token);

  std::string_view text_;
  Rows rows_;
  std::unique_ptr<Matcher> matcher_;
  std::uint32_t offset_ = 0;
  RawToken previous_;
  bool after_kind_ = false;
  /// Whether this is in the sequent or `where` of a search's unknown box, and in the labels of a sort there.
  bool in_unknown_box_ = false;
  bool in_labels_ = false;
  /// For each open bracket, whether it holds the arguments of a query form.
  std::vector<bool> in_form_;
};

}  // namespace qpn::syntax
