#include "engine/coordinates.hpp"

namespace qpn::engine {
namespace {

template <class C>
C times_i(const C& z) {
  return {-z.imag(), z.real()};
}

}  // namespace

Coordinates::Coordinates(const Shape& shape)
    : dimensions_(shape.quantum_in),
      inputs_(dimensions_.size()),
      rows_(shape.dimension_in() * shape.dimension_out()),
      columns_(rows_.size()) {
  dimensions_.insert(dimensions_.end(), shape.quantum_out.begin(), shape.quantum_out.end());
  for (std::size_t basis = 0; basis < dimension(); ++basis) {
    std::size_t rest = basis, stride = 1;
    for (auto d = dimensions_.rbegin(); d != dimensions_.rend(); ++d) {
      rows_[basis] += rest % *d * *d * stride;
      columns_[basis] += rest % *d * stride;
      rest /= *d;
      stride *= std::size_t{*d} * *d;
    }
  }
}

/// For each wire in turn, calls `mix` on each two entries that are (i, j) and (j, i) on it, with i < j,
/// and sets to zero what cancels.
template <class C, class Mix>
void Coordinates::mix_mirrored_entries(C* matrix, Mix mix) const {
  const std::size_t n = dimension();
  std::size_t stride = n;
  for (std::size_t wire = 0; wire < dimensions_.size(); ++wire) {
    const std::size_t d = dimensions_[wire];
    stride /= d;
    for (std::size_t row = 0; row < n; ++row) {
      const std::size_t i = row / stride % d;
      for (std::size_t j = i + 1; j < d; ++j) {
        C* const upper = matrix + row * n + j * stride;
        C* const lower = matrix + (row + (j - i) * stride) * n + i * stride;
        for (std::size_t block = 0; block < n; block += d * stride) {
          for (std::size_t at = block; at < block + stride; ++at) {
            C &u = upper[at], &v = lower[at];
            if (u == C{} && v == C{}) continue;
            mix(u, v, wire < inputs_);
            const auto terms = std::max(magnitude(u), magnitude(v));
            u = flush(u, terms);
            v = flush(v, terms);
          }
        }
      }
    }
  }
}

template <class R>
void Coordinates::to_real(ComplexOf<R>* choi, R* real) const {
  // An input applies the map to a basis operator; an output takes that operator's coefficient.
  mix_mirrored_entries(choi, [](auto& u, auto& v, bool input) {
    const auto sum = u + v, turned = times_i(u - v);
    u = input ? sum : 0.5 * sum;
    v = input ? turned : -0.5 * turned;
  });
  for (const std::size_t row : rows_)
    for (const std::size_t column : columns_) real[row + column] = (choi++)->real();
}

template <class R>
void Coordinates::to_choi(const R* real, ComplexOf<R>* choi) const {
  ComplexOf<R>* next = choi;
  for (const std::size_t row : rows_)
    for (const std::size_t column : columns_) *next++ = real[row + column];
  mix_mirrored_entries(choi, [](auto& u, auto& v, bool input) {
    const auto plus = u + times_i(v), minus = u - times_i(v);
    u = input ? 0.5 * minus : plus;
    v = input ? 0.5 * plus : minus;
  });
}

Matrix Coordinates::to_choi(const double* real) const {
  Matrix choi(dimension(), dimension());
  to_choi(real, choi.entries.data());
  return choi;
}

template void Coordinates::to_real(Complex*, double*) const;
template void Coordinates::to_real(BigComplex*, BigFloat*) const;
template void Coordinates::to_choi(const double*, Complex*) const;
template void Coordinates::to_choi(const BigFloat*, BigComplex*) const;

}  // namespace qpn::engine
