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

using tails::extent;

bool is_plain_number(const Value& value) { return value.traced() == nullptr && value.is_number(); }

bool is_remnant(Complex sum, Complex term) {
  return sum != 0.0 && extent(sum) < tails::slight * extent(term);
}

Loss grave_if(bool holds) { return holds ? Loss::grave : Loss::none; }

/// For a result that has the rounding of something larger.
Loss loss_between(double result, double larger) {
  if (result == 0 || result >= tails::small * larger) return Loss::none;
  return result < tails::slight * larger ? Loss::grave : Loss::mild;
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

Loss loss_of(Operator op, const Value& left, const Value& right, const Value& result, bool after_function) {
  const bool adds = op == Operator::add || op == Operator::subtract;
  if (adds && result.traced() == nullptr && result.is_matrix() && left.is_matrix())
    return grave_if(
        !std::ranges::equal(result.matrix()->entries, left.matrix()->entries, std::not_fn(is_remnant)));
  if (!is_plain_number(result) || !is_plain_number(left) || !is_plain_number(right)) return Loss::none;
  if (*result.number() == 0.0) return grave_if(adds && after_function && *left.number() != 0.0);
  if (!adds && !is_beside_unit(result)) return Loss::none;
  const auto rounding_of = [&](const Value& operand) {
    return tails::rounded_part(operand) / (adds ? 1 : extent(*operand.number()));
  };
  const Loss loss =
      loss_between(tails::significant_part(result),
                   std::max({rounding_of(left), rounding_of(right), tails::rounded_part(result)}));
  // No probability is near -1.
  return loss == Loss::mild && is_beside_unit(result) && result.number()->real() < 0 ? Loss::none : loss;
}

Loss loss_of(const Builtin& function, Arguments arguments, const Value& result, bool after_function) {
  if (!is_plain_number(result) || result.tail() != 0) return Loss::none;
  const Complex number = *result.number();
  const Value& argument = arguments[0];
  const bool is_periodic = function.name == "sin" || function.name == "cos" || function.name == "tan";
  if (is_beside_unit(result)) {
    const Loss loss = loss_between(tails::significant_part(result), 1);
    // Too many angles of gates have a sine near 1.
    return is_periodic && loss == Loss::mild ? Loss::none : loss;
  }
  if (is_periodic && argument.tail() != 0) return grave_if(result.label() && number != 0.0);
  if (is_periodic) return grave_if(is_remnant(number, std::min(extent(*argument.number()), 1.0)));
  if (argument.holds_traced() || (result.label() && !(number == 0.0 && after_function))) return Loss::none;
  if (function.name.starts_with("log") && argument.is_number())
    return loss_between(extent(number), tails::rounded_part(argument) / extent(*argument.number()));
  if (function.name != "sum" && function.name != "trace" && function.name != "det") return Loss::none;
  double largest = 0;
  for (const Complex term : tracing::numbers_in(argument)) largest = std::max(largest, extent(term));
  return number == 0.0 ? grave_if(largest > 0) : loss_between(extent(number), largest);
}

Value Evaluator::with_digits(const syntax::Expr& expr, const Scope& scope, const Value& rough, Loss loss,
                             std::size_t spent_before) {
  if (on_constant != nullptr || is_comparing_ || rough.is_symbolic() || rough.holds_traced()) return rough;
  // A replay takes twenty times as long, so a mild loss in a long expression or a vast table stays.
  constexpr std::size_t short_expression = 2'000, usual_declaration = 10'000'000;
  if (loss == Loss::mild && Work::spent() > std::min(spent_before + short_expression, usual_declaration))
    return rough;
  // The call of the function knows more of its arguments, and so comes here again.
  if (loss == Loss::grave) has_lost_digits_ = scope.in_function;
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
