#include "query/search/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "language/value/convert.hpp"
#include "language/value/evaluator.hpp"

namespace qpn {

SearchOptions::SearchOptions(const syntax::Search& search, Scope scope, std::span<const std::string> known)
    : scope_(std::move(scope)) {
  for (const auto& [name, value] : search.options) {
    const auto text = name.text.text();
    if (std::ranges::find(known, text) == known.end())
      throw with_suggestion(Error(Code::unbound, name.span, fmt::format("there is no option `{}` here", text))
                                .hint(fmt::format("the options are `{}`", fmt::join(known, "`, `"))),
                            text, known, name.span);
    given_[text] = &value;
  }
}

std::optional<std::size_t> SearchOptions::count(std::string_view name) const {
  const auto found = given_.find(name);
  if (found == given_.end()) return std::nullopt;
  return Evaluator().evaluate(*found->second, scope_, [](const Value& value) { return as_count(value, 1); });
}

std::optional<double> SearchOptions::amount(std::string_view name) const {
  const auto found = given_.find(name);
  if (found == given_.end()) return std::nullopt;
  return Evaluator().evaluate(*found->second, scope_, [](const Value& value) {
    if (as_real(value) < 0) throw expected("a number that is not negative", value);
    return as_real(value);
  });
}

}  // namespace qpn
