#include <algorithm>
#include <limits>
#include <utility>

#include "tensor/kernel/product.hpp"
#include "tensor/kernel/vectors.hpp"

namespace qpn::tensor {
namespace {

using Table = std::span<const Offsets>;

/// The innermost loops of a product: tables of the points that are kept and summed, and
/// perhaps a run, an axis along which each tensor is contiguous or constant. If the result has it, `a` may
/// have gaps along it.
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

/// How the operands lie along a run.
struct Along {
  bool a_has_gaps;
  bool b_varies;
};

/// Reads numbers of so many `parts`, which are `stride` numbers apart.
template <int parts, class V, int... lanes>
void load_spaced(V& vector, const double* from, std::size_t stride,
                 std::integer_sequence<int, lanes...> /*all*/) {
  vector = V{from[lanes / parts * parts * stride + lanes % parts]...};
}

/// Adds the products at one vector of a run.
template <Along along, class V>
void add_products(V& sum, const Block& block, const Operands<double>& operands, const Offsets& term,
                  std::size_t place) {
  V a;
  if constexpr (along.a_has_gaps) {
    constexpr int lanes = sizeof(V) / sizeof(double);  // NOLINT(bugprone-sizeof-expression): V may be double
    load_spaced<1>(a, operands.a + term.a + place * block.run.stride.a, block.run.stride.a,
                   std::make_integer_sequence<int, lanes>{});
  } else {
    load(a, operands.a + term.a + place);
  }
  if constexpr (along.b_varies) {
    V b;
    load(b, operands.b + term.b + place);
    sum += a * b;
  } else {
    sum += a * operands.b[term.b];
  }
}

/// Goes along a kept run from `start`, `count` vectors at a time, and then by fewer and narrower ones.
template <int width, int count, Along along>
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
      for (int i = 0; i < count; ++i) add_products<along>(sums[i], block, operands, term, start + i * width);
    }
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) store(sums[i], operands.c + start + i * width);
  }
  if (start == block.run.size) return;
  if constexpr (count > 1) {
    kept_run<width, count / 2, along>(block, operands, start);
  } else if constexpr (width > 1) {
    kept_run<width / 2, 1, along>(block, operands, start);
  }
}

/// The same for complex numbers, with `start` in doubles. The products with the real and the imaginary parts
/// of `b` are summed apart.
template <int width, int count, Along along, int... lanes>
void complex_run(const Block& block, const Operands<double>& operands, std::size_t start,
                 std::integer_sequence<int, lanes...> all) {
  using V = Vector<width>;
  const V signs{(lanes % 2 == 0 ? -1.0 : 1.0)...};
  for (; start + width * count <= 2 * block.run.size; start += width * count) {
    V by_real[count];
    V by_imaginary[count];
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      by_real[i] = by_imaginary[i] = V{};
      if (block.adds) load(by_real[i], operands.c + start + i * width);
    }
    for (const Offsets& term : block.summed) {
#pragma GCC unroll 4
      for (int i = 0; i < count; ++i) {
        V a;
        if constexpr (along.a_has_gaps) {
          load_spaced<2>(a, operands.a + 2 * term.a + (start + i * width) * block.run.stride.a,
                         block.run.stride.a, all);
        } else {
          load(a, operands.a + 2 * term.a + start + i * width);
        }
        if constexpr (along.b_varies) {
          V b;
          load(b, operands.b + 2 * term.b + start + i * width);
          by_real[i] += a * __builtin_shufflevector(b, b, (lanes / 2 * 2)...);
          by_imaginary[i] += a * __builtin_shufflevector(b, b, (lanes / 2 * 2 + 1)...);
        } else {
          by_real[i] += a * operands.b[2 * term.b];
          by_imaginary[i] += a * operands.b[2 * term.b + 1];
        }
      }
    }
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      by_real[i] += signs * __builtin_shufflevector(by_imaginary[i], by_imaginary[i], (lanes ^ 1)...);
      store(by_real[i], operands.c + start + i * width);
    }
  }
  if (start == 2 * block.run.size) return;
  if constexpr (count > 1) {
    complex_run<width, count / 2, along>(block, operands, start, all);
  } else if constexpr (width > 2) {
    complex_run<width / 2, 1, along>(block, operands, start, std::make_integer_sequence<int, width / 2>{});
  }
}

template <int width, Along along>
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
        add_products<along>(next, block, operands, term, start + i * width);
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
    if (start < block.run.size) total += summed_run<width / 2, along>(block, operands, start);
  }
  return total;
}

template <int width, Along along>
void run_block(const Block& block, const Operands<double>& operands) {
  for (const Offsets& point : block.kept) {
    const Operands<double> here = operands + point;
    if (block.run.stride.c != 0) {
      kept_run<width, 4, along>(block, here, 0);
    } else if constexpr (!along.a_has_gaps) {
      *here.c = (block.adds ? *here.c : 0) + summed_run<width, along>(block, here, 0);
    }
  }
}

template <int width, Along along>
void run_block(const Block& block, const Operands<Complex>& operands) {
  for (const Offsets& point : block.kept) {
    const auto [a, b, c] = operands + point;
    complex_run<width, 4, along>(block,
                                 {reinterpret_cast<const double*>(a), reinterpret_cast<const double*>(b),
                                  reinterpret_cast<double*>(c)},
                                 0, std::make_integer_sequence<int, width>{});
  }
}

template <int width, class S>
void vector_block(const Block& block, const Operands<S>& operands) {
  const bool b_varies = block.run.stride.b != 0;
  if (block.run.stride.a > 1)
    return b_varies ? run_block<width, Along{true, true}>(block, operands)
                    : run_block<width, Along{true, false}>(block, operands);
  b_varies ? run_block<width, Along{false, true}>(block, operands)
           : run_block<width, Along{false, false}>(block, operands);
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

/// Only real numbers have runs that are summed.
Axis take_run(Axes& axes, bool complex) {
  const auto length = [&](const Axis& axis) -> std::size_t {
    const auto [least, most] = std::minmax(axis.stride.a, axis.stride.b);
    if (axis.stride.c > 1 || least > 1 || (most > 1 && axis.stride.c == 0)) return 0;
    // A run with gaps is taken only where there is no other.
    if (most > 1) return axis.size >= 8 ? 8 : 0;
    return axis.size * (axis.stride.c != 0 ? (complex ? 4 : 2) : (complex ? 0 : 1));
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

  Nest(Axes axes, bool vectors, bool complex) {
    coalesce(axes);
    if (vectors) run = take_run(axes, complex);
    swapped = run.stride.a < run.stride.b;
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
  Nest nest(std::move(axes), !is_wide<S> && fold == Fold::sum, std::is_same_v<S, Complex>);
  const std::size_t tasks = volume(nest.outer) / nest.outer_terms;
  return {tasks, [nest = std::move(nest), fold, adds, most = tuning.vector_width](
                     const Operands<S>& operands, std::size_t begin, std::size_t end) {
            static_cast<void>(most);  // Wide numbers are not vectorized.
            if constexpr (!is_wide<S>) {
              if (nest.run.size > 1) {
                return vectorized(most, [&](auto width) {
                  nest.for_each_block(operands, begin, end, adds,
                                      [](const Block& block, const Operands<S>& here) {
                                        constexpr int lanes = decltype(width)::value;
                                        vector_block<lanes>(block, here);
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
