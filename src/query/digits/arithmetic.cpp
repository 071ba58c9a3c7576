#include "query/digits/arithmetic.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>

#include "base/rounding.hpp"
#include "language/value/work.hpp"
#include "query/digits/big_expression.hpp"
#include "query/digits/components.hpp"
#include "query/digits/expression_replay.hpp"
#include "query/digits/refine.hpp"

namespace qpn {
namespace {

using syntax::Expr;

bool lacks_digits(const Approximation& number) { return !is_precise(number.value, number.error); }

/// Takes an error that is larger than the one known, unless that is sure and too large already.
void raise_error(Approximation& number, double error, bool is_suspicion) {
  if (error <= to_double(number.error) || (is_suspicion && lacks_digits(number) && !number.is_suspicion))
    return;
  number.error = {error};
  number.terms = {std::max(to_double(number.terms), error / double_rounding)};
  number.is_suspicion = is_suspicion;
}

/// How far the rounding of the forms' own numbers moves each component of the value.
void add_rounding_of_forms(ExpressionReplay& replay, std::span<Approximation> numbers, double direction) {
  constexpr double margin = 1000;
  const double change = direction * largest_change;
  const auto part = [&](std::size_t at) { return numbers[at].value.mantissa; };
  std::feclearexcept(FE_UNDERFLOW);
  const auto first = replay.moved({change});
  if (!first && replay.shortfall().relative > 0) throw tables_are_too_coarse();
  if (!first) return;
  // An eigensolver underflows harmlessly, and a zero that moves has cancelled.
  const auto is_gone = [&](std::size_t at) {
    return !std::isnormal(part(at)) && !std::isnormal((*first)[at]);
  };
  if (std::fetestexcept(FE_UNDERFLOW) != 0)
    for (std::size_t at = 0; at < numbers.size(); at += 2)
      if (is_gone(at) && is_gone(at + 1)) throw too_small_for_doubles();

  const auto error = [&](const std::vector<double>& moved, std::size_t at) {
    return std::abs(moved[at] - part(at)) * (replay.rounding() / largest_change);
  };
  bool is_clear = true;
  for (std::size_t at = 0; at < numbers.size(); ++at)
    is_clear &= is_precise(part(at), margin * error(*first, at));
  const auto nearer = is_clear ? std::nullopt : replay.moved({change / 16});
  const auto other = nearer ? replay.moved({.change = change, .seed = 2}) : std::nullopt;
  for (std::size_t at = 0; other && at < numbers.size(); ++at) {
    // A comparison at a tie jumps by the same however small the change, and its digits are not in question.
    const double moved = std::abs((*first)[at] - part(at));
    if (moved != 0 && std::abs((*first)[at] - (*nearer)[at]) * margin * margin >= moved)
      raise_error(numbers[at], std::max(error(*first, at), error(*other, at)), false);
  }
}

bool has_unmoved_zero(std::span<const Approximation> numbers) {
  for (std::size_t real = 0; real < numbers.size(); real += 2)
    if (is_zero(numbers[real].value) && is_zero(numbers[real].error)) return true;
  return false;
}

/// Adds the rounding of the expression's own arithmetic, which in `1 - (1 - P(...))^n` is all that matters.
/// Roundings that all go one way cancel in the difference of two such terms.
void add_own_rounding(ExpressionReplay& replay, std::span<Approximation> numbers) {
  const std::size_t runs = rounding_directions.size() + (replay.has_small_part() ? 8 : 0);
  for (unsigned run = 0; run < runs; ++run) {
    const ScopedRounding rounding(rounding_directions[run % 2]);
    const auto rounded = replay.moved({.seed = run, .rounds_at_random = run >= rounding_directions.size()});
    for (std::size_t at = 0; rounded && at < numbers.size(); ++at) {
      // A large move may be that of a comparison or a `floor` at a tie.
      const double value = numbers[at].value.mantissa, moved = std::abs((*rounded)[at] - value);
      if (!is_precise(value, moved))
        raise_error(numbers[at], moved,
                    !replay.has_forms() || (moved > 1e-4 && moved > 1e-3 * std::abs(value)));
    }
  }
}

/// Adds what would follow if the forms had no more digits than they must, and returns those errors.
std::vector<double> add_suspicions(ExpressionReplay& replay, std::span<Approximation> numbers) {
  std::vector<double> feared(numbers.size());
  if (!replay.may_have_cancelled()) return feared;
  // The change is scaled up with the errors, and must leave a state one.
  constexpr double change = 0x1p-50;
  const auto moved = replay.moved({.change = change, .fears_worst = true});
  for (std::size_t at = 0; moved && at < numbers.size(); ++at) {
    const double value = numbers[at].value.mantissa;
    feared[at] = std::abs((*moved)[at] - value) * replay.rounding() / change;
    if (!is_precise(value, feared[at])) raise_error(numbers[at], feared[at], true);
  }
  return feared;
}

/// Whether only big numbers can settle a real part. What looks like zero is taken for a symmetry, unless it
/// may be a rare event.
bool needs_big_numbers(const ExpressionReplay& replay, const Qbn& net, std::span<const Approximation> numbers,
                       std::span<const double> feared) {
  bool has_zero = false;
  for (std::size_t real = 0; real < numbers.size(); real += 2) {
    const Approximation& number = numbers[real];
    const double size = std::abs(number.value.mantissa);
    if (!is_precise(size, feared[real]) && feared[real] < size) return true;
    has_zero |= !is_precise(size, feared[real]) || (lacks_digits(number) && !number.is_suspicion);
  }
  if (!has_zero || !replay.has_forms()) return false;
  return replay.shortfall().relative >= 1 || !is_quantum(net) ||
         (replay.has_extreme_part() ? has_uneven_tables(net) : has_weak_branches(net));
}

/// Whether big numbers bear out what doubles were sure of. They take the branches that doubles took, and
/// cannot follow a function that jumps.
bool bears_out(std::span<const BigFloat> parts, std::span<const Approximation> numbers,
               std::span<const double> feared) {
  constexpr double margin = 1e4;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const Approximation& number = numbers[at];
    const bool is_near_a_pole =
        1 / tolerance < std::abs(number.value.mantissa) && modulus(number.value) < 4 * number.error;
    const Weight allowed = margin * number.error + Weight{8 * feared[at]};
    if (lacks_digits(number) && !is_near_a_pole && allowed < modulus(to_weight(parts[at]) - number.value))
      return false;
  }
  return true;
}

}  // namespace

