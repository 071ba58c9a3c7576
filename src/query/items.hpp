#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/scaled.hpp"
#include "language/value/value.hpp"

namespace qpn {

/// The values of a result. Numbers, and lists or matrices of one shape, lie in one buffer, item after item.
/// Only what no array can hold, such as labels or ragged lists, is kept as separate values.
class Items {
 public:
  Items() = default;
  /// An item for each real number.
  explicit Items(std::vector<double> numbers)
      : count_(numbers.size()), present_(count_), numbers_(std::move(numbers)) {}

  /// Says how many items there will be, so that the buffer is allocated once.
  void expect(std::size_t count) { expected_ = count; }
  void add(double number);
  /// The buffer gets the nearest double, and `tiny` has the number if that is not a normal one.
  void add(Scaled<double> number);
  void add(const Value& value);
  /// An item that has no value, such as one whose conditions are impossible. Its numbers are NaN.
  void add_missing();

  [[nodiscard]] std::size_t size() const { return count_; }
  /// A missing item is 0.
  [[nodiscard]] Value at(std::size_t item) const;
  [[nodiscard]] bool is_missing(std::size_t item) const { return item < missing_.size() && missing_[item]; }
  [[nodiscard]] bool has_missing() const { return present_ < count_; }
  /// The number that an item is, if it is too small for a double.
  [[nodiscard]] std::optional<Scaled<double>> tiny(std::size_t item) const;
  [[nodiscard]] bool has_tiny() const { return !tiny_.empty(); }

  /// Whether the buffer holds the items. If not, the members below are empty.
  [[nodiscard]] bool is_array() const { return others_.empty(); }
  /// Of each item: no axis for a number, one for a list, and so on.
  [[nodiscard]] std::span<const std::size_t> shape() const { return shape_; }
  /// Whether each number takes two places in the buffer, as a `std::complex` does.
  [[nodiscard]] bool is_complex() const { return is_complex_; }
  [[nodiscard]] std::span<const double> numbers() const { return numbers_; }

 private:
  /// Places in the buffer for each item.
  [[nodiscard]] std::size_t stride() const;
  void begin(std::vector<std::size_t> shape, bool has_kets);
  [[nodiscard]] bool fits(const Value& value, std::size_t depth) const;
  void append(const Value& value);
  void append(Complex number);
  [[nodiscard]] Value read(std::size_t depth, std::size_t& place) const;

  std::size_t count_ = 0;
  std::size_t present_ = 0;
  std::size_t expected_ = 0;
  std::vector<std::size_t> shape_;
  bool is_complex_ = false;
  /// Whether the innermost lists are kets.
  bool has_kets_ = false;
  std::vector<double> numbers_;
  /// Reaches as far as the last missing item.
  std::vector<bool> missing_;
  /// In order of their items.
  std::vector<std::pair<std::size_t, Scaled<double>>> tiny_;
  std::vector<Value> others_;
};

}  // namespace qpn
