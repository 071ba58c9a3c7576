#include "language/value/cancellation.hpp"

#include <algorithm>
#include <cmath>

#include "base/big_functions.hpp"
#include "base/rounding.hpp"
#include "base/scoped_value.hpp"
#include "language/trace/big_replay.hpp"
#include "language/trace/recording.hpp"
#include "language/value/convert.hpp"
#include "language/value/evaluator.hpp"
#include "language/value/operators.hpp"
#include "language/value/tails.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

bool is_plain_number(const Value& value) { return value.traced() == nullptr && value.is_number(); }

bool is_plain_integer(const Value& number) { return number.tail() == 0 && number.label(); }

double extent(Complex z) { return std::abs(z.real()) + std::abs(z.imag()); }

bool is_remnant(Complex sum, Complex term) {
  return sum != 0.0 && extent(sum) < tails::slight * extent(term);
}

/// Whether it is near 1 or -1, but is not that exactly.
bool is_beside_unit(const Value& number) {
  const Complex head = *number.number();
  return head.imag() == 0 && tails::is_near_unit(head.real()) &&
         (std::abs(head.real()) != 1 || number.tail() != 0);
}

/// A number from two of its variants. Zero is what the rounding of its constants cannot tell from that.
BigFloat unless_rounding(const BigFloat& number, const BigFloat& varied) {
  return magnitude(number) < 2 * magnitude(number - varied) ? BigFloat() : number;
}

/// The numbers of a replay in 256 bits, and of a variant of it.
struct Replays {
  const BigComplex *first, *second;

  Complex next() {
    const BigComplex &number = *first++, &varied = *second++;
    return big::nearest(BigComplex(unless_rounding(number.real(), varied.real()),
                                   unless_rounding(number.imag(), varied.imag())));
  }

  /// A head that doubles had nearly right stays, as comparisons see just that.
  Value next_for(Complex rough) {
    const BigFloat number = first->real(), varied = second->real();
    const Complex found = next();
    if (found.imag() != 0 || !tails::is_near_unit(found.real())) return found;
    const double unit = std::copysign(1.0, found.real());
    const double head = flush(rough - found, 1) == 0.0 ? rough.real() : found.real();
    return Value::with_tail(head,
                            big::nearest(unless_rounding(number - unit, varied - unit) + (unit - head)));
  }

  Value in_shape_of(const Value& rough) {
    if (rough.is_number()) return next_for(*rough.number());
    if (!rough.is_list()) return rough;
    return map_items(rough, [&](const Value& item) { return in_shape_of(item); });
  }
};

}  // namespace

bool loses_digits(Operator op, const Value& left, const Value& right, const Value& result,
                  bool after_function) {
  const bool adds = op == Operator::add || op == Operator::subtract;
  if (adds && result.traced() == nullptr && result.is_matrix() && left.is_matrix())
    return !std::ranges::equal(result.matrix()->entries, left.matrix()->entries, std::not_fn(is_remnant));
  if (!is_plain_number(result) || !is_plain_number(left) || !is_plain_number(right)) return false;
  if (!adds) return result.tail() == 0 && is_beside_unit(result);
  const Complex sum = *result.number(), a = *left.number(), b = *right.number();
  if (is_beside_unit(result)) return std::min(extent(a), extent(b)) > tails::slight;
  if (!(extent(sum) < tails::slight * extent(a))) return false;
  const auto has_all_digits = [](const Value& term) {
    return is_plain_integer(term) || (term.tail() != 0 && is_beside_unit(term));
  };
  if (sum == 0.0) return after_function && left.tail() == 0 && right.tail() == 0;
  return !has_all_digits(left) || !has_all_digits(right);
}

bool loses_digits(const Builtin& function, Arguments arguments, const Value& result, bool after_function) {
  if (!is_plain_number(result) || result.tail() != 0) return false;
  const Complex number = *result.number();
  const Value& argument = arguments[0];
  if (is_beside_unit(result)) return true;
  const bool is_periodic = function.name == "sin" || function.name == "cos" || function.name == "tan";
  if (is_periodic && argument.tail() != 0) return result.label() && number != 0.0;
  if (is_periodic) return is_remnant(number, std::min(extent(*argument.number()), 1.0));
  const bool adds = function.name == "sum" || function.name == "trace" || function.name == "det";
  if (!adds || argument.holds_traced() || (result.label() && !(number == 0.0 && after_function)))
    return false;
  return std::ranges::any_of(tracing::numbers_in(argument),
                             [&](Complex term) { return extent(number) < tails::slight * extent(term); });
}

Value Evaluator::with_digits(const syntax::Expr& expr, const Scope& scope, const Value& rough) {
  if (on_constant != nullptr || is_comparing_ || rough.is_symbolic() || rough.holds_traced()) return rough;
  // The call of the function knows more of its arguments, and so comes here again.
  has_lost_digits_ = scope.in_function;
  const auto tape = std::make_shared<tracing::Tape>(std::span<const double>());
  const tracing::Recording recording(tape);
  struct OtherTape : std::exception {};
  const Constants hold = [&](const Value& value) {
    if (value.holds_traced() && &*tracing::Recording({&value, 1}) != tape.get()) throw OtherTape();
    return tracing::held(recording, value);
  };
  try {
    const ScopedValue on_tape(on_constant, &hold);
    tape->finish(recording.terms(evaluate(expr, scope)));
  } catch (const OtherTape&) {
    return rough;
  } catch (const Error& error) {
    // The tape has the doubles that lost the digits, and may divide by a zero of theirs.
    if (error.diagnostic.code != Code::value) throw;
    return rough;
  }
  if (tape->outputs().size() != tracing::numbers_in(rough).size()) return rough;
  // A step of evaluation takes about as long as one of a tape, and a step in 256 bits some ten times that.
  Work::spend(static_cast<std::size_t>(tape->cost()));
  constexpr double seconds = 1;
  const auto first = tracing::replay_big(*tape, {}, {0, seconds});
  const auto second = first ? tracing::replay_big(*tape, {}, {1, seconds}) : std::nullopt;
  return second ? finite(Replays{first->data(), second->data()}.in_shape_of(rough)) : rough;
}

}  // namespace qpn
