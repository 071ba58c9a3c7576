#pragma once

#include "query/inquiry.hpp"
#include "query/prepared/contraction.hpp"

namespace qpn {

/// The conditions of one query form, with answers that are on a tape.
class TracedInquiry {
 public:
  TracedInquiry(Contractions& with, Inquiry& conditions)
      : contractions(with), recording(with.recording), inquiry(conditions) {}

  /// For each value of `leading` and then of the bare classical conditions, what `request` asks for. Names
  /// may repeat.
  TracedAnswer answer(std::span<const NameId> leading, Request request = {});
  /// How many values the bare conditions have.
  [[nodiscard]] std::size_t rows() const { return inquiry.rows_of(inquiry.given); }
  /// Whether the conditions only set inputs, and so have the weight 1.
  [[nodiscard]] bool is_certain() const;
  /// That weight, for each row of the bare conditions.
  [[nodiscard]] TracedAnswer certainty() const { return {std::vector<tracing::Term>(rows(), 1), 0}; }
  /// The weight of each row of the bare conditions, from the probabilities of an `answer`.
  [[nodiscard]] TracedAnswer totals(const TracedAnswer& joint) const;
  /// Each value of `part` over the evidence of its row, where each row has `width` values in turn. The rows
  /// whose evidence is zero are left at zero, and set `has_impossible_rows`.
  std::vector<tracing::Term> ratios(const TracedAnswer& part, const TracedAnswer& evidence,
                                    std::size_t width = 1);

  Contractions& contractions;
  const tracing::Recording& recording;
  Inquiry& inquiry;
  bool has_impossible_rows = false;
  /// The last that `ratios` was given.
  std::optional<TracedAnswer> last_evidence;
};

/// The mean of a value, which may have operators, for each row of the bare conditions.
std::vector<Value> traced_means(TracedInquiry& asked, const Value& value);

/// The same for a net that is not traced.
std::vector<Value> operator_means(Inquiry& inquiry, const Value& value);

}  // namespace qpn
