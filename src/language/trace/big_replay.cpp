#include "language/trace/big_replay.hpp"

#include <algorithm>
#include <numbers>

#include "base/big_functions.hpp"
#include "base/interrupt.hpp"
#include "language/value/tails.hpp"

namespace qpn::tracing {
namespace {

using BigResult = std::optional<BigComplex>;

BigResult big_quotient(const BigComplex& a, const BigComplex& b) {
  return b.is_zero() ? BigResult() : a * big::inverse(b);
}

BigResult big_logarithm(const BigComplex& z, double base) {
  return z.is_zero() ? BigResult() : big_quotient(big::log(z), big::log(base));
}

BigResult big_elementary(Elementary function, const BigComplex& z, Complex in_doubles) {
  using enum Elementary;
  const auto sine = [&] { return BigComplex() - big::rotated(big::sinh(big::rotated(z))); };
  const auto cosine = [&] { return big::cosh(big::rotated(z)); };
  const auto other_side = [&] { return big::abs(big::sqrt((1 - z) * (1 + z))); };
  const bool is_real = z.imag().is_zero() && in_doubles.imag() == 0;
  switch (function) {
    case sqrt: return big::sqrt(z);
    case exp: return big::exp(z);
    case log: return z.is_zero() ? BigResult() : big::log(z);
    case log2: return big_logarithm(z, 2);
    case log10: return big_logarithm(z, 10);
    case sin: return sine();
    case cos: return cosine();
    case tan: return big_quotient(sine(), cosine());
    case asin: return is_real ? BigResult(big::arg({other_side(), z.real()})) : std::nullopt;
    case acos: return is_real ? BigResult(big::arg({z.real(), other_side()})) : std::nullopt;
    case atan: return is_real ? BigResult(big::arg({1, z.real()})) : std::nullopt;
    case sinh: return big::sinh(z);
    case cosh: return big::cosh(z);
    case tanh: break;
  }
  return big_quotient(big::sinh(z), big::cosh(z));
}

/// The operands and the result of an instruction as doubles have them.
struct InDoubles {
  Complex a, b, result;
};

BigComplex big_modulo(const BigComplex& a, const BigComplex& b, const InDoubles& plain) {
  const double whole = std::round((plain.a - plain.result).real() / plain.b.real());
  BigComplex rest = big::settled_sum(a, -whole * b);
  // Doubles hold only the leading digits of a large quotient.
  for (int step = 0; step < 5 && std::abs(plain.a) > 0x1p53; ++step)
    rest = big::settled_sum(rest, -std::floor(big::nearest(rest.real() / b.real()) + 0x1p-48) * b);
  return rest;
}

BigResult compute_big(Scalar scalar, const BigComplex& a, const BigComplex& b, const InDoubles& plain) {
  switch (scalar.op) {
    case Op::add: return big::settled_sum(a, b);
    case Op::subtract: return big::settled_sum(a, BigComplex() - b);
    case Op::multiply: return a * b;
    case Op::divide: return big_quotient(a, b);
    case Op::modulo: return big_modulo(a, b, plain);
    case Op::power: return big::pow(a, b);
    case Op::shift: return shifted(a, static_cast<std::int64_t>(plain.b.real()));
    case Op::minimum: return std::min(a.real(), b.real());
    case Op::maximum: return std::max(a.real(), b.real());
    case Op::conjugate: return conj(a);
    case Op::real: return a.real();
    case Op::imaginary: return a.imag();
    case Op::absolute: return big::abs(a);
    case Op::phase: return big::arg(a);
    case Op::entropy_term:
      return a.real() > 0 ? -a.real() * a.real().logarithm() / BigFloat(2).logarithm() : BigFloat();
    case Op::elementary: return big_elementary(scalar.function, a, plain.result);
    default: return plain.result.real();
  }
}

/// The operand at whose zero an operation has no limit.
const BigComplex* divisor_of(Scalar scalar, const BigComplex& a, const BigComplex& b) {
  if (scalar.op == Op::divide) return &b;
  const bool is_logarithm = scalar.op == Op::elementary && Elementary::log <= scalar.function &&
                            scalar.function <= Elementary::log10;
  return is_logarithm || (scalar.op == Op::power && b.real() < 0) ? &a : nullptr;
}

/// What a sum or an eigensolver has dropped is otherwise the same few bits in each variant. The results of
/// one step share the rounding of the largest.
void vary_last_bits(std::span<BigComplex> values, Register first, std::size_t count, unsigned variant) {
  if (variant == 0) return;
  const int last_bits = count == 1 ? -250 : -220;
  BigFloat largest;
  for (const BigComplex& value : values.subspan(first, count)) largest = std::max(largest, magnitude(value));
  for (std::size_t at = first; at < first + count; ++at)
    if (!values[at].real().is_zero())
      values[at] += largest * BigFloat(scatter(static_cast<double>(at), variant), last_bits);
}

}  // namespace

BigFloat BigPass::widen(double x) const {
  return is_right_angle(x) || is_exact_integer(x) ? as_written(x, variant) : varied(x, variant);
}

std::vector<BigComplex> BigPass::gather(std::span<const Complex> numbers, std::span<const Register> sources,
                                        std::span<const BigComplex> values) const {
  std::vector<BigComplex> result;
  result.reserve(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i)
    result.push_back(sources[i] == fixed ? constant(numbers[i]) : values[sources[i]]);
  return result;
}

Value held(const Recording& recording, const Value& constant) {
  if (constant.holds_traced() || !(constant.is_number() || constant.is_vector() || constant.is_matrix()))
    return constant;
  auto terms = recording.terms(constant);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Complex number = terms[i].value;
    if (const auto [main, rest] = tails::apart(constant.is_vector() ? constant.at(i) : constant); rest != 0)
      terms[i] = recording->record(Op::add, recording->hold(main), recording->hold(rest));
    else if (constant.is_number() || !is_exact_integer(number.real()) || !is_exact_integer(number.imag()))
      terms[i] = recording->hold(number);
  }
  return recording.like(constant, terms);
}

