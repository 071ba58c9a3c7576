#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/batch/batch.hpp"

namespace qpn::engine {

/// What a batch asks, with the derived names and nodes made the net's own.
struct BatchQuestion {
  BatchQuestion(tensor::Settings given, const Qbn& whole, const Question& asked, BatchRequest batch);

  [[nodiscard]] std::uint32_t size_of(NameId name) const { return net.names[index(name)].sort.size(); }

  tensor::Settings settings;
  Qbn net;
  Question question;
  BatchRequest request;
  /// The values of the open names.
  std::size_t row_size = 1;
  /// For each column, whether no record so far has lacked it.
  std::vector<bool> complete;
};

/// Finds the probabilities of some records at once, as one prepared question, in one of three ways.
class Scorer {
 public:
  enum class Way : std::uint8_t {
    /// Each record is the evidence of a question of its own, which shrinks the net the most.
    alone,
    /// One more index numbers the records, and varies fastest in every tensor that depends on them.
    lanes,
    /// One contraction gives every record that there could be.
    table,
  };

  /// `question` must outlive it and its copies. `capacity` is the most records at once.
  Scorer(const BatchQuestion& question, Way way, std::size_t capacity, double evaluations);

  [[nodiscard]] Way way() const { return way_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  /// Of the last question that was prepared; there may be none if it is zero.
  [[nodiscard]] tensor::Cost cost() const;
  /// For `Way::alone`, plans the question of a record.
  void prepare(std::span<const Cell> record);
  tensor::Settings& settings() { return settings_; }

  /// `entries` has those of all the slots, and must stay as it is until the next call.
  void set_entries(std::span<const double> entries);
  void evaluate(std::span<const Cell> records);
  [[nodiscard]] double value(std::size_t record, std::size_t place) const {
    return answer_->values[place * stride_ + places_[record]];
  }
  [[nodiscard]] const Prepared::Answer& answer() const { return *answer_; }
  /// Adds to `gradient` that of the sum of each record's weight times its first value.
  void pull_back(std::span<const double> weights, std::span<double> gradient);

 private:
  void prepare_lanes(double evaluations);
  void prepare_table(double evaluations);
  void fill_lanes(std::span<const Cell> records);
  void write_entries();

  const BatchQuestion* question_;
  tensor::Settings settings_;
  Way way_;
  std::size_t capacity_;
  std::optional<Prepared> prepared_;
  /// For lanes, the columns whose readers take their value from the record.
  std::vector<bool> cut_;
  std::span<const double> entries_;
  /// Null until there is one for these entries. A copy of this object is made before that.
  const Prepared::Answer* answer_ = nullptr;
  std::size_t stride_ = 1;
  std::vector<std::size_t> places_;
  std::vector<double> weights_;
  std::vector<Cell> cells_;
};

}  // namespace qpn::engine
