#include "query/digits/expression_replay.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>

#include "base/rounding.hpp"
#include "base/scoped_value.hpp"
#include "language/value/work.hpp"
#include "query/digits/components.hpp"

namespace qpn {
namespace {

using syntax::Expr;
using Cancelling = engine::Rounding::Cancelling;

std::size_t side_of_matrices(Value nested) {
  while (!nested.is_matrix() && nested.is_list()) nested = nested.at(0);
  return nested.is_matrix() ? nested.size() : 0;
}

}  // namespace

ExpressionReplay::ExpressionReplay(Subject& subject, const Expr& expr, const Scope& scope)
    : subject_(subject), expr_(expr), scope_(scope) {
  const ScopedValue hook(subject.intercept, Subject::Intercept([&](const Expr& form, const auto& answer) {
                           const Leniency lenient;
                           subject.least_evidence = 1;
                           Value given = answer();
                           answers_.push_back({&form, given, lenient.shortfall, subject.least_evidence,
                                               lenient.cancelling.value_or(Cancelling::in_probabilities)});
                           return given;
                         }));
  value = subject.value(expr, scope);
}

double ExpressionReplay::rounding() const {
  return double_rounding *
         (4 + (has_forms() ? std::sqrt(static_cast<double>(subject_.qbn().nodes.size())) : 0));
}

std::optional<std::vector<double>> ExpressionReplay::moved(const Move& move) {
  struct OtherForm : std::exception {};
  std::size_t next = 0;
  double count = 0;
  const Evaluator::Constants draw_direction = [&](const Value& operand) {
    if (move.rounds_at_random) std::fesetround(rounding_directions[scatter(++count, move.seed) > 0 ? 1 : 0]);
    return operand;
  };
  const auto answer_again = [&](const Expr& form, const auto&) {
    if (next == answers_.size() || answers_[next].form != &form) throw OtherForm();
    const FormAnswer& answer = answers_[next++];
    if (move.change == 0) return draw_direction(answer.value);
    auto parts = components_of(answer.value);
    // Mirrored entries of a state move alike, so that it stays Hermitian, and its diagonal moves by more,
    // so that no eigenvalue stays zero.
    const std::size_t side = answer.is("state") ? side_of_matrices(answer.value) : 0;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      double& part = parts[at];
      // No share of itself would move a number that has no digit at all, and was given as zero.
      if (part == 0 && at % 2 == 0 && side == 0 && answer.lacks.relative >= 1) {
        part = std::abs(move.change) * answer.lacks.absolute / rounding();
        continue;
      }
      const bool is_diagonal = side > 0 && at / 2 % (side * side) % (side + 1) == 0;
      const double drawn =
          scatter(side > 0 ? part * static_cast<double>(next) : ++count, move.seed) + (is_diagonal ? 3 : 0);
      // A change must stay small enough to act in proportion.
      constexpr double most = 0.25;
      const double excess =
          std::min(1 + lack(answer, part, move.fears_worst) / rounding(), most / largest_change);
      part *= 1 + move.change * excess * (drawn + std::copysign(1.0, drawn)) / 2;
    }
    return with_components(answer.value, parts);
  };
  const ScopedValue on_forms(subject_.intercept, Subject::Intercept(answer_again));
  const ScopedValue on_constants(subject_.evaluator.on_constant,
                                 move.rounds_at_random ? &draw_direction : nullptr);
  try {
    Work::reset();
    auto parts = components_of(subject_.value(expr_, scope_));
    if (parts.size() == components_of(value).size()) return parts;
  } catch (const Error&) {
    // Only the evaluation that was not moved has errors to report.
    return std::nullopt;
  } catch (const OtherForm&) {
    return std::nullopt;
  }
  return std::nullopt;
}

Leniency::Shortfall ExpressionReplay::shortfall() const {
  Leniency::Shortfall most;
  for (const FormAnswer& answer : answers_)
    most = {std::max(most.relative, answer.lacks.relative), std::max(most.absolute, answer.lacks.absolute)};
  return most;
}

bool ExpressionReplay::has_lost_part() const {
  return std::ranges::any_of(answers_, [&](const FormAnswer& answer) {
    return answer.lacks.relative >= 1 &&
           answer.lacks.absolute > (answer.is("state") ? rounding() : tolerance);
  });
}

bool ExpressionReplay::may_have_cancelled() const {
  return std::ranges::any_of(answers_, [&](const FormAnswer& answer) { return may_cancel(answer); });
}

bool ExpressionReplay::has_small_part() const {
  return std::ranges::any_of(answers_, [](const FormAnswer& answer) {
    return std::ranges::any_of(components_of(answer.value),
                               [](double part) { return part != 0 && std::abs(part) < tolerance; });
  });
}

bool ExpressionReplay::has_extreme_part() const {
  const auto is_whole = [](double part) {
    return part != 0 && std::abs(part - std::round(part)) < tolerance;
  };
  return std::ranges::any_of(answers_, [&](const FormAnswer& answer) {
    return answer.is("state") || std::ranges::any_of(components_of(answer.value), is_whole);
  });
}

bool ExpressionReplay::may_cancel(const FormAnswer& answer) const {
  return !answer.is("P") || (subject_.has_qubits() && answer.cancelling != Cancelling::nowhere);
}

double ExpressionReplay::lack(const FormAnswer& answer, double part, bool fears_worst) const {
  if (part == 0) return 0;
  const double known = std::min(answer.lacks.relative, answer.lacks.absolute / std::abs(part));
  if (!fears_worst || !may_cancel(answer)) return known;
  // A form is content with six digits, which it judges with a margin.
  const double loss = (subject_.has_qubits() ? 1 / answer.evidence : 1) / std::abs(part);
  const bool is_square = answer.is("P") && answer.cancelling == Cancelling::in_amplitudes;
  return std::max(known, std::min(six_digits / 8, rounding() * (is_square ? 2 * std::sqrt(loss) : loss)));
}

}  // namespace qpn
