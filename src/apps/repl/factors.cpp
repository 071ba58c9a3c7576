#include "apps/repl/factors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/diagnostic.hpp"

namespace qpn::repl {
namespace {

/// Splits at the commas and spaces that are outside brackets.
std::vector<std::string> items_of(std::string_view text) {
  std::vector<std::string> items{""};
  int depth = 0;
  bool is_quoted = false;
  for (const char letter : text) {
    is_quoted ^= letter == '`';
    if (!is_quoted) depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    if (depth == 0 && !is_quoted && (letter == ' ' || letter == ','))
      items.emplace_back();
    else
      items.back() += letter;
  }
  std::erase(items, "");
  return items;
}

}  // namespace

std::vector<std::string> Factors::names_of(std::span<const std::string> slices) {
  std::vector<std::string> all;
  for (const auto& slice : slices)
    for (auto& name : workspace_.model(context_).names(slice)) all.push_back(std::move(name));
  return all;
}

QFactor Factors::evaluate(const std::string& text) {
  auto items = items_of(text);
  if (items.empty()) return operand("");
  const auto word = items[0].substr(items[0].starts_with(':') ? 1 : 0);
  auto rest = std::span(items).subspan(1);
  if (word == "boxes" && !rest.empty()) return workspace_.net("", context_).boxes(names_of(rest), context_);
  if (word == "factor" && items[0] != word) return evaluate(fmt::format("{}", fmt::join(rest, " ")));
  if (word == "product") {
    // From the left, since the product is associative only if no qubit is in three factors.
    if (rest.size() < 2) throw Error(Code::arity, "`product` takes two or more factors");
    QFactor total;
    for (const auto& item : rest) total = product(total, operand(item));
    return total;
  }
  if (word == "sum") {
    if (rest.size() < 2)
      throw Error(Code::arity, "`sum` takes a factor and the names to sum out, as in `:sum f over X, q`");
    return sum_out(operand(rest[0]), names_of(rest.subspan(rest[1] == "over" && rest.size() > 2 ? 2 : 1)));
  }
  return operand(text);
}

QFactor Factors::operand(const std::string& text) {
  const auto items = items_of(text);
  const auto found = items.size() == 1 ? factors_.find(items[0]) : factors_.end();
  return found != factors_.end() ? found->second : workspace_.net(text, context_).semantics(context_);
}

Answer Factors::keep(const std::string& name, const QFactor& factor) {
  factors_["it"] = factors_[name] = factor;
  return answer_of(factor, name);
}

Answer Factors::let(const std::string& definition) {
  const auto equals = definition.find('='), colon = std::min(definition.find(':'), equals);
  const auto name = items_of(definition.substr(0, colon));
  if (equals == std::string::npos || name.size() != 1)
    throw Error(Code::syntax, "write `:let NAME = FACTOR`, or `:let NAME : NAMES = TABLE`")
        .hint("`:help` lists the forms of a factor");
  auto value = definition.substr(equals + 1);
  value.erase(value.find_last_not_of("; ") + 1);
  return keep(name[0], colon < equals ? workspace_.model(context_).factor(
                                            definition.substr(colon + 1, equals - colon - 1), value, context_)
                                      : evaluate(value));
}

std::vector<std::string> Factors::names() const {
  std::vector<std::string> result;
  for (const auto& entry : factors_) result.push_back(entry.first);
  return result;
}

}  // namespace qpn::repl
