#include <algorithm>
#include <limits>

#include "tensor/kernel/product.hpp"
#include "tensor/kernel/vectors.hpp"

namespace qpn::tensor {
namespace {

using Table = std::span<const Offsets>;

/// The innermost loops of a product: tables of the points that are kept and summed, and for real numbers
/// perhaps a run, an axis along which each tensor is contiguous or constant.
struct Block {
  Table kept;
  Table summed;
  Axis run;
  bool adds;
};

template <Fold fold, std::size_t count, class S>
void scalar_entries(const Offsets* kept, const Block& block, const Operands<S>& operands) {
  std::array<S, count> sums;
  std::array<const S*, count> a;
  std::array<const S*, count> b;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    sums[i] = block.adds ? operands.c[kept[i].c] : S{};
    a[i] = operands.a + kept[i].a;
    b[i] = operands.b + kept[i].b;
  }
  for (const Offsets& term : block.summed) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) sums[i] = folded<fold>(sums[i], a[i][term.a] * b[i][term.b]);
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) operands.c[kept[i].c] = sums[i];
}

/// With few terms, looping over them would cost more than they do.
template <std::size_t terms, class S>
void short_sums(const Block& block, const Operands<S>& operands) {
  std::array<const S*, terms> a;
  std::array<const S*, terms> b;
  for (std::size_t i = 0; i < terms; ++i) {
    a[i] = operands.a + block.summed[i].a;
    b[i] = operands.b + block.summed[i].b;
  }
  S* const c = operands.c;
  const bool adds = block.adds;
#pragma GCC unroll 2
  for (const Offsets point : block.kept) {
    S sum = a[0][point.a] * b[0][point.b];
#pragma GCC unroll 4
    for (std::size_t i = 1; i < terms; ++i) sum += a[i][point.a] * b[i][point.b];
    c[point.c] = adds ? c[point.c] + sum : sum;
  }
}

template <Fold fold, class S>
void scalar_block(const Block& block, const Operands<S>& operands) {
  if constexpr (fold == Fold::sum && !is_wide<S>) {
    switch (block.summed.size()) {
      case 1: return short_sums<1>(block, operands);
      case 2: return short_sums<2>(block, operands);
      case 3: return short_sums<3>(block, operands);
      case 4: return short_sums<4>(block, operands);
      default: break;
    }
  }
  std::size_t done = 0;
  if constexpr (!is_wide<S>) {
    for (; done + 4 <= block.kept.size(); done += 4)
      scalar_entries<fold, 4>(&block.kept[done], block, operands);
  }
  for (; done < block.kept.size(); ++done) scalar_entries<fold, 1>(&block.kept[done], block, operands);
}

/// Adds the products at one vector of a run.
template <bool b_varies, class V>
void add_products(V& sum, const Operands<double>& operands, const Offsets& term, std::size_t place) {
  V a;
  load(a, operands.a + term.a + place);
  if constexpr (b_varies) {
    V b;
    load(b, operands.b + term.b + place);
    sum += a * b;
  } else {
    sum += a * operands.b[term.b];
  }
}

/// Goes along a kept run from `start`, `count` vectors at a time, and then by fewer and narrower ones.
template <int width, int count, bool b_varies>
void kept_run(const Block& block, const Operands<double>& operands, std::size_t start) {
  using V = Vector<width>;
  for (; start + width * count <= block.run.size; start += width * count) {
    V sums[count];
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      sums[i] = V{};
      if (block.adds) load(sums[i], operands.c + start + i * width);
    }
    for (const Offsets& term : block.summed) {
#pragma GCC unroll 4
      for (int i = 0; i < count; ++i) add_products<b_varies>(sums[i], operands, term, start + i * width);
    }
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) store(sums[i], operands.c + start + i * width);
  }
  if (start == block.run.size) return;
  if constexpr (count > 1) {
    kept_run<width, count / 2, b_varies>(block, operands, start);
  } else if constexpr (width > 1) {
    kept_run<width / 2, 1, b_varies>(block, operands, start);
  }
}

