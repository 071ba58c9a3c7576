#pragma once

#include "engine/prepared/prepared.hpp"
#include "query/digits/refine.hpp"

namespace qpn {

/// The mean of an observable is within `radius` of `constant`.
struct MeanRange {
  double constant = 0, radius = 0;
  /// Whether it has a trace, so that 0 may be an end of its spectrum.
  bool is_lopsided = false;
};
MeanRange range_of(const Observable& observable);

/// The answer to a request for observables in 256 bits, as `Engine::big_joint` is. Zeros may be left off its
/// end.
std::optional<std::vector<BigFloat>> big_means(Engine& engine, const Qbn& net, const Question& question,
                                               const Request& request, const Widening& widening);

/// The answer to a request for observables with six digits in each value, or else an `imprecise` error.
std::vector<Weight> precise_means(Subject& subject, const Question& question, const Request& request,
                                  std::vector<Approximation> rough);

}  // namespace qpn
