#include "tensor/kernel/state.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "tensor/kernel/vectors.hpp"

namespace qpn::tensor {
namespace {

/// The loops of these kernels, over `count` doubles that are complex numbers.
template <int width>
struct Runs {
  using V = Vector<width>;

  static double overlap(const double* a, const double* b, std::size_t count) {
    V sums[4]{};
    std::size_t at = 0;
    for (; at + 4 * width <= count; at += 4 * width) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        V x, y;
        load(x, a + at + i * width);
        load(y, b + at + i * width);
        sums[i] += x * y;
      }
    }
    double total = 0;
    if (at > 0) {
      const V sum = sums[0] + sums[1] + sums[2] + sums[3];
      for (int lane = 0; lane < width; ++lane) total += sum[lane];
    }
    for (; at < count; ++at) total += a[at] * b[at];
    return total;
  }

  /// Real parts are multiplied by `even`, and imaginary parts by `odd`.
  static void add_scaled(double even, double odd, const double* b, double* c, std::size_t count) {
    V factors{};
    for (int lane = 0; lane < width; ++lane) factors[lane] = lane % 2 == 0 ? even : odd;
    std::size_t at = 0;
    for (; at + width <= count; at += width) {
      V x, y;
      load(x, b + at);
      load(y, c + at);
      y += x * factors;
      store(y, c + at);
    }
    for (; at < count; ++at) c[at] += (at % 2 == 0 ? even : odd) * b[at];
  }
};

const double* parts_of(const Complex* numbers) { return reinterpret_cast<const double*>(numbers); }
double* parts_of(Complex* numbers) { return reinterpret_cast<double*>(numbers); }

bool is_monomial(const Shape& shape, const OperatorSum::Factor& factor) {
  if (factor.indices.size() != 1) return false;
  const std::size_t side = shape.dimension(factor.indices[0]);
  for (std::size_t row = 0; row < side; ++row)
    if (std::cmp_less(std::ranges::count(std::span(factor.matrix).subspan(row * side, side), Complex{}),
                      side - 1))
      return false;
  return true;
}

}  // namespace

StateRows::StateRows(Axes axes) {
  std::ranges::sort(axes, {}, [](const Axis& axis) { return axis.stride.a; });
  auto next = axes.begin();
  for (; next != axes.end() && next->stride.c == 0; ++next) run_ *= next->size;
  const auto first = next;
  for (std::size_t points = run_; next != axes.end() && points * next->size <= 256; ++next)
    points *= next->size;
  inner_ = tabulate({first, next});
  outer_.assign(next, axes.end());
}

void StateRows::add_overlaps(const Complex* a, const Complex* b, double* sums, unsigned vector_width) const {
  vectorized(vector_width, [&](auto width) {
    Odometer point(outer_);
    for (std::size_t left = volume(outer_); left > 0; --left, point.advance()) {
      for (const Offsets& inner : inner_) {
        const Offsets at = point.at() + inner;
        sums[at.c] += Runs<decltype(width)::value>::overlap(parts_of(a + at.a), parts_of(b + at.a), 2 * run_);
      }
    }
  });
}

void StateRows::add_conjugates(double factor, const double* numbers, const Complex* b, Complex* c,
                               unsigned vector_width) const {
  vectorized(vector_width, [&](auto width) {
    Odometer point(outer_);
    for (std::size_t left = volume(outer_); left > 0; --left, point.advance()) {
      for (const Offsets& inner : inner_) {
        const Offsets at = point.at() + inner;
        const double number = factor * numbers[at.c];
        Runs<decltype(width)::value>::add_scaled(number, -number, parts_of(b + at.a), parts_of(c + at.a),
                                                 2 * run_);
      }
    }
  });
}

OperatorSum::OperatorSum(Shape shape, std::span<const Index> layout)
    : shape_(std::move(shape)),
      layout_(layout.begin(), layout.end()),
      slow_count_(layout.size()),
      size_(static_cast<std::size_t>(shape_.size(layout))) {
  // The tables of both halves are then near the square root of the state.
  while (slow_count_ > 0 && (run_ < 32 || 4 * run_ * run_ < size_))
    run_ *= shape_.dimension(layout_[--slow_count_]);
}

void OperatorSum::add(Complex weight, std::vector<Factor> factors) {
  if (std::ranges::all_of(factors, [&](const Factor& factor) { return is_monomial(shape_, factor); }))
    return add_monomial(weight, factors);
  for (Complex& entry : factors.front().matrix) entry *= weight;
  std::vector<Step>& steps = products_.emplace_back();
  for (Factor& factor : factors) {
    Shape shape = shape_;
    std::vector<Index> after = layout_, both;
    for (const Index index : factor.indices) {
      if (shape.dimension(index) > 1)
        both.push_back(*std::ranges::find(after, index) = shape.add_index(shape.dimension(index)));
    }
    std::ranges::copy_if(factor.indices, std::back_inserter(both),
                         [&](Index index) { return shape.dimension(index) > 1; });
    Step& step = steps.emplace_back(Step{{}, std::move(factor.matrix)});
    match(shape, layout_, both, after, step.axes);
  }
}

