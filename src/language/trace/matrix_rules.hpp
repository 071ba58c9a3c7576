#pragma once

#include "base/linear/big_matrix.hpp"
#include "base/linear/matrix_function.hpp"
#include "language/trace/recording.hpp"

/// The derivatives of the functions that take a whole matrix.
namespace qpn::tracing {

/// The jets of many numbers.
struct MatrixJet {
  Matrix half;
  Matrix slope;
};

/// A result, or its change or adjoint, is here any matrix that has its numbers in order.
class MatrixRule {
 public:
  MatrixRule() = default;
  MatrixRule(const MatrixRule&) = delete;
  MatrixRule& operator=(const MatrixRule&) = delete;
  virtual ~MatrixRule() = default;

  /// The change of the result for a small change of the matrix; at a kink, in just that direction.
  [[nodiscard]] virtual Matrix push(const Matrix& at, const Matrix& change) const = 0;
  /// The adjoint of the matrix. At a kink it is right for what follows only if that hides the kink.
  [[nodiscard]] virtual Matrix pull(const Matrix& at, std::span<const Complex> adjoint) const = 0;
  [[nodiscard]] virtual bool is_smooth(const Matrix& /*at*/) const { return true; }
  [[nodiscard]] virtual bool may_drop_eigenvalues(const Matrix& /*at*/) const { return false; }
  /// `nearby` is the matrix after a finite step.
  [[nodiscard]] virtual MatrixJet push_jet(const Matrix& at, const MatrixJet& jet,
                                           const Matrix& nearby) const;
  /// The result in 256 bits, for a matrix that is near `at`. Empty if there is no way to it.
  [[nodiscard]] virtual std::vector<BigComplex> big_value(const Matrix& /*at*/,
                                                          const BigMatrix& /*matrix*/) const {
    return {};
  }
};
using RulePtr = std::unique_ptr<const MatrixRule>;

RulePtr function_rule(MatrixFunction function);
RulePtr inverse_rule();
RulePtr determinant_rule();
/// `are_alike` says that what follows treats all eigenvalues alike, so that their order does not matter.
RulePtr eigenvalue_rule(bool are_alike);
RulePtr eigenvector_rule();
/// For a matrix that has the rows of ρ and then those of dρ.
RulePtr fisher_rule();

/// `compute(matrix)`, recorded with its rule if the matrix is traced.
Value differentiable(const Value& matrix, std::function<Value(const Value&)> compute,
                     const std::function<RulePtr()>& rule);

/// The eigenvectors as columns, each turned so that the first of its large entries is positive.
Spectrum phased_spectrum(const Matrix& hermitian);

/// The symmetric logarithmic derivative L, with ρL + Lρ = 2 dρ, for the matrix that `fisher_rule` takes.
Matrix logarithmic_derivative(const Matrix& stacked);

}  // namespace qpn::tracing
