#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/prepared/slots.hpp"
#include "engine/prepared/state_reader.hpp"
#include "tensor/tape/tape.hpp"

namespace qpn::engine {

/// How to find a prepared question's values, or what some terms of its observables add to them. By real
/// tensors that is one real network, and beside conjugates one complex one. In amplitudes, a complex network
/// is read into a summary in the pool, which is a variable of a real one.
struct PartPlan {
  struct Stage {
    tensor::TapePlan tape;
    /// For each double of its variables.
    std::vector<Source> sources;
  };

  Prepared::Part description;
  /// There is neither, and no value, if the part is zero for all entries.
  std::optional<Stage> complex, real;
  std::optional<StateReader> reader;
  /// Where the summary is in the pool, and its doubles.
  std::size_t summary = 0, summary_size = 0;
  /// Whether the values are matrices, and how to make those if the real network gives their coordinates.
  bool matrices = false;
  std::optional<HermitianBasis> basis;
  std::vector<SlotLayout::Conversion> conversions;
  /// The observables that it has, if the question has any.
  std::vector<std::uint32_t> columns;
  std::size_t value_count = 0;
  std::int64_t exponent = 0;
  /// What cancellation may leave of terms of size 1, and the size of the terms.
  double rounding = 0;
  Scaled<double> scale{1, 0};
  /// Whether that is left in amplitudes, which are then squared.
  bool squares = false;
};

/// The numbers of one part, on one thread.
class PartRun {
 public:
  /// Both must outlive it.
  PartRun(const PartPlan& plan, tensor::Workers& workers);

  /// The conversions have been made.
  void evaluate(Pools& pools, std::size_t parts);
  [[nodiscard]] const double* values(std::size_t part) const { return values_[part]; }
  [[nodiscard]] std::int64_t exponent() const { return exponent_; }
  /// Adds to `gradients` that of `weights` times `values`.
  void pull_back(Pools& gradients, std::size_t parts);

  /// One for each value, in each part.
  std::array<std::vector<double>, 2> weights;

 private:
  StateReader::Arguments reading(std::size_t parts);

  const PartPlan& plan_;
  tensor::Workers& workers_;
  std::optional<tensor::Tape<Complex>> complex_;
  std::optional<tensor::Tape<double>> real_;
  StateReader::Workspace workspace_;
  std::array<const double*, 2> values_{};
  std::array<std::vector<double>, 2> converted_;
  std::vector<double> scratch_;
  std::int64_t exponent_ = 0;
};

}  // namespace qpn::engine
