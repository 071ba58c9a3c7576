#include "query/information/classical.hpp"

#include <algorithm>
#include <cmath>

#include "query/digits/refine.hpp"

namespace qpn {
namespace {

/// Below this, a series is more precise than a logarithm, and cannot underflow.
constexpr double small_share = 1e-5;
/// The most nats that the error in an entry near zero is taken to be multiplied by.
constexpr double largest_logarithm = 100;

/// log(1 + x), for x that is not negative.
Weight log_one_plus(Weight x) {
  const double plain = to_double(x);
  return plain < small_share ? (1 - plain / 2) * x
                             : Weight{plain < 1 ? std::log1p(plain) : log_of(Weight{1} + x)};
}

/// In runs of `length`, one for each value of what is given.
Approximation entropy_of_runs(const Estimate& table, std::size_t length) {
  Approximation sum;
  for (std::size_t start = 0; start < table.weights.size(); start += length) {
    const auto run = std::span(table.weights).subspan(start, length);
    const std::size_t largest = std::max_element(run.begin(), run.end()) - run.begin();
    Weight others;
    for (std::size_t at = 0; at < length; ++at)
      if (at != largest) others = others + run[at];
    const Weight total = others + run[largest];
    sum.terms = sum.terms + total;
    for (std::size_t at = 0; at < length; ++at) {
      const Weight surprise = is_zero(run[at]) ? Weight{largest_logarithm}
                              : at == largest  ? log_one_plus(others / run[at])
                                               : Weight{log_of(total / run[at])};
      sum.value = sum.value + run[at] * surprise;
      sum.error = sum.error + table.error(start + at) * surprise;
    }
  }
  return sum;
}

/// p log(p / q) - p + q, where p is q + `excess`. It is never negative, and over a table the last two terms
/// cancel.
Weight divergence_term(Weight p, Weight q, Weight excess) {
  const Weight share = excess / q;
  const double x = to_double(share);
  if (std::abs(x) < 100 * small_share) return (0.5 - x / 6 + x * x / 12) * share * excess;
  return (std::abs(x) < 0.5 ? std::log1p(x) : log_of(p / q)) * p - excess;
}

Weight excess_of(Weight p, Weight q) { return p - q; }
Weight excess_of(const BigFloat& p, const BigFloat& q) { return to_weight(flush(p - q, q)); }

/// Of a table over what is given, then the first group and then the second. `visit` is called with the place
/// of each entry, the entry, and what it would be if the groups were independent.
template <class Number, class Visit>
Weight divergence(std::span<const Number> table, std::size_t rows, std::size_t columns, Visit visit) {
  Weight sum;
  for (std::size_t start = 0; start < table.size(); start += rows * columns) {
    std::vector<Number> firsts(rows), seconds(columns);
    Number total{};
    for (std::size_t at = 0; at < rows * columns; ++at) {
      firsts[at / columns] = firsts[at / columns] + table[start + at];
      seconds[at % columns] = seconds[at % columns] + table[start + at];
    }
    for (const Number& first : firsts) total = total + first;
    for (Number& first : firsts) first = is_zero(to_weight(total)) ? total : first / total;
    for (std::size_t at = 0; at < rows * columns; ++at) {
      const Number independent = firsts[at / columns] * seconds[at % columns];
      const Weight p = to_weight(table[start + at]), q = to_weight(independent);
      // Rounding may leave a zero negative.
      if (q.mantissa > 0)
        sum = sum + (p.mantissa > 0 ? divergence_term(p, q, excess_of(table[start + at], independent)) : q);
      visit(start + at, p, q);
    }
  }
  return sum;
}

}  // namespace

bool are_separated(const Inquiry& inquiry, const Group& first, const Group& second, Group given) {
  const Question& question = inquiry.question;
  if (!question.derived.names.empty() || !question.likelihoods.empty() || !question.intervened.empty())
    return false;
  for (const auto& observation : question.observed) given.push_back(observation.name);
  return separated(inquiry.subject.qbn(), first, second, given);
}

Group joined_groups(std::initializer_list<Group> groups) {
  Group names;
  for (const Group& group : groups) names.insert(names.end(), group.begin(), group.end());
  return names;
}

Weight conditional_entropy(Inquiry& inquiry, const Group& names, const Group& given) {
  if (names.empty()) return {};
  const Group all = joined_groups({given, names});
  const Qbn& net = inquiry.subject.qbn();
  Engine& engine = inquiry.subject.engine;
  const std::size_t length = inquiry.rows_of(names);
  Approximation sum = entropy_of_runs(engine.estimate_joint(net, inquiry.question, all), length);
  if (is_zero(sum.terms) || !is_precise(sum.value, 2 * sum.error))
    sum = entropy_of_runs({engine.joint(net, inquiry.question, all)}, length);
  if (is_zero(sum.terms)) inquiry.impossible();
  return sum.value / sum.terms;
}

Weight conditional_information(Inquiry& inquiry, const Group& first, const Group& second,
                               const Group& given) {
  if (first.empty() || second.empty()) return {};
  const Group all = joined_groups({given, first, second});
  const Qbn& net = inquiry.subject.qbn();
  Engine& engine = inquiry.subject.engine;
  const std::size_t rows = inquiry.rows_of(first), columns = inquiry.rows_of(second);
  const Weight evidence = engine.joint(net, inquiry.question, {})[0];
  if (is_zero(evidence)) inquiry.impossible();

  const auto rough = [&](bool measures) {
    if (measures && are_separated(inquiry, first, second, given)) return std::vector<Approximation>(1);
    const Estimate table = engine.estimate_joint(net, inquiry.question, all, measures);
    Weight error;
    const auto add_error = [&](std::size_t at, Weight p, Weight q) {
      const Weight own = table.error(at) + rounding_after(rows + columns) * p;
      if (is_zero(own)) return;
      // The slope of the sum in this entry, and its curvature, which is all that is left at independence.
      const Weight least = std::max(p, own);
      const double slope =
          is_zero(q) ? largest_logarithm : std::abs(log_of(least / q)) + 4 * to_double(own / least);
      error = error + std::min(slope, largest_logarithm) * own;
    };
    const Weight sum = divergence<Weight>(table.weights, rows, columns, add_error);
    return std::vector<Approximation>{{.value = sum, .error = error, .terms = evidence, .may_be_rare = true}};
  };
  const auto big = [&](unsigned variant, double seconds) -> std::optional<std::vector<BigFloat>> {
    const auto table = engine.big_joint(net, inquiry.question, all, {variant, seconds});
    if (!table) return std::nullopt;
    return std::vector{
        to_big(divergence<BigFloat>(*table, rows, columns, [](std::size_t, Weight, Weight) {}))};
  };
  return refine(inquiry.subject, rough, big)[0] / evidence;
}

}  // namespace qpn