template <int width, bool b_varies>
double summed_run(const Block& block, const Operands<double>& operands, std::size_t start) {
  using V = Vector<width>;
  const std::size_t vectors = (block.run.size - start) / width;
  double total = 0;
  if (vectors > 0) {
    // Two sums take turns, so that neither waits for the other.
    V sum{};
    V other{};
    for (const Offsets& term : block.summed) {
      for (std::size_t i = 0; i < vectors; ++i) {
        V next = other;
        add_products<b_varies>(next, operands, term, start + i * width);
        other = sum;
        sum = next;
      }
    }
    sum += other;
    if constexpr (width == 1) {
      total = sum;
    } else {
#pragma GCC unroll 8
      for (int lane = 0; lane < width; ++lane) total += sum[lane];
    }
  }
  if constexpr (width > 1) {
    start += vectors * width;
    if (start < block.run.size) total += summed_run<width / 2, b_varies>(block, operands, start);
  }
  return total;
}

template <int width, bool b_varies>
void vector_block(const Block& block, const Operands<double>& operands) {
  for (const Offsets& point : block.kept) {
    const Operands<double> here = operands + point;
    if (block.run.stride.c != 0) {
      kept_run<width, 4, b_varies>(block, here, 0);
    } else {
      *here.c = (block.adds ? *here.c : 0) + summed_run<width, b_varies>(block, here, 0);
    }
  }
}

/// Joins axes that follow one another in all three tensors, but leaves enough for threads to share.
void coalesce(Axes& axes) {
  constexpr std::size_t longest = 256;
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    while (true) {
      const auto next = std::ranges::find(axis + 1, axes.end(), axis->stride * axis->size, &Axis::stride);
      if (next == axes.end() || axis->size * next->size > longest) break;
      axis->size *= next->size;
      axes.erase(next);
    }
  }
}

Axis take_run(Axes& axes) {
  const auto length = [](const Axis& axis) -> std::size_t {
    if (std::max({axis.stride.a, axis.stride.b, axis.stride.c}) > 1) return 0;
    return axis.stride.c != 0 ? 2 * axis.size : axis.size;
  };
  const auto best = std::ranges::max_element(axes, {}, length);
  if (best == axes.end() || length(*best) < 8) return {1, {0, 0, 0}, no_index};
  const Axis run = *best;
  axes.erase(best);
  return run;
}

/// Sorts by the least stride in a tensor that is too large to be read in any order.
void sort_by_speed(Axes& axes) {
  Offsets extents{1, 1, 1};
  for (const Axis& axis : axes) extents = extents + axis.stride * (axis.size - 1);
  const std::size_t large = std::max({extents.a, extents.b, extents.c}) / 16;
  std::ranges::stable_sort(axes, {}, [&](const Axis& axis) {
    std::size_t least = std::numeric_limits<std::size_t>::max();
    for (const auto side : {&Offsets::a, &Offsets::b, &Offsets::c}) {
      if (extents.*side >= large && axis.stride.*side != 0) least = std::min(least, axis.stride.*side);
    }
    return least == std::numeric_limits<std::size_t>::max() ? 0 : least;
  });
}

/// A block, and the loops around it, with the summed ones inside.
struct Nest {
  Axis run{1, {0, 0, 0}, no_index};
  bool swapped = false;
  std::vector<Offsets> kept;
  std::vector<Offsets> summed;
  Axes outer;
  std::size_t outer_terms = 1;

