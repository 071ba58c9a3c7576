#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

using Ink = Terminal::Ink;

std::optional<Place> place_of(Span span, const Sources& sources) {
  if (!sources.has(span)) return std::nullopt;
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
  return Place{file.path(), position.line, position.column, span.begin, span.end, before, marked, after};
}

/// The place, its line, and a mark under its part of that.
std::string excerpt(const std::optional<Place>& place, char mark, Terminal terminal) {
  if (!place) return "";
  const auto number = std::to_string(place->line);
  const std::string margin(number.size(), ' ');
  const auto rule = [&](std::string_view left) {
    return terminal.paint(Ink::accent, fmt::format(" {} |", left));
  };
  return fmt::format(" {}{} {}:{}:{}\n{} {}{}{}\n{} {}{}\n", margin, terminal.paint(Ink::accent, "-->"),
                     printable(place->file), place->line, place->column, rule(number), place->before,
                     place->marked, place->after, rule(margin), std::string(width_of(place->before), ' '),
                     terminal.paint(mark == '^' ? Ink::error : Ink::accent,
                                    std::string(std::max<std::size_t>(width_of(place->marked), 1), mark)));
}

}  // namespace

Problem problem_of(const Diagnostic& diagnostic, const Sources& sources) {
  Problem problem{.severity = std::string(name_of(diagnostic.severity)),
                  .code = std::string(name_of(diagnostic.code)),
                  .message = diagnostic.message,
                  .place = place_of(diagnostic.span, sources),
                  .hints = diagnostic.hints};
  for (const auto& related : diagnostic.related)
    problem.related.push_back({related.message, place_of(related.span, sources)});
  if (const auto& fix = diagnostic.fix)
    if (auto place = place_of(fix->span, sources))
      problem.fix = {fix->title, std::move(*place), fix->replacement};
  return problem;
}

std::string problem_text(const Problem& problem, Terminal terminal) {
  auto text = fmt::format("{}: {}\n{}",
                          terminal.paint(problem.is_error() ? Ink::error : Ink::accent,
                                         fmt::format("{}[{}]", problem.severity, problem.code)),
                          terminal.paint(Ink::bold, printable(problem.message)),
                          excerpt(problem.place, '^', terminal));
  for (const auto& related : problem.related)
    text += fmt::format("{}: {}\n{}", terminal.paint(Ink::accent, "note"), printable(related.message),
                        excerpt(related.place, '-', terminal));
  for (const auto& hint : problem.hints)
    text += fmt::format("{}: {}\n", terminal.paint(Ink::accent, "hint"), printable(hint));
  return text;
}

}  // namespace qpn
