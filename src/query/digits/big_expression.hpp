#pragma once

#include <memory>
#include <optional>

#include "language/trace/big_replay.hpp"
#include "query/subject.hpp"

namespace qpn {

/// An expression over query forms in 256 bits. It is recorded on a tape, with its constants and all that is
/// done to them, and that is replayed.
class BigExpression {
 public:
  BigExpression(Subject& subject, const syntax::Expr& expr, const Scope& scope)
      : subject_(subject), expr_(expr), scope_(scope) {}

  /// As `components_of` has them; nothing as for `replay_big`. Variant 0 comes first. Throws an `imprecise`
  /// error if the expression divides by what another variant shows to be rounding.
  std::optional<std::vector<BigFloat>> components(unsigned variant, double seconds);

  /// Whether it gave nothing for the size of the net, rather than for a function that big numbers lack.
  bool is_too_large = false;

 private:
  bool record(double seconds);

  Subject& subject_;
  const syntax::Expr& expr_;
  const Scope& scope_;
  std::shared_ptr<tracing::Tape> tape_;
  std::vector<BigComplex> divisors_;
};

}  // namespace qpn