  Nest(Axes axes, bool vectors) {
    coalesce(axes);
    if (vectors) run = take_run(axes);
    swapped = run.size > 1 && run.stride.a == 0;
    if (swapped) {
      std::swap(run.stride.a, run.stride.b);
      for (Axis& axis : axes) std::swap(axis.stride.a, axis.stride.b);
    }
    sort_by_speed(axes);
    Axes inner_kept;
    Axes inner_summed;
    for (const Axis& axis : axes) {
      Axes& inner = axis.stride.c != 0 ? inner_kept : inner_summed;
      const std::size_t points = volume(inner) * axis.size;
      const std::size_t block = volume(inner_kept) * volume(inner_summed) * run.size * axis.size;
      const bool small = axis.stride.c != 0 ? points * run.size <= 2048 && points <= 256
                                            : points <= 32 || (points <= 256 && block <= 8192);
      (small || (inner.empty() && points <= 4096) ? inner : outer).push_back(axis);
    }
    kept = tabulate(inner_kept);
    summed = tabulate(inner_summed);
    const auto first_kept = std::stable_partition(outer.begin(), outer.end(),
                                                  [](const Axis& axis) { return axis.stride.c == 0; });
    outer_terms = volume({outer.begin(), first_kept});
  }

  template <class S, class Body>
  void for_each_block(Operands<S> operands, std::size_t begin, std::size_t end, bool adds, Body body) const {
    if (swapped) std::swap(operands.a, operands.b);
    Odometer point(outer, begin * outer_terms);
    for (std::size_t task = begin; task < end; ++task) {
      for (std::size_t term = 0; term < outer_terms; ++term, point.advance()) {
        body(Block{kept, summed, run, adds || term > 0}, operands + point.at());
      }
    }
  }
};

}  // namespace

template <class S>
void tiny_product(std::span<const Axis> axes, const Operands<S>& operands, Fold fold, bool adds) {
  std::array<Offsets, Tuning::most_tiny_operations + 1> table;
  const auto first_summed = std::ranges::find(axes, 0U, [](const Axis& axis) { return axis.stride.c; });
  const Table kept(table.data(), tabulate({axes.begin(), first_summed}, table.data()));
  const Table summed(&table[kept.size()], tabulate({first_summed, axes.end()}, &table[kept.size()]));
  const Block block{kept, summed, {}, adds};
  fold == Fold::max ? scalar_block<Fold::max>(block, operands) : scalar_block<Fold::sum>(block, operands);
}

template <class S>
Kernel<S> loop_kernel(Axes axes, Fold fold, bool adds, const Tuning& tuning) {
  Nest nest(std::move(axes), std::is_same_v<S, double> && fold == Fold::sum);
  const std::size_t tasks = volume(nest.outer) / nest.outer_terms;
  return {tasks, [nest = std::move(nest), fold, adds, most = tuning.vector_width](
                     const Operands<S>& operands, std::size_t begin, std::size_t end) {
            static_cast<void>(most);  // Only doubles are vectorized.
            if constexpr (std::is_same_v<S, double>) {
              if (nest.run.size > 1) {
                return vectorized(most, [&](auto width) {
                  nest.for_each_block(operands, begin, end, adds,
                                      [](const Block& block, const Operands<S>& here) {
                                        constexpr int lanes = decltype(width)::value;
                                        block.run.stride.b != 0 ? vector_block<lanes, true>(block, here)
                                                                : vector_block<lanes, false>(block, here);
                                      });
                });
              }
            }
            if constexpr (!is_wide<S>) {
              // Even entry by entry, the wider instruction sets have fused and paired multiplications.
              if (fold == Fold::sum) {
                return vectorized(std::min(most, 4U), [&](auto /*width*/) {
                  nest.for_each_block(operands, begin, end, adds,
                                      [](const Block& block, const Operands<S>& here) {
                                        scalar_block<Fold::sum>(block, here);
                                      });
                });
              }
            }
            nest.for_each_block(operands, begin, end, adds,
                                fold == Fold::max ? scalar_block<Fold::max, S> : scalar_block<Fold::sum, S>);
          }};
}

#define QPN_INSTANTIATE(S)                                                           \
  template void tiny_product(std::span<const Axis>, const Operands<S>&, Fold, bool); \
  template Kernel<S> loop_kernel(Axes, Fold, bool, const Tuning&);
QPN_FOR_EACH_SCALAR(QPN_INSTANTIATE)
#undef QPN_INSTANTIATE

}  // namespace qpn::tensor
