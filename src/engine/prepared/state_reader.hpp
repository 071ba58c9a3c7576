#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/domains.hpp"
#include "tensor/kernel/state.hpp"

namespace qpn::engine {

/// Squares amplitudes into a real *summary*, with a row for each value of some of their indices. The others
/// are summed, but for those of the quantum outputs. A row has either the flat matrix of those, or one
/// expectation for each column.
class StateReader {
 public:
  /// What one thread needs for reading.
  struct Workspace {
    /// An operator applied to each part of the state, or its conjugate.
    std::array<std::vector<Complex>, 2> images;
    /// The column whose images those are.
    std::size_t column = 0;
    std::vector<Complex> scratch, matrices;
  };
  /// One state for each part.
  struct Arguments {
    std::array<const Complex*, 2> states;
    std::size_t parts;
    Workspace& workspace;
    const tensor::CostModel& model;
    tensor::Workers& workers;
  };
  using Term = std::pair<Complex, std::vector<tensor::OperatorSum::Factor>>;

  /// Reads matrices.
  StateReader(const tensor::Shape& shape, std::span<const Index> layout, std::span<const Index> rows,
              std::span<const Index> outputs);
  /// Reads the real part of the expectation of the sum of each column's terms.
  StateReader(const tensor::Shape& shape, std::span<const Index> layout, std::span<const Index> rows,
              std::span<const std::vector<Term>> columns);

  /// Overwrites the summaries.
  void read(const Arguments& arguments, std::array<double*, 2> summaries) const;
  /// After `read`, overwrites the cotangents of the states.
  void pull_back(const Arguments& arguments, std::array<const double*, 2> gradients,
                 std::array<Complex*, 2> cotangents) const;

 private:
  /// Of the operator of a column, or the states themselves if it is the identity.
  [[nodiscard]] std::array<const Complex*, 2> images(const Arguments& arguments, std::size_t column,
                                                     bool known) const;
  void add_product(const Arguments& arguments, const tensor::Axes& axes, const Complex* a, const Complex* b,
                   std::span<Complex> sums, bool first) const;

  std::size_t state_size_, summary_size_;
  std::optional<tensor::StateRows> rows_;
  std::vector<std::optional<tensor::OperatorSum>> columns_;
  /// For matrices: their side, and the axes of the products that make them and that go back.
  std::size_t side_ = 0;
  tensor::Axes forward_, backward_;
};

}  // namespace qpn::engine
