#pragma once

#include <utility>

namespace qpn {

/// Gives a variable another value until the end of the block.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value)
      : variable_(variable), earlier_(std::exchange(variable, std::move(value))) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = std::move(earlier_); }

 private:
  T& variable_;
  T earlier_;
};

}  // namespace qpn
