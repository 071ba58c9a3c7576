#include <cblas.h>

#include <algorithm>

#include "tensor/kernel/product.hpp"
#include "tensor/memory.hpp"

// OpenBLAS's own counts of its threads. They bind only to a copy that is linked into us, never to a shared
// one.
extern "C" {
[[gnu::weak, gnu::visibility("hidden")]] extern int blas_num_threads;
[[gnu::weak, gnu::visibility("hidden")]] extern int blas_cpu_number;
}

namespace qpn::tensor {
namespace {

/// OpenBLAS starts a thread for each core as it is loaded, and they spin, unless it finds these counts set.
/// We link it statically, after this layer, so that it does.
[[gnu::constructor(101)]] void keep_blas_serial() {
  if (&blas_num_threads != nullptr && &blas_cpu_number != nullptr) blas_num_threads = blas_cpu_number = 1;
}

/// A matrix in memory, which is `transposed` if its columns are contiguous.
template <class T>
struct View {
  T* entries;
  std::size_t pitch;
  bool transposed;
};

template <class T>
void gemm(std::size_t rows, std::size_t columns, std::size_t depth, View<const T> a, View<const T> b,
          View<T> c, bool adds) {
  const auto order = c.transposed ? CblasColMajor : CblasRowMajor;
  const auto flip = [&](bool transposed) { return transposed != c.transposed ? CblasTrans : CblasNoTrans; };
  const auto n = [](std::size_t count) { return static_cast<int>(count); };
  const T one = 1;
  const T beta = adds ? 1 : 0;
  if constexpr (std::is_same_v<T, double>) {
    cblas_dgemm(order, flip(a.transposed), flip(b.transposed), n(rows), n(columns), n(depth), one, a.entries,
                n(a.pitch), b.entries, n(b.pitch), beta, c.entries, n(c.pitch));
  } else {
    cblas_zgemm(order, flip(a.transposed), flip(b.transposed), n(rows), n(columns), n(depth), &one, a.entries,
                n(a.pitch), b.entries, n(b.pitch), &beta, c.entries, n(c.pitch));
  }
}

using Member = std::size_t Offsets::*;
using Points = std::vector<Offsets>;

/// The axes that make one side of the matrices, cut into tiles.
struct Side {
  Axes axes;
  std::size_t length = 1;
  std::size_t tile_length = 1;
  std::size_t tiles = 1;

  /// A tile holds whole runs of the fastest axes, so that it has few gaps in memory.
  void cut(std::size_t longest) {
    std::size_t run = 1;
    for (auto axis = axes.begin(); axis != axes.end() && run * axis->size <= longest; ++axis)
      run *= axis->size;
    const auto rounded_up = [](std::size_t a, std::size_t b) { return (a + b - 1) / b; };
    tile_length = run * rounded_up(length / run, rounded_up(length / run, longest / run));
    tiles = rounded_up(length, tile_length);
  }

  void list(std::size_t tile, Points& points) const {
    const std::size_t start = tile * tile_length;
    points.resize(std::min(tile_length, length - start));
    Odometer point(axes, start);
    for (Offsets& offsets : points) {
      offsets = point.at();
      point.advance();
    }
  }
};

/// The pitch of a copy, which keeps its lines from all falling in the same sets of the cache.
std::size_t padded(std::size_t length) { return length >= 64 ? length + 8 : length; }

/// A tile of one tensor, which is used where it lies if it is a matrix there, and otherwise through a copy.
class Tile {
 public:
  Tile(const Points& rows, const Points& columns, Member side)
      : side_(side),
        transposed_(step(rows) < step(columns)),
        slow_(transposed_ ? columns : rows),
        fast_(transposed_ ? rows : columns) {
    const std::size_t pitch = step(slow_);
    direct_ =
        step(fast_) == 1 && pitch >= fast_.size() && pitch < (1U << 30U) && is_even(fast_) && is_even(slow_);
  }

  template <class T>
  View<T> view(T* tensor, std::remove_const_t<T>* copy) const {
    if (direct_) return {tensor + slow_[0].*side_ + fast_[0].*side_, step(slow_), transposed_};
    return {copy, padded(fast_.size()), transposed_};
  }

