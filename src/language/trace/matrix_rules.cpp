// Eigenvalues and eigenvectors follow first-order perturbation theory, with the degenerate theory for ties.

#include "language/trace/matrix_rules.hpp"

#include <algorithm>

#include "base/big_functions.hpp"
#include "language/trace/big_replay.hpp"

namespace qpn::tracing {
namespace {

Matrix square_like(const Matrix& shape, std::span<const Complex> entries) {
  return {shape.columns, shape.columns, {entries.begin(), entries.end()}};
}

Matrix filled(Matrix shape, Complex entry) {
  std::ranges::fill(shape.entries, entry);
  return shape;
}

bool is_zero(const Matrix& matrix) {
  return std::ranges::all_of(matrix.entries, [](Complex z) { return z == 0.0; });
}

double largest(const Matrix& matrix) { return distance(matrix, Matrix(matrix.rows, matrix.columns)); }

/// Some columns of a matrix.
Matrix columns_of(const Matrix& matrix, std::size_t first, std::size_t count) {
  Matrix part(matrix.rows, count);
  for (std::size_t row = 0; row < matrix.rows; ++row) std::copy_n(&matrix(row, first), count, &part(row, 0));
  return part;
}

std::size_t kernel_size(const Matrix& hermitian) {
  return std::ranges::count(significant_spectrum(hermitian).values, 0.0);
}

bool has_small_eigenvalue(const Matrix& hermitian) {
  constexpr double small = 1e-7;
  const double bound = small * largest(hermitian);
  return std::ranges::any_of(eigenvalues(hermitian), [&](double value) { return std::abs(value) < bound; });
}

/// Whether two of a matrix's eigenvalues are equal to within rounding.
bool are_degenerate(std::span<const double> values, std::size_t i, std::size_t j) {
  constexpr double rounding = 1e-12;
  return std::abs(values[i] - values[j]) <= rounding * std::max(-values.front(), values.back());
}

bool has_ties(std::span<const double> values) {
  for (std::size_t i = 1; i < values.size(); ++i)
    if (are_degenerate(values, i - 1, i)) return true;
  return false;
}

/// The entry of an eigenvector that is made positive. The share is irrational, so that no usual vector is
/// near a change of that choice.
std::size_t pivot_of(const Matrix& vectors, std::size_t column) {
  constexpr double share = 0.618033988749895;
  double most = 0;
  for (std::size_t row = 0; row < vectors.rows; ++row) most = std::max(most, std::abs(vectors(row, column)));
  std::size_t pivot = 0;
  while (std::abs(vectors(pivot, column)) < share * most) ++pivot;
  return pivot;
}

class FunctionRule : public MatrixRule {
 public:
  explicit FunctionRule(MatrixFunction function) : function_(function) {}

  [[nodiscard]] Matrix push(const Matrix& at, const Matrix& change) const override {
    return function_.derivative(at, change);
  }

  [[nodiscard]] Matrix pull(const Matrix& at, std::span<const Complex> weights) const override {
    return adjoint(push(at, adjoint(square_like(at, weights))));
  }

  [[nodiscard]] bool is_smooth(const Matrix& at) const override {
    return function_.kind != MatrixFunction::Kind::power || !is_hermitian(at) || kernel_size(at) == 0;
  }

  [[nodiscard]] bool may_drop_eigenvalues(const Matrix& at) const override {
    return function_.kind != MatrixFunction::Kind::exponential && is_hermitian(at) &&
           has_small_eigenvalue(at);
  }

  [[nodiscard]] MatrixJet push_jet(const Matrix& at, const MatrixJet& jet,
                                   const Matrix& nearby) const override {
    auto result = MatrixRule::push_jet(at, jet, nearby);
    if (is_smooth(at) || (is_hermitian(nearby) && kernel_size(nearby) == kernel_size(at))) return result;
    if (function_.exponent > 1 && is_zero(jet.half)) return result;
    // The rank rises, and within the kernel the root is that of the change.
    const auto lost = filled(at, unknown);
    if (function_.exponent != 0.5 || !is_zero(jet.half) || !is_hermitian(jet.slope) || !is_hermitian(nearby))
      return {lost, lost};
    const auto [values, vectors] = significant_spectrum(at);
    const auto kernel = columns_of(vectors, std::ranges::find(values, 0.0) - values.begin(), kernel_size(at));
    const auto within = adjoint(kernel) * jet.slope * kernel;
    if (kernel_size(within) != kernel_size(nearby)) return {lost, lost};
    return {kernel * square_root(within) * adjoint(kernel), result.slope};
  }

