#pragma once

#include "engine/prepared/prepared.hpp"
#include "query/subject.hpp"

namespace qpn {

/// The answer to a request for observables with six digits in each value, or else an `imprecise` error.
/// `rough` is what doubles gave, with an error of up to `noise`.
std::vector<Weight> precise_means(Subject& subject, const Question& question, const Request& request,
                                  std::span<const Weight> rough, Weight noise);

}  // namespace qpn
