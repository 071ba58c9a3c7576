#pragma once

#include <Eigen/Core>

#include "base/linear/matrix.hpp"

namespace qpn {

using EigenByRows = Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<const EigenByRows> view(const Matrix& a) {
  return {a.entries.data(), static_cast<Eigen::Index>(a.rows), static_cast<Eigen::Index>(a.columns)};
}

inline Eigen::Map<EigenByRows> view(Matrix& a) {
  return {a.entries.data(), static_cast<Eigen::Index>(a.rows), static_cast<Eigen::Index>(a.columns)};
}

template <class Expression>
Matrix from_eigen(const Expression& expression) {
  Matrix result(expression.rows(), expression.cols());
  view(result) = expression;
  return result;
}

}  // namespace qpn