  [[nodiscard]] std::vector<BigComplex> big_value(const Matrix& at, const BigMatrix& matrix) const override {
    using Kind = MatrixFunction::Kind;
    if (function_.kind == Kind::exponential) return exponential(matrix).entries;
    if (!is_hermitian(at)) return {};
    const auto [values, vectors] = spectrum(matrix);
    auto diagonal = BigMatrix::identity(at.rows);
    for (std::size_t i = 0; i < at.rows; ++i) {
      if (function_.kind == Kind::logarithm && values[i].is_zero()) return {};
      diagonal(i, i) =
          function_.kind == Kind::logarithm ? big::log(values[i]) : big::pow(values[i], function_.exponent);
    }
    return (vectors * diagonal * adjoint(vectors)).entries;
  }

 private:
  MatrixFunction function_;
};

class InverseRule : public MatrixRule {
 public:
  [[nodiscard]] Matrix push(const Matrix& at, const Matrix& change) const override {
    const auto inverted = inverse(at).value_or(filled(at, unknown));
    return Complex(-1) * (inverted * change * inverted);
  }

  [[nodiscard]] Matrix pull(const Matrix& at, std::span<const Complex> weights) const override {
    return push(adjoint(at), square_like(at, weights));
  }

  [[nodiscard]] std::vector<BigComplex> big_value(const Matrix& /*at*/,
                                                  const BigMatrix& matrix) const override {
    const auto found = inverted(matrix).inverse;
    return found ? found->entries : std::vector<BigComplex>();
  }
};

/// For a function that gives one number, and changes by the trace of `slope(at)` times the change.
class TraceRule : public MatrixRule {
 public:
  [[nodiscard]] Matrix push(const Matrix& at, const Matrix& change) const override {
    return {1, 1, {trace(slope(at) * change)}};
  }

  [[nodiscard]] Matrix pull(const Matrix& at, std::span<const Complex> weights) const override {
    return weights[0] * adjoint(slope(at));
  }

 private:
  [[nodiscard]] virtual Matrix slope(const Matrix& at) const = 0;
};

class DeterminantRule : public TraceRule {
 public:
  [[nodiscard]] std::vector<BigComplex> big_value(const Matrix& /*at*/,
                                                  const BigMatrix& matrix) const override {
    return {inverted(matrix).determinant};
  }

 private:
  [[nodiscard]] Matrix slope(const Matrix& at) const override { return adjugate(at); }
};

/// The information is the maximum over L of 2 tr(dρ L) - tr(ρ L²), so the change of L plays no part.
class FisherRule : public TraceRule {
 public:
  [[nodiscard]] bool is_smooth(const Matrix& at) const override { return kernel_size(state_in(at)) == 0; }
  [[nodiscard]] bool may_drop_eigenvalues(const Matrix& at) const override {
    return has_small_eigenvalue(state_in(at));
  }

  [[nodiscard]] MatrixJet push_jet(const Matrix& at, const MatrixJet& jet,
                                   const Matrix& nearby) const override {
    if (kernel_size(state_in(at)) == kernel_size(state_in(nearby)))
      return TraceRule::push_jet(at, jet, nearby);
    return {{1, 1, {unknown}}, {1, 1, {unknown}}};
  }

  [[nodiscard]] std::vector<BigComplex> big_value(const Matrix& at, const BigMatrix& matrix) const override {
    const auto middle = matrix.entries.begin() + std::ssize(matrix.entries) / 2;
    const auto [values, vectors] = spectrum(BigMatrix(at.columns, {matrix.entries.begin(), middle}));
    const auto change = adjoint(vectors) * BigMatrix(at.columns, {middle, matrix.entries.end()}) * vectors;
    BigComplex total;
    for (std::size_t i = 0; i < change.rows; ++i)
      for (std::size_t j = 0; j < change.rows; ++j)
        if (const BigFloat weight = values[i] + values[j]; weight > 0)
          total += change(i, j) * change(j, i) * (2 / weight);
    return {total.real()};
  }

  static Matrix state_in(const Matrix& stacked) {
    return square_like(stacked, std::span(stacked.entries).first(stacked.entries.size() / 2));
  }

 private:
  [[nodiscard]] Matrix slope(const Matrix& at) const override {
    const auto best = logarithmic_derivative(at);
    auto result = kron(Matrix(1, 2, {-1, 0}), best * best);
    return result += kron(Matrix(1, 2, {0, 2}), best);
  }
};

class EigenvalueRule : public MatrixRule {
 public:
  explicit EigenvalueRule(bool are_alike) : are_alike_(are_alike) {}

