#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/linear/matrix.hpp"

namespace qpn::bound {

/// The place of an entry in a symmetric matrix that is stored by the rows of its lower triangle.
inline std::size_t packed(std::size_t row, std::size_t column) {
  return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
}

/// Maximize `gains · y`, where `constant + Σ y[i] matrices[i]` is positive. The matrices are real, symmetric,
/// and have blocks of these `sizes` on their diagonals.
struct SemidefiniteProgram {
  /// It stands for its mirror image too. Entries at one place add up.
  struct Entry {
    std::uint32_t block;
    /// By `packed`.
    std::uint32_t place;
    double value;
  };
  using Sparse = std::vector<Entry>;

  std::vector<std::size_t> sizes;
  Sparse constant;
  std::vector<Sparse> matrices;
  std::vector<double> gains;
};

/// The solver's word, of which nothing is certain but that its numbers are finite.
struct SemidefiniteSolution {
  std::vector<double> y;
  /// The packed blocks of a positive X with `matrices[i] · X = -gains[i]`, and the least `constant · X`.
  std::vector<std::vector<double>> dual;
};

/// By DSDP's dual-scaling method (Benson and Ye, ACM TOMS 34, 2008). There is at least one variable.
std::optional<SemidefiniteSolution> solve(const SemidefiniteProgram& program);

/// Solves an ill-conditioned program again, from a rough solution. Nothing if it is too large for that.
std::optional<SemidefiniteSolution> refine(const SemidefiniteProgram& program,
                                           const SemidefiniteSolution& rough);

/// A number d >= 0 for which `matrix + d I` is proved to be positive. The matrix is packed.
double positivity_defect(std::span<const double> matrix, std::size_t size);

/// How far a solver's point is from being a solution.
struct Infeasibility {
  double largest = 0;
  /// About how much the objective has gained by that, at the prices of the other side.
  double gain = 0;

  void add(double amount, double price);
  /// Of a packed matrix that should be positive.
  void add(std::span<const double> matrix, std::span<const double> prices, std::size_t size);
};

Matrix unpacked(std::span<const double> block, std::size_t size);

}  // namespace qpn::bound
