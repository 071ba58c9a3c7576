#include "query/search/constraints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "language/value/builtins.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"

namespace qpn {
namespace {

using syntax::Chain;

void append_numbers(const Value& value, std::vector<Complex>& numbers) {
  if (!value.is_list()) return numbers.push_back(as_number(value));
  for (std::size_t i = 0; i < value.size(); ++i) append_numbers(value.at(i), numbers);
}

bool is_equation(const Chain& chain) {
  return chain.operators[0] == Operator::equal || chain.operators[0] == Operator::near;
}

/// What one side of a constraint was seen to be.
struct Extent {
  double largest = 0, smallest = HUGE_VAL;
  bool has_positive = false, has_negative = false;

  void add(double number) {
    if (number == 0) return;
    largest = std::max(largest, std::abs(number));
    smallest = std::min(smallest, std::abs(number));
    (number > 0 ? has_positive : has_negative) = true;
  }
};

/// Sets the unit and the slack that all the comparisons of one constraint have.
void calibrate(Comparison& comparison, const Extent& a, const Extent& b, bool is_solved, bool is_list) {
  constexpr double aim = tolerance / 2;
  const double larger = std::max(a.largest, b.largest), smaller = std::min(a.largest, b.largest);
  comparison.unit = smaller > 0 ? smaller : larger > 0 ? larger : 1;
  if (!is_solved) {
    constexpr double rounding = 1e-14;
    comparison.slack = aim * std::min(1.0, comparison.unit);
    comparison.relative_slack = rounding;
    return;
  }
  comparison.relative_slack = aim;
  if (smaller == 0 || is_list) {
    comparison.slack = aim * comparison.unit;
  } else if ((a.has_positive || b.has_positive) && (a.has_negative || b.has_negative)) {
    // Sides that pass through 0 may meet there, where they have no size to agree to.
    comparison.slack = 1e-15 * comparison.unit;
  } else {
    // Two rates do not come to agree by both becoming small, so only their ratio counts.
    comparison.unit = std::max(1e-6 * std::min(a.smallest, b.smallest), 1e-290 * larger);
  }
}

}  // namespace

std::vector<Complex> numbers_of(std::span<const Value> values) {
  std::vector<Complex> numbers;
  for (const auto& value : values) append_numbers(value, numbers);
  return numbers;
}

Constraints::Constraints(std::span<const syntax::Expr> constraints, const syntax::Expr* equation)
    : equation_(equation) {
  if (equation != nullptr) written_.push_back(equation);
  for (const auto& each : constraints) written_.push_back(&each);
}

void Constraints::evaluate(const std::function<Value(const syntax::Expr&)>& value_of,
                           std::vector<Value>& outputs) const {
  const Builtin& imaginary = *find_builtin(Symbol("im"));
  for (const auto* constraint : written_) {
    const auto& chain = *constraint->as<Chain>();
    for (const auto& side : chain.operands) {
      const auto value = value_of(side);
      outputs.push_back(value);
      outputs.push_back(Evaluator::located(side.span, [&] { return call(imaginary, {&value, 1}); }));
    }
  }
}

std::vector<Comparison> Constraints::comparisons(std::span<const Value> outputs,
                                                 std::span<const std::vector<Complex>> samples) const {
  std::vector<Comparison> result;
  std::size_t first = 1;
  for (std::size_t k = 0; k < written_.size(); ++k) {
    const auto& chain = *written_[k]->as<Chain>();
    const Value &left = outputs[1 + 4 * k], &right = outputs[3 + 4 * k];
    const std::array counts{numbers_of({&left, 1}).size(), numbers_of({&right, 1}).size()};
    if (left.is_list() && right.is_list() && (counts[0] != counts[1] || left.size() != right.size()))
      throw Error(Code::value, written_[k]->span,
                  fmt::format("this compares {} with {}", left.describe(), right.describe()));
    // Each side has its real parts, and then its imaginary ones. A number is compared with each item of a
    // list.
    const auto place = [&](std::size_t side, std::size_t item, bool is_imaginary) {
      return first + side * 2 * counts[0] + (is_imaginary ? counts[side] : 0) +
             (counts[side] == 1 ? 0 : item);
    };
    const std::size_t begin = result.size(), count = left.is_list() ? counts[0] : counts[1];
    std::array<Extent, 2> extents;
    for (std::size_t i = 0; i < 2 * count; ++i) {
      const bool is_imaginary = i >= count;
      std::array places{place(0, i % count, is_imaginary), place(1, i % count, is_imaginary)};
      const auto matters = [&](const auto& sample) {
        return std::abs(sample[places[0]]) > tolerance || std::abs(sample[places[1]]) > tolerance;
      };
      if (is_imaginary && std::ranges::none_of(samples, matters)) continue;
      if (is_imaginary && !is_equation(chain))
        throw Error(Code::value, written_[k]->span,
                    "only real numbers are ordered, and a side of this is complex");
      for (const auto& sample : samples)
        for (std::size_t side = 0; side < 2; ++side) extents[side].add(sample[places[side]].real());
      if (chain.operators[0] == Operator::greater_equal) std::swap(places[0], places[1]);
      result.push_back({.left = places[0],
                        .right = places[1],
                        .is_equation = is_equation(chain),
                        .span = written_[k]->span});
    }
    for (auto& each : std::span(result).subspan(begin))
      calibrate(each, extents[0], extents[1], written_[k] == equation_, result.size() - begin > 1);
    first += 2 * (counts[0] + counts[1]);
  }
  return result;
}

}  // namespace qpn