  [[nodiscard]] Matrix push(const Matrix& at, const Matrix& change) const override {
    const auto [values, vectors] = significant_spectrum(at);
    Matrix result(at.rows, 1);
    if (!std::ranges::all_of(change.entries, is_known)) return filled(result, unknown);
    const auto are_together = [&, &values = values](std::size_t i, std::size_t j) {
      return are_alike_ ? values[i] == 0 && values[j] == 0 : are_degenerate(values, i, j);
    };
    const double size = largest(change) * static_cast<double>(at.rows);
    for (std::size_t first = 0, end = 1; first < at.rows; first = end++) {
      while (end < at.rows && are_together(end - 1, end)) ++end;
      const auto space = columns_of(vectors, first, end - first);
      for (const double shift : eigenvalues(adjoint(space) * change * space))
        result(first++, 0) = flush(shift, size);
    }
    return result;
  }

  [[nodiscard]] Matrix pull(const Matrix& at, std::span<const Complex> weights) const override {
    const auto vectors = spectrum(at).vectors;
    auto weighted = vectors;
    for (std::size_t i = 0; i < weighted.entries.size(); ++i)
      weighted.entries[i] *= weights[i % at.rows].real();
    return weighted * adjoint(vectors);
  }

  [[nodiscard]] bool is_smooth(const Matrix& at) const override {
    return are_alike_ || !has_ties(eigenvalues(at));
  }

  [[nodiscard]] bool may_drop_eigenvalues(const Matrix& at) const override {
    return has_small_eigenvalue(at);
  }

  [[nodiscard]] std::vector<BigComplex> big_value(const Matrix& /*at*/,
                                                  const BigMatrix& matrix) const override {
    const auto values = spectrum(matrix).values;
    return {values.begin(), values.end()};
  }

 private:
  bool are_alike_;
};

/// The result has an eigenvector in each row.
class EigenvectorRule : public MatrixRule {
 public:
  [[nodiscard]] Matrix push(const Matrix& at, const Matrix& change) const override {
    const auto [values, vectors] = phased_spectrum(at);
    auto moved = vectors * over_gaps(adjoint(vectors) * change * vectors, values);
    for (std::size_t k = 0; k < at.rows; ++k) {
      const auto pivot = pivot_of(vectors, k);
      const bool is_tied = (k > 0 && are_degenerate(values, k - 1, k)) ||
                           (k + 1 < at.rows && are_degenerate(values, k, k + 1));
      const Complex turn = is_tied ? unknown : Complex(0, moved(pivot, k).imag() / vectors(pivot, k).real());
      for (std::size_t row = 0; row < at.rows; ++row) moved(row, k) -= turn * vectors(row, k);
    }
    return transpose(moved);
  }

  [[nodiscard]] Matrix pull(const Matrix& at, std::span<const Complex> adjoints) const override {
    const auto [values, vectors] = phased_spectrum(at);
    auto weights = transpose(square_like(at, adjoints));
    const auto overlaps = adjoint(weights) * vectors;
    for (std::size_t k = 0; k < at.rows; ++k) {
      const auto pivot = pivot_of(vectors, k);
      weights(pivot, k) += Complex(0, overlaps(k, k).imag() / vectors(pivot, k).real());
    }
    return vectors * over_gaps(adjoint(vectors) * weights, values) * adjoint(vectors);
  }

  [[nodiscard]] bool is_smooth(const Matrix& at) const override { return !has_ties(eigenvalues(at)); }

 private:
  static Matrix over_gaps(Matrix matrix, std::span<const double> values) {
    for (std::size_t j = 0; j < matrix.rows; ++j)
      for (std::size_t k = 0; k < matrix.rows; ++k)
        matrix(j, k) = are_degenerate(values, j, k) ? 0 : matrix(j, k) / (values[k] - values[j]);
    return matrix;
  }
};

class RuleBlock : public Block {
 public:
  RuleBlock(Matrix at, std::span<const Term> terms, std::function<Value(const Value&)> compute, RulePtr rule,
            std::vector<Complex> result)
      : at_(std::move(at)), compute_(std::move(compute)), rule_(std::move(rule)), result_(std::move(result)) {
    inputs = sources_of(terms);
    output_count = result_.size();
  }

