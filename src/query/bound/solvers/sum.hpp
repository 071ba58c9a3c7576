#pragma once

#include <cmath>

namespace qpn::bound {

/// A sum of doubles that knows how far rounding has moved it. Each step's error is found exactly (Knuth's
/// TwoSum, and a fused multiply-add), so a sum that was never rounded stays exact.
class Sum {
 public:
  void add(double term) {
    const double total = total_ + term, kept = total - total_;
    lost_ += std::abs((total_ - (total - kept)) + (term - kept));
    total_ = total;
  }
  void add(double factor, double term) {
    const double product = factor * term;
    lost_ += std::abs(std::fma(factor, term, -product));
    add(product);
  }
  void add(double factor, const Sum& term) {
    add(factor, term.total_);
    lost_ += std::abs(factor) * term.lost_;
  }
  /// Allows for an error from elsewhere.
  void widen(double error) { lost_ += error; }

  [[nodiscard]] double value() const { return total_; }
  /// The factor covers the rounding of the errors themselves, for up to 2^40 steps.
  [[nodiscard]] double error() const { return lost_ * 1.001; }
  /// A number that the exact sum does not exceed.
  [[nodiscard]] double upper() const {
    return lost_ == 0 ? total_ : std::nextafter(total_ + error(), HUGE_VAL);
  }
  /// The same for its absolute value.
  [[nodiscard]] double largest_size() const {
    return lost_ == 0 ? std::abs(total_) : std::nextafter(std::abs(total_) + error(), HUGE_VAL);
  }

 private:
  double total_ = 0;
  double lost_ = 0;
};

}  // namespace qpn::bound
