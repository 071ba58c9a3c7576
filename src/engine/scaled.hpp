#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "tensor/contractor.hpp"
#include "tensor/kernel/scalar.hpp"

namespace qpn::engine {

using tensor::Complex;
using tensor::Contraction;
using tensor::magnitude;
using tensor::shifted;

/// The complex numbers whose parts are `R`.
template <class R>
using ComplexOf = std::conditional_t<tensor::is_big<R>, BigComplex, Complex>;

/// The same number, with a mantissa that is zero or whose size is at least 1/2 and under 1.
template <class T>
Scaled<T> normalized(Scaled<T> number) {
  std::int64_t exponent = 0;
  if constexpr (tensor::is_big<T>) {
    exponent = magnitude(number.mantissa).exponent();
  } else {
    int own = 0;
    std::frexp(magnitude(number.mantissa), &own);
    exponent = own;
  }
  return {shifted(number.mantissa, -exponent), number.exponent + exponent};
}

/// Gives each run of `length` entries one exponent, that of its largest entry, and returns those.
template <class T>
std::vector<std::int64_t> align_runs(Contraction<T>& values, std::size_t length) {
  std::vector<std::int64_t> exponents(values.mantissas.size() / length, values.exponents.front());
  if (values.exponents.size() == 1) return exponents;
  for (std::size_t run = 0; run < exponents.size(); ++run) {
    constexpr std::int64_t none = std::numeric_limits<std::int64_t>::min();
    std::int64_t top = none;
    for (std::size_t at = run * length; at < (run + 1) * length; ++at)
      if (values.mantissas[at] != T{}) top = std::max(top, normalized(values[at]).exponent);
    exponents[run] = top == none ? 0 : top;
    for (std::size_t at = run * length; at < (run + 1) * length; ++at) {
      values.mantissas[at] = shifted(values.mantissas[at], values.exponents[at] - exponents[run]);
      values.exponents[at] = exponents[run];
    }
  }
  return exponents;
}

}  // namespace qpn::engine