  Verdict forward(std::span<const Complex> values, std::span<Complex> outputs, Replay /*replay*/) override {
    if (refill(at_.entries, inputs, values)) {
      result_.clear();
      result_ = numbers_in(compute_(at_));
    }
    if (result_.empty() || !std::ranges::all_of(result_, is_known)) return Verdict::diverges;
    std::ranges::copy(result_, outputs.begin());
    return Verdict::holds;
  }

  void backward(std::span<const Complex> output_adjoints, Adjoints adjoints) override {
    const auto shares = rule_->pull(at_, output_adjoints);
    for (std::size_t i = 0; i < inputs.size(); ++i) adjoints.add(inputs[i], shares.entries[i]);
  }

  void push_forward(const Motion& motion, std::span<Jet> outputs) override {
    MatrixJet jet{at_, at_};
    auto nearby = at_;
    refill(nearby.entries, inputs, motion.nearby);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      jet.half.entries[i] = motion.jets[inputs[i]].half;
      jet.slope.entries[i] = motion.jets[inputs[i]].slope;
    }
    const auto [half, slope] = rule_->push_jet(at_, jet, nearby);
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = {half.entries[i], slope.entries[i]};
  }

  bool forward_big(std::span<const BigComplex> values, std::span<BigComplex> outputs,
                   const BigPass& pass) override {
    // For Jacobi's method, which is the slowest.
    constexpr double seconds_per_cube = 5e-6;
    if (seconds_per_cube * std::pow(at_.columns, 3) > pass.seconds) return pass.refuse();
    const auto result = rule_->big_value(at_, BigMatrix(at_.rows, pass.gather(at_.entries, inputs, values)));
    std::ranges::copy(result, outputs.begin());
    return !result.empty();
  }

  [[nodiscard]] bool is_smooth() const override { return rule_->is_smooth(at_); }
  [[nodiscard]] bool may_drop_eigenvalues() const override { return rule_->may_drop_eigenvalues(at_); }

 private:
  Matrix at_;
  std::function<Value(const Value&)> compute_;
  RulePtr rule_;
  /// Empty after an error.
  std::vector<Complex> result_;
};

}  // namespace

MatrixJet MatrixRule::push_jet(const Matrix& at, const MatrixJet& jet, const Matrix& /*nearby*/) const {
  if (is_zero(jet.half)) {
    auto slope = push(at, jet.slope);
    return {filled(slope, 0), std::move(slope)};
  }
  // The slope would take the second derivative.
  auto half = push(at, jet.half);
  return {half, filled(half, unknown)};
}

RulePtr function_rule(MatrixFunction function) { return std::make_unique<FunctionRule>(function); }
RulePtr inverse_rule() { return std::make_unique<InverseRule>(); }
RulePtr determinant_rule() { return std::make_unique<DeterminantRule>(); }
RulePtr eigenvalue_rule(bool are_alike) { return std::make_unique<EigenvalueRule>(are_alike); }
RulePtr eigenvector_rule() { return std::make_unique<EigenvectorRule>(); }
RulePtr fisher_rule() { return std::make_unique<FisherRule>(); }

Value differentiable(const Value& matrix, std::function<Value(const Value&)> compute,
                     const std::function<RulePtr()>& rule) {
  auto present = compute(matrix.plain());
  if (matrix.traced() == nullptr) return present;
  const Recording recording({&matrix, 1});
  auto block = std::make_unique<RuleBlock>(*matrix.plain().matrix(), recording.terms(matrix),
                                           std::move(compute), rule(), numbers_in(present));
  return recording.like(present, recording->record(std::move(block)));
}

Spectrum phased_spectrum(const Matrix& hermitian) {
  auto parts = spectrum(hermitian);
  auto& vectors = parts.vectors;
  for (std::size_t k = 0; k < vectors.columns; ++k) {
    const auto pivot = vectors(pivot_of(vectors, k), k);
    for (std::size_t row = 0; row < vectors.rows; ++row)
      vectors(row, k) = flush(vectors(row, k) * (std::conj(pivot) / std::abs(pivot)), 1);
  }
  return parts;
}

Matrix logarithmic_derivative(const Matrix& stacked) {
  const auto [values, vectors] = significant_spectrum(FisherRule::state_in(stacked));
  const auto change = square_like(stacked, std::span(stacked.entries).last(stacked.entries.size() / 2));
  auto turned = adjoint(vectors) * change * vectors;
  for (std::size_t i = 0; i < turned.rows; ++i)
    for (std::size_t j = 0; j < turned.rows; ++j)
      turned(i, j) *= values[i] + values[j] > 0 ? 2 / (values[i] + values[j]) : 0;
  return vectors * turned * adjoint(vectors);
}

}  // namespace qpn::tracing