std::optional<std::vector<BigComplex>> replay_big(const Tape& tape, std::span<const BigFloat> point,
                                                  BigPass pass) {
  // A register takes 96 bytes.
  constexpr std::size_t most_registers = std::size_t{1} << 22U;
  const auto& plain = tape.values_;
  if (plain.size() > most_registers) {
    pass.refuse();
    return std::nullopt;
  }
  std::vector<BigComplex> values(plain.size());
  std::vector<bool> is_result(plain.size());
  for (const auto& at : tape.code_) std::fill_n(is_result.begin() + at.result, tape.result_count(at), true);
  for (std::size_t at = 1 + point.size(); at < plain.size(); ++at)
    if (!is_result[at]) values[at] = pass.constant(plain[at]);
  for (const Register at : tape.held_)
    values[at] = {as_written(plain[at].real(), pass.variant), as_written(plain[at].imag(), pass.variant)};
  std::ranges::copy(point, values.begin() + 1);
  const auto questions = std::ranges::count_if(tape.code_, [&](const Tape::Instruction& at) {
    return at.is_live && at.scalar.op == Op::block && tape.blocks_[at.a]->role == Block::Role::asks_engine;
  });
  pass.seconds /= static_cast<double>(std::max<std::ptrdiff_t>(questions, 1));
  for (const auto& at : tape.code_) {
    if (!at.is_live) continue;
    check_interrupt();
    if (at.scalar.op == Op::block) {
      Block& block = *tape.blocks_[at.a];
      if (!block.forward_big(values, std::span(values).subspan(at.result, block.output_count), pass))
        return std::nullopt;
      if (block.role == Block::Role::computes)
        vary_last_bits(values, at.result, block.output_count, pass.variant);
      continue;
    }
    const BigComplex &a = values[at.a], &b = values[at.b];
    if (const auto* divisor = divisor_of(at.scalar, a, b); divisor != nullptr && pass.divisors != nullptr)
      pass.divisors->push_back(*divisor);
    const auto result = compute_big(at.scalar, a, b, {plain[at.a], plain[at.b], plain[at.result]});
    if (!result) return std::nullopt;
    const bool is_rounded = at.scalar.op == Op::elementary || at.scalar.op == Op::divide;
    const unsigned variant = is_rounded ? pass.variant : 0;
    values[at.result] = {varied(result->real(), variant), varied(result->imag(), variant)};
    if (at.scalar.op == Op::add || at.scalar.op == Op::subtract || at.scalar.op == Op::entropy_term)
      vary_last_bits(values, at.result, 1, pass.variant);
    constexpr double near_a_pole = 1e6;
    if (at.scalar.op == Op::elementary && at.scalar.function == Elementary::tan && pass.divisors != nullptr &&
        std::abs(plain[at.result]) > near_a_pole)
      pass.divisors->push_back(*result);
  }
  std::vector<BigComplex> outputs;
  for (const Term& output : tape.outputs())
    outputs.push_back(output.source == fixed ? pass.constant(output.value) : values[output.source]);
  return outputs;
}

}  // namespace qpn::tracing
