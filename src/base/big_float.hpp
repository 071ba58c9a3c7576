#pragma once

#include <bit>
#include <complex>
#include <cstdint>

namespace qpn {

/// A binary floating-point number with 256 bits of mantissa and an exponent that has no end in practice.
/// Results are truncated, and are right to a few units of the last bit. Tensors hold these by the million, so
/// it is trivially copyable and never allocates, and a product with zero costs one test.
class BigFloat {
 public:
  BigFloat() = default;
  /// `value * 2^exponent`, for a finite value.
  BigFloat(double value, std::int64_t exponent = 0);

  /// The number is `mantissa() * 2^exponent()`, to a double's digits, with a mantissa of size 1/2 to 1, or 0.
  [[nodiscard]] double mantissa() const;
  [[nodiscard]] std::int64_t exponent() const { return exponent_; }
  [[nodiscard]] bool is_zero() const { return high_ == 0; }
  /// To `kept_bits`, which makes (1/√2)² exactly 1/2.
  [[nodiscard]] BigFloat rounded() const;
  static constexpr int kept_bits = 224;

  friend bool operator==(const BigFloat&, const BigFloat&) = default;
  friend bool operator<(const BigFloat& a, const BigFloat& b) { return (a - b).negative_; }
  friend bool operator>(const BigFloat& a, const BigFloat& b) { return b < a; }

  friend BigFloat operator-(BigFloat a) {
    a.negative_ = !a.negative_ && !a.is_zero();
    return a;
  }
  friend BigFloat magnitude(BigFloat a) {
    a.negative_ = false;
    return a;
  }
  /// `a * 2^by`.
  friend BigFloat shifted(BigFloat a, std::int64_t by) {
    a.exponent_ += a.is_zero() ? 0 : by;
    return a;
  }

  friend BigFloat operator*(const BigFloat& a, const BigFloat& b) {
    if (a.is_zero() || b.is_zero()) return {};
    BigFloat result = product(a.high_, b.high_);
    if (b.low_ != 0) result.add_bits(0, product(a.high_, b.low_).high_);
    if (a.low_ != 0) result.add_bits(0, product(a.low_, b.high_).high_);
    result.exponent_ = a.exponent_ + b.exponent_;
    result.negative_ = a.negative_ != b.negative_;
    if (result.high_ >> (half_bits - 1) == 0) result.shift_up(1);
    return result;
  }

  friend BigFloat operator+(const BigFloat& a, const BigFloat& b) {
    if (b.is_zero()) return a;
    if (a.is_zero()) return b;
    const bool b_is_larger = a.exponent_ != b.exponent_ ? a.exponent_ < b.exponent_
                             : a.high_ != b.high_       ? a.high_ < b.high_
                                                        : a.low_ < b.low_;
    BigFloat large = b_is_larger ? b : a, small = b_is_larger ? a : b;
    const std::int64_t gap = large.exponent_ - small.exponent_;
    if (gap >= 2 * half_bits) return large;
    small.shift_down(static_cast<unsigned>(gap));
    if (large.negative_ == small.negative_) {
      if (large.add_bits(small.high_, small.low_)) {
        large.shift_down(1);
        large.high_ |= Half{1} << (half_bits - 1);
      }
      return large;
    }
    large.high_ -= small.high_ + (large.low_ < small.low_ ? 1 : 0);
    large.low_ -= small.low_;
    if (large.high_ == 0 && large.low_ == 0) return {};
    large.shift_up(large.high_ != 0 ? leading_zeros(large.high_) : half_bits + leading_zeros(large.low_));
    return large;
  }

  friend BigFloat operator-(const BigFloat& a, const BigFloat& b) { return a + -b; }
  /// For `b` that is not zero.
  friend BigFloat operator/(const BigFloat& a, const BigFloat& b) { return a * b.inverse(); }
  BigFloat& operator+=(const BigFloat& other) { return *this = *this + other; }

  [[nodiscard]] BigFloat inverse() const;
  /// 1/√x, for a positive number.
  [[nodiscard]] BigFloat inverse_root() const;
  /// The natural logarithm of a positive number.
  [[nodiscard]] BigFloat logarithm() const;

 private:
  using Half = __uint128_t;
  static constexpr unsigned half_bits = 128, word_bits = 64;

  static unsigned leading_zeros(Half bits) {
    const auto top = static_cast<std::uint64_t>(bits >> word_bits);
    return top != 0 ? std::countl_zero(top) : word_bits + std::countl_zero(static_cast<std::uint64_t>(bits));
  }

