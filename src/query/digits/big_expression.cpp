#include "query/digits/big_expression.hpp"

#include "language/value/work.hpp"
#include "query/digits/refine.hpp"
#include "query/prepared/traced_subject.hpp"

namespace qpn {

bool BigExpression::record(double seconds) {
  tape_ = std::make_shared<tracing::Tape>(std::span<const double>());
  const tracing::Recording recording(tape_);
  TracedSubject traced(subject_.net, subject_.origin, subject_.engine, recording, Digits::six, 1);
  traced.standing_evidence = subject_.standing_evidence;
  traced.contractions.is_for_big_numbers = true;
  traced.contractions.most_nanoseconds = seconds * 1e9 / big_slowdown;
  const Evaluator::Constants hold = [&](const Value& value) { return tracing::held(recording, value); };
  traced.evaluator.on_constant = &hold;
  try {
    Work::reset();
    tape_->finish(recording.terms(traced.value(expr_, scope_)));
    return true;
  } catch (const Error& error) {
    // Doubles have given a value, so this is only something that a tape cannot follow.
    if (error.diagnostic.code == Code::internal) throw;
    is_too_large = error.diagnostic.code == Code::limit || error.diagnostic.code == Code::imprecise;
    return false;
  } catch (const NotWorthTracing&) {
    is_too_large = true;
    return false;
  }
}

std::optional<std::vector<BigFloat>> BigExpression::components(unsigned variant, double seconds) {
  if (variant == 0 && !record(seconds)) return std::nullopt;
  std::vector<BigComplex> divisors;
  const auto outputs = tracing::replay_big(
      *tape_, {}, {variant, seconds, variant == 0 ? &divisors_ : &divisors, &is_too_large});
  if (!outputs) return std::nullopt;
  constexpr double most_change = 0.01;
  for (std::size_t at = 0; at < divisors.size(); ++at)
    if (magnitude(divisors[at] - divisors_[at]) > most_change * magnitude(divisors_[at]))
      throw tables_are_too_coarse();
  std::vector<BigFloat> parts;
  for (const BigComplex& output : *outputs) parts.insert(parts.end(), {output.real(), output.imag()});
  return parts;
}

}  // namespace qpn
