#pragma once

#include <optional>
#include <vector>

#include "query/subject.hpp"

namespace qpn {

/// Far above a double's rounding, and far below the tolerance of any test of a state.
inline constexpr double largest_change = 0x1p-38;

/// Evaluates an expression once with the engine, and again with what its forms gave moved slightly.
class ExpressionReplay {
 public:
  ExpressionReplay(Subject& subject, const syntax::Expr& expr, const Scope& scope);

  [[nodiscard]] bool has_forms() const { return !answers_.empty(); }
  /// A probability is a quotient, which cancels the errors that all point one way.
  [[nodiscard]] double rounding() const;

  struct Move {
    /// Each number is changed by about this share of itself, or by more as its error is more than `rounding`.
    double change = 0;
    unsigned seed = 1;
    /// Whether a form that may have cancelled is taken to have done so.
    bool fears_worst = false;
    /// Whether the direction of rounding is drawn anew at each operand.
    bool rounds_at_random = false;
  };

  /// Nothing if that takes the evaluation another way.
  std::optional<std::vector<double>> moved(const Move& move);

  /// The most that any form lacks.
  [[nodiscard]] Leniency::Shortfall shortfall() const;

  /// Whether a form lacks so much that no move can show what follows.
  [[nodiscard]] bool has_lost_part() const;

  [[nodiscard]] bool may_have_cancelled() const;

  /// Whether a form gave a number that a sum with 1 would leave under seven digits of.
  [[nodiscard]] bool has_small_part() const;

  /// Whether a form gave a state, or a number that may be at an end of its range, as a probability of 1 is.
  [[nodiscard]] bool has_extreme_part() const;

  Value value;

 private:
  struct FormAnswer {
    const syntax::Expr* form;
    Value value;
    Leniency::Shortfall lacks;
    double evidence;
    engine::Rounding::Cancelling cancelling;

    [[nodiscard]] bool is(std::string_view name) const {
      return form->as<syntax::Call>()->callee.text.text() == name;
    }
  };

  [[nodiscard]] bool may_cancel(const FormAnswer& answer) const;

  /// The error of one number of a form beyond its last bit, as a share of itself.
  [[nodiscard]] double lack(const FormAnswer& answer, double part, bool fears_worst) const;

  Subject& subject_;
  const syntax::Expr& expr_;
  const Scope& scope_;
  std::vector<FormAnswer> answers_;
};

}  // namespace qpn
