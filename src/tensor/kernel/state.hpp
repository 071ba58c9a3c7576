#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/kernel/product.hpp"

/// Kernels that read expectations from a tensor of amplitudes, the *state*.
namespace qpn::tensor {

/// Splits the entries of a state into rows, by the values of some of its indices.
class StateRows {
 public:
  /// `axes` are all those of the state, with `a` in it and `c` in a list that has a number for each row.
  explicit StateRows(Axes axes);

  /// Adds to each row's number the real part of the inner product of two states there.
  void add_overlaps(const Complex* a, const Complex* b, double* sums, unsigned vector_width) const;
  /// Adds to `c` the conjugate of `b`, times `factor` and its row's number.
  void add_conjugates(double factor, const double* numbers, const Complex* b, Complex* c,
                      unsigned vector_width) const;

 private:
  /// A run is contiguous in the state, and within one row.
  std::size_t run_ = 1;
  std::vector<Offsets> inner_;
  Axes outer_;
};

/// A sum of products of matrices on the indices of a state. Diagonal products are summed beforehand, and
/// each that has at most one entry in a row, such as a Pauli string, takes one pass however long it is.
class OperatorSum {
 public:
  struct Factor {
    std::vector<Index> indices;
    /// By rows.
    std::vector<Complex> matrix;
  };

  OperatorSum(Shape shape, std::span<const Index> layout);

  /// The sum must be Hermitian in the end. No index is in two factors.
  void add(Complex weight, std::vector<Factor> factors);
  /// `scratch` is resized as need be.
  void apply(const Complex* state, Complex* result, std::vector<Complex>& scratch, const CostModel& model,
             Workers& workers) const;

 private:
  /// A product over the slow indices or over the fast ones: for each row, its one column and its entry.
  struct Half {
    std::vector<std::uint32_t> columns;
    std::vector<Complex> entries;
  };
  struct Monomial {
    Half slow, fast;
    bool moves_fast = false, real = true;
  };
  struct Step {
    Axes axes;
    std::vector<Complex> matrix;
  };

  [[nodiscard]] Half half_of(std::span<const Index> indices, std::span<const Factor> factors) const;
  void add_monomial(Complex weight, std::span<const Factor> factors);
  void apply_monomials(const Complex* state, Complex* result, std::size_t slow) const;

  Shape shape_;
  std::vector<Index> layout_;
  /// How many of those are slow, and the entries over the others.
  std::size_t slow_count_, run_ = 1;
  std::size_t size_;
  std::vector<double> diagonal_;
  std::vector<Monomial> monomials_;
  std::vector<std::vector<Step>> products_;
};

}  // namespace qpn::tensor