  /// Only the bits are set.
  static BigFloat product(Half a, Half b) {
    const auto a0 = static_cast<std::uint64_t>(a), a1 = static_cast<std::uint64_t>(a >> word_bits);
    const auto b0 = static_cast<std::uint64_t>(b), b1 = static_cast<std::uint64_t>(b >> word_bits);
    const Half bottom = Half{a0} * b0, first = Half{a1} * b0 + (bottom >> word_bits);
    const Half second = Half{a0} * b1 + static_cast<std::uint64_t>(first);
    BigFloat result;
    result.high_ = Half{a1} * b1 + (first >> word_bits) + (second >> word_bits);
    result.low_ = second << word_bits | static_cast<std::uint64_t>(bottom);
    return result;
  }

  /// Returns the carry.
  bool add_bits(Half high, Half low) {
    const Half carry = __builtin_add_overflow(low_, low, &low_) ? 1 : 0;
    const bool first = __builtin_add_overflow(high_, high, &high_);
    return __builtin_add_overflow(high_, carry, &high_) || first;
  }

  /// These two move the bits by under 256 places, and the exponent to match.
  void shift_up(unsigned by) {
    if (by == 0) return;
    high_ = by >= half_bits ? low_ << (by - half_bits) : high_ << by | low_ >> (half_bits - by);
    low_ = by >= half_bits ? 0 : low_ << by;
    exponent_ -= by;
  }
  void shift_down(unsigned by) {
    if (by == 0) return;
    low_ = by >= half_bits ? high_ >> (by - half_bits) : low_ >> by | high_ << (half_bits - by);
    high_ = by >= half_bits ? 0 : high_ >> by;
    exponent_ += by;
  }

  /// The bits after the point. The first is set, unless every member is zero.
  Half high_ = 0, low_ = 0;
  std::int64_t exponent_ = 0;
  bool negative_ = false;
};

/// Zero, if `sum` is within the rounding to `kept_bits` of terms whose sizes total `terms`.
inline BigFloat flush(const BigFloat& sum, const BigFloat& terms) {
  constexpr int slack_bits = 6;
  const bool is_noise =
      !terms.is_zero() && sum.exponent() < terms.exponent() - BigFloat::kept_bits + slack_bits;
  return is_noise ? BigFloat() : sum;
}

/// The standard leaves `std::complex` of any other type unspecified.
class BigComplex {
 public:
  BigComplex() = default;
  BigComplex(double real) : real_(real) {}
  BigComplex(const BigFloat& real, const BigFloat& imag = {}) : real_(real), imag_(imag) {}

  [[nodiscard]] const BigFloat& real() const { return real_; }
  [[nodiscard]] const BigFloat& imag() const { return imag_; }
  [[nodiscard]] bool is_zero() const { return real_.is_zero() && imag_.is_zero(); }

  friend bool operator==(const BigComplex&, const BigComplex&) = default;
  friend BigComplex conj(const BigComplex& z) { return {z.real_, -z.imag_}; }
  /// The larger of the sizes of the two parts.
  friend BigFloat magnitude(const BigComplex& z) {
    return magnitude(magnitude(z.real_) < magnitude(z.imag_) ? z.imag_ : z.real_);
  }
  friend BigComplex shifted(const BigComplex& z, std::int64_t by) {
    return {shifted(z.real_, by), shifted(z.imag_, by)};
  }
  friend BigComplex flush(const BigComplex& sum, const BigFloat& terms) {
    return {flush(sum.real_, terms), flush(sum.imag_, terms)};
  }
  friend BigComplex operator+(const BigComplex& a, const BigComplex& b) {
    return {a.real_ + b.real_, a.imag_ + b.imag_};
  }
  friend BigComplex operator-(const BigComplex& a, const BigComplex& b) {
    return {a.real_ - b.real_, a.imag_ - b.imag_};
  }
  friend BigComplex operator*(const BigComplex& a, const BigComplex& b) {
    if (a.is_zero() || b.is_zero()) return {};
    return {a.real_ * b.real_ - a.imag_ * b.imag_, a.real_ * b.imag_ + a.imag_ * b.real_};
  }
  BigComplex& operator+=(const BigComplex& other) { return *this = *this + other; }

 private:
  BigFloat real_, imag_;
};

}  // namespace qpn
