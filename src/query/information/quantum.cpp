#include "query/information/quantum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/linear/big_matrix.hpp"
#include "base/linear/spectral.hpp"
#include "language/value/operators.hpp"
#include "query/digits/refine.hpp"

namespace qpn {
namespace {

/// Leaves out the basis states that a positive matrix does not reach.
Matrix on_support(const Matrix& matrix) {
  std::vector<std::size_t> support;
  for (std::size_t i = 0; i < matrix.rows; ++i)
    if (matrix(i, i).real() > 0) support.push_back(i);
  Matrix part(support.size(), support.size());
  for (std::size_t i = 0; i < part.rows; ++i)
    for (std::size_t j = 0; j < part.rows; ++j) part(i, j) = matrix(support[i], support[j]);
  return part;
}

/// The entropy of a stabilizer state, which is a whole number of bits.
std::optional<double> whole_bits(Inquiry& inquiry, const EntropyTerm& term) {
  if (!term.classical.empty()) return std::nullopt;
  // The engine looks for stabilizers only in long circuits, but a short one may leave many qubits mixed.
  constexpr std::size_t few_qubits = 6;
  Engine& engine = inquiry.subject.engine;
  const auto& net = inquiry.subject.qbn();
  if (term.quantum.size() <= few_qubits || engine.method() != Method::cheapest)
    return engine.stabilizer_entropy(net, inquiry.question, term.quantum);
  Engine insisting(engine.settings());
  insisting.insist_on(Method::stabilizer);
  return insisting.stabilizer_entropy(net, inquiry.question, term.quantum);
}

Approximation rough_entropy(Inquiry& inquiry, const EntropyTerm& term) {
  const Qbn& net = inquiry.subject.qbn();
  Engine& engine = inquiry.subject.engine;
  const Question& question = inquiry.question;

  auto blocks = engine.gram_matrices(net, question, term.classical, term.quantum);
  const bool is_whole = !blocks;
  if (!blocks) {
    check_size(static_cast<double>(inquiry.rows_of(term.classical)) *
               std::pow(inquiry.rows_of(term.quantum), 2));
    const bool has_evidence = !question.observed.empty() || !question.likelihoods.empty();
    blocks = engine.operators(net, question, term.classical, {}, term.quantum,
                              has_evidence ? Digits::most : Digits::any);
  }
  std::vector<Weight> weights;
  Weight total;
  for (const ScaledMatrix& block : *blocks) {
    const Matrix matrix = on_support(block.matrix);
    spend_cubic(matrix.rows);
    if (matrix.rows == 0) continue;
    for (const double value : eigenvalues(matrix))
      total = total + weights.emplace_back(Weight{std::max(value, 0.0), block.exponent});
  }
  if (is_zero(total)) inquiry.impossible();
  // Each eigenvalue may be off by this, and so may one that seems to be zero.
  const double rounding =
      double_rounding * (4 + std::sqrt(static_cast<double>(net.nodes.size() + weights.size())));
  const bool is_pure = !is_whole && weights.size() == 1 && !inquiry.subject.has_faint_tables();
  double nats = 0, error = is_pure ? 0 : -rounding * std::log(rounding);
  for (const Weight weight : weights) {
    const double p = to_double(weight / total);
    nats -= p > 0 ? p * std::log(p) : 0;
    error -= rounding * std::log(std::max(p, rounding));
  }
  return {{nats}, {error}, {1}};
}

std::optional<BigFloat> big_entropy(Inquiry& inquiry, const EntropyTerm& term, unsigned variant,
                                    double seconds) {
  // Seconds for Jacobi's method, for the cube of the dimension.
  constexpr double per_cube = 5e-6;
  double dimension = 1, blocks = 1;
  for (const NameId name : term.quantum) dimension *= inquiry.size_of(name);
  for (const NameId name : term.classical) blocks *= inquiry.size_of(name);
  if (per_cube * blocks * std::pow(dimension, 3) > seconds) return std::nullopt;
  const auto parts = inquiry.subject.engine.big_operators(inquiry.subject.qbn(), inquiry.question,
                                                          term.classical, term.quantum, {variant, seconds});
  if (!parts) return std::nullopt;
  const auto side = static_cast<std::size_t>(dimension);
  BigFloat total, sum;
  for (auto next = parts->begin(); next != parts->end();) {
    std::vector<BigComplex> matrix(side * side);
    for (BigComplex& entry : matrix) {
      entry = {next[0], next[1]};
      next += 2;
    }
    for (const BigFloat& value : positive_eigenvalues(std::move(matrix), side)) {
      total += value;
      sum += value * value.logarithm();
    }
  }
  return total.is_zero() ? total : total.logarithm() - sum / total;
}

/// A pure state needs no big numbers, which matters where they are slow.
std::optional<BigFloat> exact_entropy(Inquiry& inquiry, const EntropyTerm& term, unsigned variant,
                                      double seconds) {
  Subject& subject = inquiry.subject;
  const double brief = brief_seconds(subject.qbn().nodes.size());
  if (seconds > brief && term.classical.empty() && !subject.has_faint_tables()) {
    if (auto found = big_entropy(inquiry, term, variant, brief)) return found;
    if (subject.engine.is_pure(subject.qbn(), inquiry.question, term.quantum)) return BigFloat();
  }
  return big_entropy(inquiry, term, variant, seconds);
}

}  // namespace

Weight sum_of_entropies(Inquiry& inquiry, std::span<const EntropyTerm> terms) {
  Approximation sum{.terms = {1}, .may_be_rare = true};
  // Summed apart, so that they cancel exactly.
  double bits = 0;
  std::vector<const EntropyTerm*> others;
  for (const EntropyTerm& term : terms) {
    if (term.classical.empty() && term.quantum.empty()) continue;
    if (const auto whole = whole_bits(inquiry, term)) {
      bits += term.is_subtracted ? -*whole : *whole;
      continue;
    }
    others.push_back(&term);
    const Approximation own = rough_entropy(inquiry, term);
    sum.value = term.is_subtracted ? sum.value - own.value : sum.value + own.value;
    sum.error = sum.error + own.error;
  }
  sum.value = sum.value + Weight{bits * std::numbers::ln2};
  const auto big = [&](unsigned variant, double seconds) -> std::optional<std::vector<BigFloat>> {
    BigFloat nats = BigFloat(bits) * BigFloat(2).logarithm();
    for (const EntropyTerm* term : others) {
      const auto own = exact_entropy(inquiry, *term, variant, seconds);
      if (!own) return std::nullopt;
      nats += term->is_subtracted ? -*own : *own;
    }
    // Logarithms are right only to about this many bits after the point.
    constexpr int trusted_bits = 200;
    return std::vector{nats.exponent() < -trusted_bits ? BigFloat() : nats};
  };
  return refine(
      inquiry.subject, [&](bool) { return std::vector{sum}; }, big)[0];
}

}  // namespace qpn
