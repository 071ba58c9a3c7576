#include "query/items.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/weights.hpp"

namespace qpn {
namespace {

constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

}  // namespace

std::size_t Items::stride() const {
  std::size_t places = is_complex_ ? 2 : 1;
  for (const auto length : shape_) places *= length;
  return places;
}

void Items::begin(std::vector<std::size_t> shape, bool has_kets) {
  shape_ = std::move(shape);
  has_kets_ = has_kets;
  check_size(static_cast<double>(std::max(expected_, count_)) * static_cast<double>(stride()));
  numbers_.reserve(expected_ * stride());
  numbers_.assign(count_ * stride(), no_number);
}

void Items::add(double number) {
  if (present_ == 0 || !shape_.empty() || is_complex_ || !is_array()) return add(Value(number));
  numbers_.push_back(number);
  ++count_;
  ++present_;
}

void Items::add(Scaled<double> number) {
  const double nearest = scaled(number.mantissa, number.exponent);
  if (number.mantissa != 0 && std::abs(nearest) < std::numeric_limits<double>::min())
    tiny_.emplace_back(count_, number);
  add(nearest);
}

void Items::add(const Value& value) {
  if (present_ == 0) {
    std::vector<std::size_t> shape;
    bool has_kets = false;
    for (auto inner = value; inner.is_list() && shape.emplace_back(inner.size()) > 0; inner = inner.at(0))
      has_kets = inner.is_ket();
    begin(std::move(shape), has_kets);
  }
  if (is_array() && fits(value, 0)) {
    append(value);
  } else {
    if (is_array()) {
      std::vector<Value> earlier;
      earlier.reserve(count_ + 1);
      for (std::size_t item = 0; item < count_; ++item) earlier.push_back(at(item));
      others_ = std::move(earlier);
      numbers_ = {};
      shape_.clear();
    }
    others_.push_back(value);
  }
  ++count_;
  ++present_;
}

void Items::add_missing() {
  missing_.resize(count_++);
  missing_.push_back(true);
  is_array() ? numbers_.resize(count_ * stride(), no_number) : others_.resize(count_);
}

bool Items::fits(const Value& value, std::size_t depth) const {
  if (depth == shape_.size()) return value.number() != nullptr;
  if (!value.is_list() || value.size() != shape_[depth]) return false;
  if (value.is_vector()) return depth + 1 == shape_.size() && value.is_ket() == has_kets_;
  if (const auto* matrix = value.matrix())
    return depth + 2 == shape_.size() && matrix->columns == shape_.back() && !has_kets_;
  for (std::size_t i = 0; i < value.size(); ++i)
    if (!fits(value.at(i), depth + 1)) return false;
  return true;
}

void Items::append(Complex number) {
  if (number.imag() != 0 && !is_complex_) {
    is_complex_ = true;
    std::vector<double> pairs;
    pairs.reserve(std::max(expected_, count_ + 1) * stride());
    for (const double real : numbers_) pairs.insert(pairs.end(), {real, 0});
    numbers_ = std::move(pairs);
  }
  numbers_.push_back(number.real());
  if (is_complex_) numbers_.push_back(number.imag());
}

void Items::append(const Value& value) {
  if (const auto* number = value.number()) return append(*number);
  if (const auto* matrix = value.matrix()) {
    for (const auto entry : matrix->entries) append(entry);
    return;
  }
  for (std::size_t i = 0; i < value.size(); ++i) append(value.at(i));
}

Value Items::read(std::size_t depth, std::size_t& place) const {
  const auto next = [&] {
    const double real = numbers_[place++];
    return Complex(real, is_complex_ ? numbers_[place++] : 0);
  };
  if (depth == shape_.size()) return next();
  if (depth + 1 == shape_.size()) {
    std::vector<Complex> entries(shape_[depth]);
    std::ranges::generate(entries, next);
    return Value::numbers(std::move(entries), has_kets_);
  }
  if (depth + 2 == shape_.size() && !has_kets_ && shape_.back() > 0) {
    Matrix matrix(shape_[depth], shape_.back());
    std::ranges::generate(matrix.entries, next);
    return matrix;
  }
  ListBuilder list;
  for (std::size_t i = 0; i < shape_[depth]; ++i) list.add(read(depth + 1, place));
  return std::move(list).finish();
}

Value Items::at(std::size_t item) const {
  if (is_missing(item)) return {};
  if (!is_array()) return others_[item];
  auto place = item * stride();
  return read(0, place);
}

std::optional<Scaled<double>> Items::tiny(std::size_t item) const {
  const auto found = std::ranges::lower_bound(tiny_, item, {}, [](const auto& each) { return each.first; });
  if (found == tiny_.end() || found->first != item) return std::nullopt;
  return found->second;
}

}  // namespace qpn
