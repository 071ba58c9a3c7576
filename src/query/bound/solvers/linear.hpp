#pragma once

#include <memory>
#include <span>
#include <vector>

namespace qpn::bound {

/// One entry of a sparse vector.
struct Term {
  std::size_t index;
  double value;
};

/// Minimizes the cost of columns with bounded weights, whose sum is fixed in each row. Clp's simplex method
/// does the work, and goes on from its last basis when columns have been added.
class LinearProgram {
 public:
  explicit LinearProgram(std::span<const double> row_sums);

  void add_column(std::span<const Term> entries, double cost, double lowest, double highest);
  /// Multiplies the costs of the first columns.
  void scale_costs(std::size_t columns, double factor);
  /// Whether an optimum was found.
  [[nodiscard]] bool solve();

  [[nodiscard]] std::span<const double> weights() const;
  /// A price for each row. At an optimum, no column that could weigh more costs less than its price.
  [[nodiscard]] std::span<const double> prices() const;
  [[nodiscard]] double cost() const;

 private:
  void pass_columns();

  std::unique_ptr<void, void (*)(void*)> model_;
  std::size_t rows_;
  std::vector<double> costs_;
  /// The columns that the solver has not seen yet.
  std::vector<int> starts_{0}, indices_;
  std::vector<double> values_, lowest_, highest_;
};

}  // namespace qpn::bound
