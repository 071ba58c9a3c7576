// The mean of a product of Hermitian factors M, each of norm at most 1, is that of the parity of their
// measurements with the effects (1 ± M) / 2. The engine gives the probabilities of that parity in 256 bits.

#include "query/prepared/precise_means.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/ids.hpp"
#include "base/linear/spectral.hpp"

namespace qpn {
namespace {

bool is_column(const Matrix& matrix) { return matrix.columns == 1 && matrix.rows > 1; }

/// A power of two that is at least the norm, so that dividing by it is exact.
double norm_bound(const Matrix& matrix) {
  const double largest = largest_row_sum(matrix);
  return largest == 0 ? 1 : std::exp2(std::ceil(std::log2(largest)));
}

/// The term as a sum of terms whose factors are Hermitian, or nothing if those are many.
std::optional<std::vector<Observable::Term>> hermitian_parts(const Observable::Term& term) {
  constexpr std::size_t most_parts = 256;
  std::vector<Observable::Term> parts{{term.weight, {}}};
  for (const auto& [names, matrix] : term.factors) {
    auto mirrored = adjoint(matrix);
    if (is_column(matrix)) std::swap(mirrored.rows, mirrored.columns);
    const auto count = parts.size();
    auto real = Complex(0.5) * matrix, imaginary = Complex(0, -0.5) * matrix;
    real += Complex(0.5) * mirrored;
    imaginary += Complex(0, 0.5) * mirrored;
    for (std::size_t i = 0; i < count; ++i) {
      if (matrix != mirrored) {
        auto other = parts[i];
        other.weight *= Complex(0, 1);
        other.factors.push_back({names, imaginary});
        parts.push_back(std::move(other));
      }
      parts[i].factors.push_back({names, real});
    }
    if (parts.size() > most_parts) return std::nullopt;
  }
  return parts;
}

/// A box that measures a factor, and adds the outcome to a bit if it has one to read.
TablePtr parity_table(const Qbn& net, const Observable::Factor& factor, double scale, bool reads_bit) {
  Table table{.shape = {.classical_out = {2}}};
  if (reads_bit) table.shape.add_input(Sort());
  for (const auto name : factor.names) table.shape.add_input(net.names[index(name)].sort);
  Probabilities probabilities;
  Operations operations;
  for (const double sign : {1.0, -1.0}) {
    if (sign < 0 && !reads_bit) break;
    const auto half = Complex(sign / 2 / scale) * factor.matrix;
    if (is_column(half)) {
      for (const auto entry : half.entries)
        probabilities.values.insert(probabilities.values.end(), {0.5 + entry.real(), 0.5 - entry.real()});
      continue;
    }
    for (const double outcome : {1.0, -1.0}) {
      auto effect = Complex(0.5) * Matrix::identity(half.rows);
      operations.maps.emplace_back(Choi{transpose(effect += Complex(outcome) * half)});
    }
  }
  if (operations.maps.empty())
    table.entries = std::move(probabilities);
  else
    table.entries = std::move(operations);
  return std::make_shared<const Table>(std::move(table));
}

class BigMeans {
 public:
  BigMeans(Engine& engine, Qbn net, Question question, const Request& request)
      : engine_(engine), net_(std::move(net)), question_(std::move(question)), request_(request) {
    // The measurements come after the derived names, which therefore join the net.
    const auto derived = std::exchange(question_.derived, {});
    net_.names.insert(net_.names.end(), derived.names.begin(), derived.names.end());
    for (const auto& node : derived.nodes)
      net_.add_node(node.table, derived.inputs_of(node), derived.outputs_of(node));
    for (const auto& observable : request.observables) term_count_ += observable.terms.size();
  }

  std::optional<std::vector<BigFloat>> operator()(const Widening& widening) const {
    const auto width = request_.observables.size();
    std::vector<BigFloat> sums;
    for (std::size_t column = 0; column < width; ++column) {
      for (const auto& term : request_.observables[column].terms) {
        const auto parts = hermitian_parts(term);
        if (!parts) return std::nullopt;
        for (const auto& part : *parts) {
          if (part.weight.real() == 0) continue;
          Widening share = widening;
          share.seconds /= static_cast<double>(term_count_ * parts->size());
          const auto means = mean_of(part, share);
          if (!means) return std::nullopt;
          sums.resize(means->size() * width);
          for (std::size_t row = 0; row < means->size(); ++row) sums[row * width + column] += (*means)[row];
        }
      }
    }
    return sums;
  }

 private:
  [[nodiscard]] std::optional<std::vector<BigFloat>> mean_of(const Observable::Term& term,
                                                             const Widening& widening) const {
    auto net = net_;
    auto open = request_.open;
    BigFloat weight = varied(term.weight.real(), widening.variant);
    std::optional<NameId> parity;
    for (const auto& factor : term.factors) {
      const double scale = norm_bound(factor.matrix);
      weight = weight * BigFloat(scale);
      auto inputs = factor.names;
      if (parity) inputs.insert(inputs.begin(), *parity);
      const auto output = NameId(net.names.size());
      net.names.emplace_back();
      net.add_node(parity_table(net, factor, scale, parity.has_value()), inputs, {&output, 1});
      if (!is_column(factor.matrix))
        for (const auto name : factor.names) std::erase(net.outputs, name);
      parity = output;
    }
    if (parity) open.push_back(*parity);
    const auto joint = engine_.big_joint(net, question_, open, widening);
    if (!joint) return std::nullopt;
    std::vector<BigFloat> means;
    for (std::size_t at = 0; at < joint->size(); at += parity ? 2 : 1)
      means.push_back(weight * (parity ? (*joint)[at] - (*joint)[at + 1] : (*joint)[at]));
    return means;
  }

  Engine& engine_;
  Qbn net_;
  Question question_;
  const Request& request_;
  std::size_t term_count_ = 0;
};

}  // namespace

MeanRange range_of(const Observable& observable) {
  MeanRange range;
  for (const Observable::Term& term : observable.terms) {
    double size = std::abs(term.weight);
    bool has_trace = true;
    for (const Observable::Factor& factor : term.factors) {
      size *= largest_row_sum(factor.matrix);
      has_trace &= factor.matrix.rows != factor.matrix.columns || trace(factor.matrix) != 0.0;
    }
    term.factors.empty() ? range.constant += term.weight.real() : range.radius += size;
    range.is_lopsided |= has_trace;
  }
  return range;
}

std::optional<std::vector<BigFloat>> big_means(Engine& engine, const Qbn& net, const Question& question,
                                               const Request& request, const Widening& widening) {
  return BigMeans(engine, net, question, request)(widening);
}

std::vector<Weight> precise_means(Subject& subject, const Question& question, const Request& request,
                                  std::vector<Approximation> rough) {
  // Terms that a symmetry makes cancel may be parted by a few errors.
  const bool is_noisy = has_weak_noise(subject.qbn());
  for (std::size_t at = 0; at < rough.size(); ++at) {
    const Observable& observable = request.observables[at % request.observables.size()];
    rough[at].may_be_rare = range_of(observable).is_lopsided || (is_noisy && observable.terms.size() > 1);
  }
  return refine(
      subject, [&](bool) { return rough; },
      [&](unsigned variant, double seconds) {
        auto sums = big_means(subject.engine, subject.qbn(), question, request, {variant, seconds});
        if (sums) sums->resize(rough.size());
        return sums;
      });
}

}  // namespace qpn
