#include "read/qasm/integers.hpp"

#include <algorithm>

namespace qpn::formats::qasm {
namespace {

Signal digit(const Bits& number, std::size_t position) {
  return number[std::min(position, number.size() - 1)];
}

}  // namespace

Bits Integers::of(std::int64_t number) {
  Bits bits;
  for (; number != 0 && number != -1; number >>= 1) bits.push_back(Signal::constant((number & 1) != 0));
  bits.push_back(Signal::constant(number < 0));
  return bits;
}

Bits Integers::trimmed(Bits number) {
  while (number.size() > 1 && number.back() == number[number.size() - 2]) number.pop_back();
  return number;
}

Bits Integers::resized(Bits number, std::size_t width) {
  const auto sign = number.back();
  number.resize(width, sign);
  return number;
}

Bits Integers::complement(Bits number) {
  for (auto& bit : number) bit = !bit;
  return number;
}

std::optional<std::int64_t> Integers::small(const Bits& number) {
  std::uint64_t value = number.back().negated ? ~std::uint64_t{0} : 0;
  for (auto i = number.size(); i-- > 0;) {
    if (!number[i].is_constant() || (i >= 63 && number[i] != number.back())) return std::nullopt;
    value = 2 * value + (number[i].negated ? 1 : 0);
  }
  return static_cast<std::int64_t>(value);
}

Bits Integers::add(const Bits& a, const Bits& b, Signal carry) {
  Bits sum(std::max(a.size(), b.size()) + 1);
  recorder_.spend(sum.size());
  for (std::size_t i = 0; i < sum.size(); ++i) {
    const auto odd = recorder_.differ(digit(a, i), digit(b, i));
    sum[i] = recorder_.differ(odd, carry);
    if (i + 1 < sum.size())
      carry = recorder_.either(recorder_.both(digit(a, i), digit(b, i)), recorder_.both(odd, carry));
  }
  return trimmed(std::move(sum));
}

Bits Integers::multiply(const Bits& a, const Bits& b) {
  Bits product{never};
  for (std::size_t i = 0; i < b.size(); ++i) {
    if (b[i] == never) continue;
    Bits row(i, never);
    for (const auto bit : a) row.push_back(recorder_.both(bit, b[i]));
    product = i + 1 < b.size() ? add(product, row) : subtract(product, row);
  }
  return product;
}

Bits Integers::negated_if(Signal condition, const Bits& number) {
  return condition == never ? number : add(bitwise('^', number, {condition}), {never}, condition);
}

std::pair<Bits, Bits> Integers::divide(const Bits& a, const Bits& b) {
  const auto dividend = negated_if(a.back(), a);
  const auto divisor = negated_if(b.back(), b);
  Bits quotient(dividend.size() + 1, never);
  Bits rest{never};
  for (auto i = dividend.size(); i-- > 0;) {
    rest.insert(rest.begin(), dividend[i]);
    const auto reduced = subtract(rest, divisor);
    quotient[i] = !reduced.back();
    rest = resized(choose(quotient[i], reduced, rest), divisor.size());
    rest.back() = never;
    rest = trimmed(std::move(rest));
  }
  return {negated_if(recorder_.differ(a.back(), b.back()), trimmed(quotient)), negated_if(a.back(), rest)};
}

Bits Integers::bitwise(char operation, const Bits& a, const Bits& b) {
  const auto combine = operation == '&'   ? &Recorder::both
                       : operation == '|' ? &Recorder::either
                                          : &Recorder::differ;
  Bits result(std::max(a.size(), b.size()));
  recorder_.spend(result.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = (recorder_.*combine)(digit(a, i), digit(b, i));
  return trimmed(std::move(result));
}

Bits Integers::choose(Signal condition, const Bits& when_true, const Bits& when_false) {
  Bits result(std::max(when_true.size(), when_false.size()));
  recorder_.spend(result.size());
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i] = recorder_.choose(condition, digit(when_true, i), digit(when_false, i));
  return trimmed(std::move(result));
}

Signal Integers::equal(const Bits& a, const Bits& b) {
  const auto width = std::max(a.size(), b.size());
  recorder_.spend(width);
  // A constant mismatch settles it, with no logic for the bits before it.
  for (std::size_t i = 0; i < width; ++i)
    if (digit(a, i) == !digit(b, i)) return never;
  auto all = always;
  for (std::size_t i = 0; i < width; ++i)
    all = recorder_.both(all, !recorder_.differ(digit(a, i), digit(b, i)));
  return all;
}

Signal Integers::less(const Bits& a, const Bits& b) {
  const auto width = std::max(a.size(), b.size());
  recorder_.spend(width);
  auto so_far = never;
  for (std::size_t i = 0; i < width; ++i) {
    // The sign counts the other way.
    const auto x = digit(i + 1 < width ? a : b, i);
    const auto y = digit(i + 1 < width ? b : a, i);
    so_far = recorder_.either(recorder_.both(!x, y), recorder_.both(recorder_.either(!x, y), so_far));
  }
  return so_far;
}

}  // namespace qpn::formats::qasm
