#include "base/big_float.hpp"

#include <cmath>

namespace qpn {
namespace {

/// Each of Newton's steps doubles the digits, starting from a double's 53 bits.
constexpr int newton_steps = 3;

}  // namespace

BigFloat::BigFloat(double value, std::int64_t exponent) {
  if (value == 0) return;
  int own = 0;
  high_ = Half{static_cast<std::uint64_t>(std::frexp(std::abs(value), &own) * 0x1p64)} << word_bits;
  exponent_ = exponent + own;
  negative_ = value < 0;
}

double BigFloat::mantissa() const {
  const double size = static_cast<double>(static_cast<std::uint64_t>(high_ >> word_bits)) * 0x1p-64;
  return negative_ ? -size : size;
}

BigFloat BigFloat::rounded() const {
  if (is_zero()) return {};
  constexpr Half last_kept = Half{1} << (2 * half_bits - kept_bits);
  BigFloat result = *this;
  if (result.add_bits(0, last_kept / 2)) return {negative_ ? -1.0 : 1.0, exponent_};
  result.low_ &= ~(last_kept - 1);
  return result;
}

BigFloat BigFloat::inverse() const {
  BigFloat result(1 / mantissa(), -exponent_);
  for (int step = 0; step < newton_steps; ++step) result += result * (1 - *this * result);
  return result;
}

BigFloat BigFloat::inverse_root() const {
  const std::int64_t half = exponent_ / 2;
  BigFloat result(1 / std::sqrt(std::ldexp(mantissa(), static_cast<int>(exponent_ - 2 * half))), -half);
  for (int step = 0; step < newton_steps; ++step)
    result += shifted(result * (1 - *this * result * result), -1);
  return result;
}

}  // namespace qpn
