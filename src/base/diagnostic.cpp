#include "base/diagnostic.hpp"

#include <array>

#include "base/ids.hpp"

namespace qpn {

std::string_view name_of(Code code) {
  static constexpr std::array names = {"syntax",     "unbound", "duplicate", "sort",  "arity",   "linearity",
                                       "cycle",      "sequent", "qcpt",      "value", "control", "query",
                                       "impossible", "assert",  "import",    "limit", "output"};
  return names.at(index(code));
}

Error::Error(Code code, Span span, std::string message)
    : diagnostic{.code = code, .span = span, .message = std::move(message)} {}

Error&& Error::hint(std::string text) && {
  diagnostic.hints.push_back(std::move(text));
  return std::move(*this);
}

Error&& Error::related(Span span, std::string message) && {
  if (span.known()) diagnostic.related.push_back({span, std::move(message)});
  return std::move(*this);
}

Error&& Error::fix(std::string title, Span span, std::string replacement) && {
  diagnostic.fix = Fix{std::move(title), span, std::move(replacement)};
  return std::move(*this);
}

void Error::locate(Span span) {
  if (!diagnostic.span.known()) diagnostic.span = span;
}

void Diagnostics::report(Diagnostic diagnostic) {
  ++reports_;
  if (!diagnostic.span.known() || seen_.emplace(diagnostic.span, diagnostic.code).second)
    kept_.push_back(std::move(diagnostic));
}

}  // namespace qpn