OperatorSum::Half OperatorSum::half_of(std::span<const Index> indices,
                                       std::span<const Factor> factors) const {
  Half half{{0}, {1}};
  for (auto index = indices.rbegin(); index != indices.rend(); ++index) {
    const std::size_t side = shape_.dimension(*index), count = half.columns.size();
    const auto factor =
        std::ranges::find(factors, *index, [](const Factor& each) { return each.indices[0]; });
    half.columns.resize(side * count);
    half.entries.resize(side * count);
    for (std::size_t row = side; row-- > 0;) {
      std::size_t column = row;
      Complex entry = 1;
      if (factor != factors.end()) {
        for (std::size_t other = 0; other < side; ++other)
          if (factor->matrix[row * side + other] != 0.0) column = other;
        entry = factor->matrix[row * side + column];
      }
      for (std::size_t at = 0; at < count; ++at) {
        half.columns[row * count + at] = static_cast<std::uint32_t>(column * count + half.columns[at]);
        half.entries[row * count + at] = entry * half.entries[at];
      }
    }
  }
  return half;
}

void OperatorSum::add_monomial(Complex weight, std::span<const Factor> factors) {
  for (const Factor& factor : factors)
    if (shape_.dimension(factor.indices[0]) == 1) weight *= factor.matrix[0];
  Monomial monomial{half_of(std::span(layout_).first(slow_count_), factors),
                    half_of(std::span(layout_).subspan(slow_count_), factors)};
  auto& [slow, fast, moves_fast, real] = monomial;
  // Two imaginary halves make a real product.
  const auto is_imaginary = [](const Complex& entry) { return entry.real() == 0; };
  if (std::ranges::all_of(fast.entries, is_imaginary)) {
    for (Complex& entry : fast.entries) entry = entry.imag();
    weight *= Complex(0, 1);
  }
  for (Complex& entry : slow.entries) entry *= weight;
  const auto is_diagonal = [](const Half& half) {
    std::uint32_t row = 0;
    return std::ranges::all_of(half.columns, [&](std::uint32_t column) { return column == row++; });
  };
  if (is_diagonal(slow) && is_diagonal(fast)) {
    diagonal_.resize(size_);
    double* next = diagonal_.data();
    for (const Complex& a : slow.entries)
      for (const Complex& b : fast.entries) *next++ += a.real() * b.real() - a.imag() * b.imag();
    return;
  }
  moves_fast = !is_diagonal(fast) || std::cmp_less(std::ranges::count(fast.entries, Complex(1)), run_);
  const auto is_real = [](const Complex& entry) { return entry.imag() == 0; };
  real = std::ranges::all_of(slow.entries, is_real) && std::ranges::all_of(fast.entries, is_real);
  monomials_.push_back(std::move(monomial));
}

void OperatorSum::apply_monomials(const Complex* state, Complex* result, std::size_t slow) const {
  const std::size_t run = run_;
  Complex* const to = result + slow * run;
  if (diagonal_.empty()) {
    std::fill_n(to, run, Complex{});
  } else {
    for (std::size_t at = 0; at < run; ++at) to[at] = diagonal_[slow * run + at] * state[slow * run + at];
  }
  for (const Monomial& monomial : monomials_) {
    const Complex weight = monomial.slow.entries[slow];
    if (weight == 0.0) continue;
    const Complex* const from = state + monomial.slow.columns[slow] * run;
    const std::uint32_t* const columns = monomial.fast.columns.data();
    const Complex* const entries = monomial.fast.entries.data();
    if (!monomial.real) {
      for (std::size_t at = 0; at < run; ++at) to[at] += weight * entries[at] * from[columns[at]];
    } else if (!monomial.moves_fast) {
      Runs<4>::add_scaled(weight.real(), weight.real(), parts_of(from), parts_of(to), 2 * run);
    } else {
      for (std::size_t at = 0; at < run; ++at) {
        Vector<2> x, y;
        load(x, parts_of(from + columns[at]));
        load(y, parts_of(to + at));
        y += x * (weight.real() * entries[at].real());
        store(y, parts_of(to + at));
      }
    }
  }
}

void OperatorSum::apply(const Complex* state, Complex* result, std::vector<Complex>& scratch,
                        const CostModel& model, Workers& workers) const {
  const auto size = static_cast<double>(size_);
  workers.share(size_ / run_, size * static_cast<double>(monomials_.size() + 1),
                [&](std::size_t begin, std::size_t end) {
                  vectorized(std::min(model.tuning.vector_width, 4U), [&](auto /*width*/) {
                    for (std::size_t slow = begin; slow < end; ++slow) apply_monomials(state, result, slow);
                  });
                });
  for (const std::vector<Step>& steps : products_) {
    scratch.resize(std::max(scratch.size(), std::min<std::size_t>(steps.size(), 2) * size_));
    const Complex* from = state;
    for (std::size_t at = 0; at < steps.size(); ++at) {
      Complex* const to = &scratch[at % 2 * size_];
      multiply<Complex>(steps[at].axes, {from, steps[at].matrix.data(), to},
                        {model, workers, static_cast<double>(volume(steps[at].axes))});
      from = to;
    }
    std::transform(from, from + size_, result, result, std::plus());
  }
}

}  // namespace qpn::tensor
