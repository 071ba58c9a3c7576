#include "syntax/formatter/page.hpp"

#include "base/text.hpp"

namespace qpn::formatter {

void Page::start_line(std::size_t indent, bool may_skip) {
  is_pending_ = true;
  is_closing_ = false;
  may_skip_ = may_skip;
  indent_ = comment_indent_ = indent;
}

void Page::start_closing_line(std::size_t indent, std::size_t inner_indent) {
  start_line(indent, true);
  is_closing_ = true;
  comment_indent_ = inner_indent;
}

void Page::put(std::size_t atom, std::size_t spill) {
  const auto& token = program_.atoms[atom];
  if (token.must_break && !is_pending_) start_line(spill);
  auto comments = program_.comments_before(atom);
  for (; !comments.empty() && !comments.front().is_glued; comments = comments.subspan(1)) {
    const auto& comment = comments.front();
    const bool trails = comment.breaks == 0 && !text_.empty();
    if (!trails) break_line(comment_indent_, may_skip_ && comment.breaks > 1);
    write_comment(comment.text, trails ? 2 : 0);
    may_skip_ = may_skip_ || !trails;
  }
  auto gap = is_pending_ ? 0 : token.gap;
  if (is_pending_) break_line(indent_ + token.inset, may_skip_ && !is_closing_ && token.breaks > 1);
  if (!comments.empty() && !is_pending_ && text_.back() != '(' && text_.back() != '[') gap = 1;
  for (const auto& comment : comments) {
    write(comment.text, gap);
    gap = 1;
  }
  write(token.text, gap);
  is_pending_ = false;
}

void Page::put_comma() { write(",", 0); }

void Page::break_line(std::size_t indent, bool skips) {
  if (!text_.empty()) text_ += line_end_;
  if (!text_.empty() && skips) text_ += line_end_;
  text_.append(indent, ' ');
  column_ = indent;
}

void Page::write(std::string_view text, std::size_t gap) {
  text_.append(gap, ' ').append(text);
  column_ += gap + count_characters(text);
}

void Page::write_comment(std::string_view text, std::size_t gap) {
  for (;;) {
    const auto end = text.find_first_of("\r\n");
    const auto line = text.substr(0, end);
    write(line.substr(0, line.find_last_not_of(" \t") + 1), gap);
    if (end == std::string_view::npos) return;
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
    break_line(0, false);
    gap = 0;
  }
}

}  // namespace qpn::formatter
