#include "engine/readout.hpp"

#include <fmt/format.h>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "engine/coordinates.hpp"
#include "engine/networks.hpp"

namespace qpn::engine {
namespace {

/// Spreads the total and the sums at the positions of `asked.indices` out to all the values of the readings.
template <class R>
Contraction<R> spread_marginals(const Contraction<R>& sums, std::span<const Reading> readings,
                                const Asked& asked, const tensor::Shape& shape, std::size_t size) {
  std::vector<std::size_t> starts{1};
  for (const Index index : asked.indices) starts.push_back(starts.back() + shape.dimension(index));
  Contraction<R> result{std::vector<R>(size), std::vector<std::int64_t>(size, sums[0].exponent)};
  result.mantissas[0] = sums.mantissas[0];
  std::size_t start = 1;
  for (std::size_t at = 0; at < readings.size(); start += readings[at++].dimension) {
    for (std::size_t position = 0; position < readings[at].values.size(); ++position) {
      const auto sum = sums[asked.slots[at] == tensor::no_index ? 0 : starts[asked.slots[at]] + position];
      result.mantissas[start + readings[at].values[position]] = sum.mantissa;
      result.exponents[start + readings[at].values[position]] = sum.exponent;
    }
  }
  return result;
}

}  // namespace

void check_answer_size(double numbers) {
  if (numbers > limits::table)
    throw Error(Code::limit,
                fmt::format("this answer would have {:.3g} numbers, and the limit is 2^26", numbers))
        .hint("ask about fewer names, or fix the values of some");
}

Readout::Readout(const Model& model, Kind kind) : model_(model), kind_(kind) {
  if (kind == Kind::marginals) {
    for (const Wire wire : model.asked) size_ += model.wires[wire].size;
    return;
  }
  double size = 1;
  for (const Wire wire : model.open())
    size *= std::pow(model.wires[wire].size, model.wires[wire].quantum ? 2 : 1);
  check_answer_size(size);
  size_ = static_cast<std::size_t>(size);
  if (kind == Kind::table) return;
  const Shape shape = quantum_shape(model);
  side_ = shape.dimension_in() * shape.dimension_out();
  size_ *= 2;
}

template <class R>
Contraction<R> Readout::as_matrices(Contraction<R> coordinates) const {
  const Coordinates basis(quantum_shape(model_));
  const std::vector<std::int64_t> exponents = align_runs(coordinates, basis.size());
  Contraction<R> result{{}, {exponents.front()}};
  result.mantissas.reserve(size_);
  std::vector<ComplexOf<R>> choi(basis.size());
  for (std::size_t start = 0; start < coordinates.mantissas.size(); start += basis.size()) {
    basis.to_choi(&coordinates.mantissas[start], choi.data());
    for (const auto& entry : choi) {
      result.mantissas.push_back(entry.real());
      result.mantissas.push_back(entry.imag());
    }
  }
  if (coordinates.exponents.size() > 1) {
    result.exponents.clear();
    for (const std::int64_t exponent : exponents)
      result.exponents.insert(result.exponents.end(), 2 * basis.size(), exponent);
  }
  return result;
}

template <class R>
Readout::Numbers<R> Readout::read(const SimplifiedNetwork<R>& simplified,
                                  tensor::Contractor& contractor) const {
  if (simplified.zero) return {{std::vector<R>(size_), {0}}};
  const std::vector<Reading> readings = simplified.readings(model_.open());
  const tensor::Shape& shape = simplified.network.shape();
  const Asked asked(readings, shape);
  const Contraction<R> sums = kind_ == Kind::marginals
                                  ? contractor.marginals(simplified.network, asked.indices)
                                  : contractor.contract(simplified.network, asked.indices);
  Numbers<R> numbers{kind_ == Kind::marginals ? spread_marginals(sums, readings, asked, shape, size_)
                                              : spread(sums, std::span(readings), shape),
                     std::ranges::find(sums.mantissas, R{}) != sums.mantissas.end()};
  for (std::int64_t& exponent : numbers.values.exponents) exponent += simplified.exponent;
  if (kind_ == Kind::matrices) numbers.values = as_matrices(std::move(numbers.values));
  return numbers;
}

template Readout::Numbers<double> Readout::read(const SimplifiedNetwork<double>&, tensor::Contractor&) const;
template Readout::Numbers<BigFloat> Readout::read(const SimplifiedNetwork<BigFloat>&,
                                                  tensor::Contractor&) const;

}  // namespace qpn::engine
