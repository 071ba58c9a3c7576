#include "base/big_float.hpp"

#include <cmath>
#include <vector>

namespace qpn {
namespace {

/// Each of Newton's steps doubles the digits, starting from a double's 53 bits.
constexpr int newton_steps = 3;

/// By the series of 2 atanh((x - 1) / (x + 1)), which gains three bits a term from 1/2 to 2.
BigFloat logarithm_near_one(const BigFloat& x) {
  const BigFloat ratio = (x - 1) / (x + 1), square = ratio * ratio;
  static const std::vector<BigFloat> inverses = [] {
    constexpr int terms = 86;
    std::vector<BigFloat> all;
    all.reserve(terms);
    for (int k = terms; k-- > 0;) all.push_back(BigFloat(2 * k + 1).inverse());
    return all;
  }();
  BigFloat sum;
  for (const BigFloat& inverse : inverses) sum = sum * square + inverse;
  return shifted(sum * ratio, 1);
}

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

BigFloat BigFloat::logarithm() const {
  static const BigFloat of_two = logarithm_near_one(2);
  // Numbers on both sides of 1 stay as they are, so that their logarithms keep their digits.
  const std::int64_t power = exponent_ == 1 ? 0 : exponent_;
  return logarithm_near_one(shifted(*this, -power)) + of_two * static_cast<double>(power);
}

BigFloat BigFloat::inverse_root() const {
  const std::int64_t half = exponent_ / 2;
  BigFloat result(1 / std::sqrt(std::ldexp(mantissa(), static_cast<int>(exponent_ - 2 * half))), -half);
  for (int step = 0; step < newton_steps; ++step)
    result += shifted(result * (1 - *this * result * result), -1);
  return result;
}

}  // namespace qpn
