#include "query/digits/components.hpp"

#include "language/value/operators.hpp"

namespace qpn {
namespace {

void append_components(const Value& value, std::vector<double>& components) {
  const auto append = [&](Complex z) { components.insert(components.end(), {z.real(), z.imag()}); };
  if (value.number() != nullptr) {
    append(*value.number());
  } else if (value.matrix() != nullptr) {
    for (const Complex entry : value.matrix()->entries) append(entry);
  } else if (value.is_list()) {
    for (std::size_t i = 0; i < value.size(); ++i) append_components(value.at(i), components);
  }
}

Value refilled(const Value& value, const double*& next) {
  const auto take = [&] {
    next += 2;
    return Complex(next[-2], next[-1]);
  };
  if (value.number() != nullptr) return take();
  if (value.matrix() != nullptr) {
    Matrix matrix = *value.matrix();
    for (Complex& entry : matrix.entries) entry = take();
    return matrix;
  }
  return value.is_list() ? map_items(value, [&](const Value& item) { return refilled(item, next); }) : value;
}

}  // namespace

std::vector<double> components_of(const Value& value) {
  std::vector<double> components;
  append_components(value, components);
  return components;
}

Value with_components(const Value& value, std::span<const double> components) {
  const double* next = components.data();
  return refilled(value, next);
}

}  // namespace qpn
