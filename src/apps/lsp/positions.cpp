#include "apps/lsp/positions.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace qpn::lsp {
namespace {

/// The UTF-16 code units of the character that this byte starts.
std::size_t units(char byte) {
  if (continues_character(byte)) return 0;
  return static_cast<unsigned char>(byte) >= 0xF0 ? 2 : 1;
}

}  // namespace

Point Positions::point(std::size_t offset) {
  const auto text = file_.text();
  offset = std::min(offset, text.size());
  if (offset < offset_ || offset >= file_.line_start(point_.line + 2)) {
    point_ = {file_.position(offset).line - 1, 0};
    offset_ = file_.line_start(point_.line + 1);
  }
  for (; offset_ < offset; ++offset_) point_.character += units(text[offset_]);
  return {point_.line, point_.character + (has_mark_ && point_.line == 0 ? 1 : 0)};
}

std::size_t Positions::offset(Point point) const {
  if (has_mark_ && point.line == 0 && point.character > 0) --point.character;
  const auto line = file_.line(point.line + 1);
  std::size_t at = 0;
  for (std::size_t passed = 0; at < line.size() && passed + units(line[at]) <= point.character; ++at)
    passed += units(line[at]);
  return file_.line_start(point.line + 1) + at;
}

}  // namespace qpn::lsp
