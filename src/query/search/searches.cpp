#include "query/search/searches.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/scoped_value.hpp"
#include "language/elaborate/not_built.hpp"
#include "language/value/convert.hpp"

namespace qpn {
namespace {

using namespace syntax;

search::Parameter bounds_of(const Value& bounds) {
  if (as_list(bounds).size() != 2 || as_real(bounds.at(0)) >= as_real(bounds.at(1)))
    throw Error(Code::value, "the bounds of an unknown are `[low, high]`, with low below high");
  const double low = as_real(bounds.at(0)), high = as_real(bounds.at(1));
  return {std::midpoint(low, high), low, high};
}

const Chain* as_equation(const Expr& expr) {
  const auto* chain = expr.as<Chain>();
  return chain != nullptr && (chain->operators[0] == Operator::equal || chain->operators[0] == Operator::near)
             ? chain
             : nullptr;
}

/// `kind` is `maximum`, `minimum` or `solution`.
Result optimum_of(const std::string& kind, std::span<const Setting> unknowns, double value) {
  auto result = plain_result(value, kind);
  result.extras = {{"found", kind, Extra::Heading::no_columns}, extra_of("at", unknowns)};
  const bool solves = kind == "solution";
  result.account =
      solves ? "a solution is at\n" : fmt::format("the best {} found is {:.12g}, at\n", kind, value);
  // A solution is good to about twelve digits, and the place of an optimum to half as many.
  for (const auto& unknown : unknowns)
    result.account += fmt::format("  {} = {}\n", unknown.name, full_text(unknown.value, solves ? 12 : 6));
  return result;
}

}  // namespace

Searcher::Searcher(const Search& search, Scope scope) : search_(search), scope_(std::move(scope)) {
  constexpr std::size_t most_parameters = 200;
  if (search.goal == Search::Goal::fit) not_built(search.net.span, "a fit");
  if (!search.constraints.empty()) not_built(search.constraints[0].span, "a search with constraints");
  if (!search.options.empty()) not_built(search.options[0].name.span, "a search with options");
  Evaluator evaluator;
  for (const auto& unknown : search.unknowns) {
    if (unknown.kind != Unknown::Kind::number) not_built(unknown.span, "a search over boxes");
    const auto within =
        unknown.bounds ? evaluator.evaluate(*unknown.bounds, scope_, bounds_of) : search::Parameter();
    const auto start = unknown.start ? evaluator.evaluate(*unknown.start, scope_) : Value(within.start);
    lengths_.push_back(start.is_list() ? std::optional(start.size()) : std::nullopt);
    if (parameters_.size() + lengths_.back().value_or(1) > most_parameters)
      throw Error(Code::limit, unknown.name.span,
                  fmt::format("a search has at most {} unknown numbers", most_parameters));
    Evaluator::located(unknown.name.span, [&] {
      for (std::size_t i = 0; i < lengths_.back().value_or(1); ++i) {
        auto& parameter = parameters_.emplace_back(within);
        parameter.start = as_real(start.is_list() ? start.at(i) : start);
        if (parameter.start < within.low || parameter.start > within.high)
          throw Error(Code::value, "this unknown starts outside its bounds");
      }
    });
  }
  if (parameters_.empty()) throw Error(Code::value, "a search needs at least one unknown number");
}

std::vector<double> Searcher::start() const {
  std::vector<double> point;
  point.reserve(parameters_.size());
  for (const auto& parameter : parameters_) point.push_back(parameter.start);
  return point;
}

std::vector<Setting> Searcher::settings(std::span<const double> point) const {
  std::vector<Setting> result;
  for (std::size_t i = 0; i < lengths_.size(); ++i) {
    const auto own = point.first(lengths_[i].value_or(1));
    result.push_back({std::string(search_.unknowns[i].name.text.text()),
                      lengths_[i] ? Value::numbers({own.begin(), own.end()}) : Value(own[0])});
    point = point.subspan(own.size());
  }
  return result;
}

Scope Searcher::at(std::span<const double> point) const {
  auto scope = scope_;
  for (const auto& setting : settings(point)) scope = scope.with(Symbol(setting.name), setting.value);
  return scope;
}

search::Found Searcher::threshold(const Evaluate& evaluate) const {
  const auto& range = parameters_[0];
  if (parameters_.size() != 1 || !std::isfinite(range.high - range.low))
    throw Error(Code::query, search_.objective.span,
                "`solve` takes an equation, or a condition on one unknown with bounds")
        .hint("write `for v in [low, high]`");
  const auto holds = [&](double point) { return as_truth(evaluate(search_.objective, at({&point, 1}))); };
  const bool holds_low = holds(range.low);
  if (holds_low == holds(range.high))
    throw Error(
        Code::value, search_.objective.span,
        fmt::format("this is {} at both bounds, so there may be no threshold between them", holds_low));
  return {{holds_low ? search::boundary(range.low, range.high, holds)
                     : search::boundary(range.high, range.low, holds)},
          1};
}

Searcher::Outcome Searcher::run(const Evaluate& evaluate, Program& program, std::uint64_t seed) const {
  const bool solves = search_.goal == Search::Goal::solve;
  const auto* equation = solves ? as_equation(search_.objective) : nullptr;
  const auto number = [&](const Expr& expr, const Scope& scope) {
    return Evaluator::located(expr.span, [&] { return as_real(evaluate(expr, scope)); });
  };
  const auto loss = [&](std::span<const double> point) {
    const auto scope = at(point);
    if (equation != nullptr)
      return std::pow(number(equation->operands[0], scope) - number(equation->operands[1], scope), 2);
    return number(search_.objective, scope) * (search_.goal == Search::Goal::maximize ? -1 : 1);
  };

  search::Found found;
  if (solves && equation == nullptr) {
    found = threshold(evaluate);
  } else {
    loss(start());
    const auto objective = [&](std::span<const double> point) {
      Diagnostics ignored;
      const ScopedValue quietly(program.diagnostics, &ignored);
      std::optional<double> value;
      attempt(ignored, {}, [&] { value = loss(point); });
      if (ignored.ends_with(Code::limit)) throw Error(ignored.all().back());
      return value;
    };
    constexpr double solved = 1e-30;
    found = search::minimize(parameters_, objective, seed, solves ? solved : -HUGE_VAL);
  }
  const auto scope = at(found.point);
  if (equation != nullptr && std::sqrt(found.value) > tolerance)
    throw Error(Code::value, search_.objective.span,
                fmt::format("no solution was found; at best, the two sides differ by {:.3g}",
                            std::sqrt(found.value)));
  const auto* kind = solves ? "solution" : search_.goal == Search::Goal::maximize ? "maximum" : "minimum";
  return {optimum_of(kind, settings(found.point),
                     number(equation != nullptr ? equation->operands[0] : search_.objective, scope)),
          scope};
}

}  // namespace qpn
