#pragma once

#include <string>
#include <string_view>

#include "syntax/formatter/atoms.hpp"

namespace qpn::formatter {

/// The text being written: atoms, each after its comments.
class Page {
 public:
  Page(const Program& program, std::string_view line_end) : program_(program), line_end_(line_end) {}

  /// Makes the next atom start a line, after a blank one if it may and the source has one there.
  void start_line(std::size_t indent, bool may_skip = false);
  /// The same for a closing bracket, whose comments stay with what it closes.
  void start_closing_line(std::size_t indent, std::size_t inner_indent);
  /// `spill` indents the atom if a comment forces it onto a new line.
  void put(std::size_t atom, std::size_t spill);
  void put_comma();

  [[nodiscard]] bool at_line_start() const { return is_pending_; }
  /// Of the line that the next atom goes on.
  [[nodiscard]] std::size_t indent() const { return indent_; }
  [[nodiscard]] std::size_t column() const { return is_pending_ ? indent_ : column_; }
  std::string take() && { return std::move(text_); }

 private:
  void break_line(std::size_t indent, bool skips);
  void write(std::string_view text, std::size_t gap);
  void write_comment(std::string_view text, std::size_t gap);

  const Program& program_;
  std::string_view line_end_;
  std::string text_;
  std::size_t column_ = 0;
  std::size_t indent_ = 0;
  std::size_t comment_indent_ = 0;
  bool is_pending_ = false;
  bool may_skip_ = false;
  bool is_closing_ = false;
};

}  // namespace qpn::formatter
