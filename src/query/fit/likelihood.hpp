#pragma once

#include "engine/batch/batch.hpp"
#include "query/fit/evidence.hpp"
#include "query/subject.hpp"

namespace qpn {

/// The log-likelihood of some records, as a function of the tables of a net that have `Table::sources`.
class Likelihood {
 public:
  /// The evidence must outlive it.
  Likelihood(const tensor::Settings& settings, const Qbn& net, const Evidence& evidence, double evaluations);

  /// Where each number that varies comes from. One source may be listed many times.
  [[nodiscard]] const std::vector<std::uint32_t>& sources() const { return sources_; }
  [[nodiscard]] double least_weight() const { return records_.least_weight(); }
  /// Sets the number at a position of `sources`.
  void set(std::size_t position, Complex number);
  /// Finds the slopes too.
  RecordBatch::LogLikelihood evaluate() { return batch_.log_likelihood(records_, true); }
  /// By the real and the imaginary part of a number.
  [[nodiscard]] Complex slope(std::size_t position) const;

 private:
  struct Place {
    std::uint32_t slot;
    std::uint32_t entry;
    bool is_complex;
  };

  BatchRequest request_for(const Qbn& net, const Evidence& evidence, double evaluations);

  const RecordStore& records_;
  std::vector<std::uint32_t> sources_;
  std::vector<Place> places_;
  RecordBatch batch_;
};

/// Whether a sum of logarithms in doubles has six digits. It lacks them where nearly all of the weight is on
/// records that are all but certain.
bool is_precise_likelihood(double log_likelihood, const Qbn& net, const Evidence& evidence);

/// The sum of each record's weight times its `logP`. It is an `impossible` error if a record cannot occur.
double exact_log_likelihood(const Qbn& net, Engine& engine, const Evidence& evidence);
/// The same, which is traced if the subject is.
Value log_likelihood(Subject& subject, const Evidence& evidence);

}  // namespace qpn