Value value_with_digits(Subject& subject, const Expr& expr, const Scope& scope) {
  // Steps of evaluation; some milliseconds.
  constexpr std::size_t quick = 100'000;
  const std::size_t spent = Work::spent();
  ExpressionReplay replay(subject, expr, scope);
  if (!replay.has_forms() && Work::spent() > spent + quick) return replay.value;
  return Evaluator::located(expr.span, [&] {
    if (replay.has_lost_part()) throw too_large_to_refine();
    std::vector<Approximation> numbers;
    for (const double part : components_of(replay.value)) numbers.push_back({{part}});
    if (replay.has_forms()) add_rounding_of_forms(replay, numbers, 1);
    // A zero at a kink, as of `1 - min(P(...), 1)`, moves in one direction only.
    if (replay.has_forms() && has_unmoved_zero(numbers)) add_rounding_of_forms(replay, numbers, -1);
    add_own_rounding(replay, numbers);
    const std::vector<double> feared = add_suspicions(replay, numbers);
    if (std::ranges::none_of(numbers, lacks_digits)) return replay.value;
    BigExpression wide(subject, expr, scope);
    const bool is_needed = needs_big_numbers(replay, subject.qbn(), numbers, feared);
    const auto big = [&](unsigned variant, double seconds) {
      auto parts = wide.components(variant, is_needed ? needed_seconds : seconds);
      if (!parts && is_needed && wide.is_too_large) throw too_large_to_refine();
      if (parts && variant == 0 && (parts->size() != numbers.size() || !bears_out(*parts, numbers, feared)))
        parts.reset();
      return parts;
    };
    try {
      std::vector<double> parts;
      for (const Weight part : refine(
               subject, [&](bool) { return numbers; }, big))
        parts.push_back(as_double(part));
      return with_components(replay.value, parts);
    } catch (const Error& error) {
      if (error.diagnostic.code != Code::imprecise) throw;
      if (replay.shortfall().relative > 0)
        throw wide.is_too_large ? too_large_to_refine() : tables_are_too_coarse();
      throw Error(
          Code::imprecise,
          std::string(
              "this expression subtracts numbers that are so near that fewer than six digits are left") +
              (wide.is_too_large ? ", and it is too large for wider numbers" : ""))
          .hint(
              "ask for the small quantity itself: `P(not A)` for `1 - P(A)`, or the probability of the wrong "
              "outcome for one less a fidelity")
          .hint("to check that two numbers agree, write `assert A ~= B`");
    }
  });
}

}  // namespace qpn
