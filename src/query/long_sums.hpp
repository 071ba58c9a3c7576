#pragma once

#include "language/value/series.hpp"
#include "query/inquiry.hpp"

namespace qpn {

/// The mean of a sum for each row of the bare conditions, from the marginals of all its terms, which take one
/// pass over the net. Gives nothing where a question for each term is better: if they are few, or if they
/// cancel so far that their marginals lack the digits.
std::optional<std::vector<Value>> of_many_terms(Inquiry& inquiry, std::span<const Term> terms,
                                                std::span<const Weight> evidence);

}  // namespace qpn