  /// Calls `move(entry of the tensor, entry of the copy)` on each pair.
  template <class T, class Copy, class Move>
  void transfer(T* tensor, Copy* copy, Move move) const {
    if (direct_) return;
    // Rows and columns are interleaved in memory, so it is a square of them that makes up whole cache lines.
    constexpr std::size_t edge = 8;
    const std::size_t length = fast_.size();
    const std::size_t pitch = padded(length);
    const std::size_t whole = length / edge * edge;
    for (std::size_t top = 0; top < slow_.size(); top += 2 * edge) {
      const std::size_t bottom = std::min(top + 2 * edge, slow_.size());
      for (std::size_t left = 0; left < whole; left += edge) {
        std::array<std::size_t, edge> points;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < edge; ++i) points[i] = fast_[left + i].*side_;
        const std::size_t later = fast_[std::min(left + 4 * edge, length - 1)].*side_;
        for (std::size_t line = top; line < bottom; ++line) {
          T* const start = tensor + slow_[line].*side_;
          __builtin_prefetch(start + later);
#pragma GCC unroll 8
          for (std::size_t i = 0; i < edge; ++i) move(start[points[i]], copy[line * pitch + left + i]);
        }
      }
      for (std::size_t line = top; line < bottom; ++line) {
        for (std::size_t i = whole; i < length; ++i)
          move(tensor[slow_[line].*side_ + fast_[i].*side_], copy[line * pitch + i]);
      }
    }
  }

  template <class T>
  View<const T> read(const T* tensor, T* copy) const {
    transfer(tensor, copy, [](const T& from, T& to) { to = from; });
    return view(tensor, copy);
  }

 private:
  [[nodiscard]] std::size_t step(const Points& points) const {
    return points.size() < 2 ? std::size_t{1} << 31U : points[1].*side_ - points[0].*side_;
  }

  [[nodiscard]] bool is_even(const Points& points) const {
    const auto uneven = [&](const Offsets& a, const Offsets& b) {
      return b.*side_ - a.*side_ != step(points);
    };
    return std::ranges::adjacent_find(points, uneven) == points.end();
  }

  Member side_;
  bool transposed_;
  const Points& slow_;
  const Points& fast_;
  bool direct_;
};

/// A batch of matrix products, in tiles, so that no tensor is ever transposed as a whole.
struct Products {
  Axes batch;
  Side rows;
  Side columns;
  Side depth;

  Products(std::span<const Axis> axes, std::size_t longest) {
    for (const Axis& axis : axes) {
      (axis.stride.c == 0   ? depth.axes
       : axis.stride.b == 0 ? rows.axes
       : axis.stride.a == 0 ? columns.axes
                            : batch)
          .push_back(axis);
    }
    for (Side* side : {&rows, &columns, &depth}) side->length = volume(side->axes);
    // Each side follows the larger of the two tensors that have it.
    const auto follow = [](Side& side, Member member) {
      std::ranges::sort(side.axes, {}, [&](const Axis& axis) { return axis.stride.*member; });
    };
    follow(rows, depth.length > columns.length ? &Offsets::a : &Offsets::c);
    follow(columns, depth.length > rows.length ? &Offsets::b : &Offsets::c);
    follow(depth, rows.length > columns.length ? &Offsets::a : &Offsets::b);
    for (Side* side : {&rows, &columns, &depth}) side->cut(longest);
  }

  template <class T>
  void operator()(const Operands<T>& operands, std::size_t begin, std::size_t end) const {
    thread_local Buffer buffer;
    const std::size_t a_size = padded(rows.tile_length) * padded(depth.tile_length);
    const std::size_t b_size = padded(depth.tile_length) * padded(columns.tile_length);
    T* const copies =
        buffer.reserve<T>(a_size + b_size + padded(rows.tile_length) * padded(columns.tile_length));
    T* const c_copy = copies + a_size + b_size;
    Points row_points;
    Points column_points;
    Points depth_points;
    const std::size_t batches = volume(batch);
    // The batch varies fastest, so that a tile's points are listed once for all of it.
    for (std::size_t task = begin; task < end; ++task) {
      const bool new_tile = task == begin || task % batches == 0;
      if (new_tile) {
        rows.list(task / batches / columns.tiles, row_points);
        columns.list(task / batches % columns.tiles, column_points);
      }
      const Operands<T> here = operands + Odometer(batch, task % batches).at();
      const Tile result(row_points, column_points, &Offsets::c);
      for (std::size_t layer = 0; layer < depth.tiles; ++layer) {
        if (task == begin || depth.tiles > 1) depth.list(layer, depth_points);
        gemm(row_points.size(), column_points.size(), depth_points.size(),
             Tile(row_points, depth_points, &Offsets::a).read(here.a, copies),
             Tile(depth_points, column_points, &Offsets::b).read(here.b, copies + a_size),
             result.view(here.c, c_copy), layer > 0);
      }
      result.transfer(here.c, c_copy, [](T& to, const T& from) { to = from; });
    }
  }
};

}  // namespace

template <class T>
Kernel<T> gemm_kernel(std::span<const Axis> axes, const Tuning& tuning) {
  Products products(axes, tuning.gemm_tile);
  return {volume(products.batch) * products.rows.tiles * products.columns.tiles, std::move(products)};
}

template Kernel<double> gemm_kernel(std::span<const Axis>, const Tuning&);
template Kernel<Complex> gemm_kernel(std::span<const Axis>, const Tuning&);

}  // namespace qpn::tensor
