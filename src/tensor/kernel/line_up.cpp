#include "tensor/kernel/line_up.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace qpn::tensor {
namespace {

using Stride = std::size_t Offsets::*;

/// Nanoseconds, from the kernel benchmark: for each double that is copied; for each multiply-add of doubles
/// one by one, and in vectors; and for each start of a run.
constexpr double per_copied = 1.5, per_scalar = 0.7, per_lane = 0.15, per_run = 1.2;
/// A longer run gains nothing, and a larger copy would leave the cache.
constexpr double long_run = 32, most_copied = 1 << 20;

/// The entries of the copy that an operand needs for a run over the first axes, or 0.
double copy_size(std::span<const Axis> axes, std::size_t count, Stride side) {
  const auto run = axes.first(count);
  if (std::ranges::all_of(run, [&](const Axis& axis) { return axis.stride.*side == 0; }) ||
      std::ranges::all_of(run, [&](const Axis& axis) { return axis.stride.*side == axis.stride.c; }))
    return 0;
  auto size = static_cast<double>(volume(run));
  for (const Axis& axis : axes.subspan(count))
    if (axis.stride.*side != 0) size *= static_cast<double>(axis.size);
  return size;
}

bool is_evenly_spaced(std::span<const Axis> run, Stride side) {
  return std::ranges::all_of(
      run, [&](const Axis& axis) { return axis.stride.*side == run[0].stride.*side * axis.stride.c; });
}

/// The run varies fastest in the copy, then what is summed, and then the rest as in the result.
template <class T>
const T* copy_for_run(Axes& axes, std::size_t count, Stride side, const T* entries, std::vector<T>& copy) {
  Axes moves;
  std::size_t size = 1;
  const auto add = [&](Axis& axis) {
    moves.push_back({axis.size, {std::exchange(axis.stride.*side, size), 0, 0}, axis.index});
    size *= axis.size;
  };
  std::for_each_n(axes.begin(), count, add);
  for (const bool summed : {true, false})
    for (Axis& axis : std::span(axes).subspan(count))
      if (axis.stride.*side != 0 && (axis.stride.c == 0) == summed) add(axis);

  std::size_t inner = 1;
  while (inner < moves.size() && volume(std::span(moves).first(inner + 1)) <= 256) ++inner;
  const std::vector<Offsets> places = tabulate(std::span(moves).first(inner));
  copy.resize(size);
  const auto outer = std::span(moves).subspan(inner);
  Odometer point(outer);
  for (T* next = copy.data(); next != copy.data() + size; point.advance())
    for (const Offsets& place : places) *next++ = entries[point.at().a + place.a];
  return copy.data();
}

}  // namespace

template <class T>
void line_up(Axes& axes, Operands<T>& operands, std::array<std::vector<T>, 2>& copies) {
  constexpr double parts = is_complex<T> ? 2 : 1;
  const double operations = parts * static_cast<double>(volume(axes));
  std::size_t best = 0;
  // The operand that is read with its gaps, if any is.
  Stride left = nullptr;
  double least = operations * per_scalar, run = parts;
  for (std::size_t count = 1; count <= axes.size() && axes[count - 1].stride.c != 0 && run < long_run;
       ++count) {
    run *= static_cast<double>(axes[count - 1].size);
    for (const Stride spaced : {Stride{}, &Offsets::a, &Offsets::b}) {
      if (spaced && (run < 8 * parts || !is_evenly_spaced(std::span(axes).first(count), spaced))) continue;
      double copied = 0;
      for (const Stride side : {&Offsets::a, &Offsets::b})
        copied += side == spaced ? 0 : parts * copy_size(axes, count, side);
      const double work = copied * per_copied + operations * ((spaced ? 2 : 1) * per_lane + per_run / run);
      if (run < 4 || copied > most_copied || work >= least) continue;
      best = count;
      left = spaced;
      least = work;
    }
  }
  const auto is_copied = [&](Stride side) { return side != left && copy_size(axes, best, side) > 0; };
  if (is_copied(&Offsets::a)) operands.a = copy_for_run(axes, best, &Offsets::a, operands.a, copies[0]);
  if (is_copied(&Offsets::b)) operands.b = copy_for_run(axes, best, &Offsets::b, operands.b, copies[1]);
}

template void line_up(Axes&, Operands<double>&, std::array<std::vector<double>, 2>&);
template void line_up(Axes&, Operands<Complex>&, std::array<std::vector<Complex>, 2>&);

}  // namespace qpn::tensor
