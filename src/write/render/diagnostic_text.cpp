#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

using Ink = Terminal::Ink;

/// The place, its line, and a mark under its first line's part. A long line is cut round the mark.
std::string excerpt(Span span, char mark, const Sources& sources, Terminal terminal) {
  constexpr std::size_t context = 60;
  const auto& file = sources.file(span.file);
  const auto position = file.position(span.begin);
  const auto line = file.line(position.line);
  const auto boundary = [&](std::size_t at) {
    for (at = std::min(at, line.size()); at > 0 && at < line.size() && continues_character(line[at]);) --at;
    return at;
  };
  const auto begin = boundary(span.begin - std::min<std::size_t>(span.begin, file.line_start(position.line)));
  const auto end = boundary(begin + std::min<std::size_t>(span.end - span.begin, 2 * context));
  const auto first = boundary(begin > 2 * context ? begin - context : 0), last = boundary(end + context);
  const auto before = (first > 0 ? "..." : "") + printable(line.substr(first, begin - first));
  const auto marked = printable(line.substr(begin, end - begin));
  const auto after = printable(line.substr(end, last - end)) + (last < line.size() ? "..." : "");

  const auto number = std::to_string(position.line);
  const std::string margin(number.size(), ' ');
  const auto rule = [&](std::string_view left) {
    return terminal.paint(Ink::accent, fmt::format(" {} |", left));
  };
  return fmt::format(" {}{} {}:{}:{}\n{} {}{}{}\n{} {}{}\n", margin, terminal.paint(Ink::accent, "-->"),
                     printable(file.path()), position.line, position.column, rule(number), before, marked,
                     after, rule(margin), std::string(width_of(before), ' '),
                     terminal.paint(mark == '^' ? Ink::error : Ink::accent,
                                    std::string(std::max<std::size_t>(width_of(marked), 1), mark)));
}

}  // namespace

std::string diagnostic_text(const Diagnostic& diagnostic, const Sources& sources, Terminal terminal) {
  auto text = fmt::format(
      "{}: {}\n",
      terminal.paint(diagnostic.severity == Severity::error ? Ink::error : Ink::accent,
                     fmt::format("{}[{}]", name_of(diagnostic.severity), name_of(diagnostic.code))),
      terminal.paint(Ink::bold, printable(diagnostic.message)));
  if (diagnostic.span.known()) text += excerpt(diagnostic.span, '^', sources, terminal);
  for (const auto& related : diagnostic.related) {
    text += fmt::format("{}: {}\n", terminal.paint(Ink::accent, "note"), printable(related.message));
    if (related.span.known()) text += excerpt(related.span, '-', sources, terminal);
  }
  for (const auto& hint : diagnostic.hints)
    text += fmt::format("{}: {}\n", terminal.paint(Ink::accent, "hint"), printable(hint));
  return text;
}

}  // namespace qpn
