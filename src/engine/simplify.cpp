#include <algorithm>
#include <numeric>

#include "base/linear/matrix.hpp"
#include "engine/dense_factor.hpp"
#include "engine/simplified_network.hpp"
#include "engine/support.hpp"

namespace qpn::engine {
namespace {

/// Rewrites each factor once, from the last to the first. A factor that stops varying with an index may
/// leave it to its producer alone, which then sums it out: so the light cone narrows as the sweep goes.
template <class T>
class Simplifier {
 public:
  using Factor = typename RawNetwork<T>::Factor;

  Simplifier(RawNetwork<T>& raw, std::span<const Index> kept)
      : raw_(raw), domains_(raw.domains), support_(raw), classes_(domains_.count()) {
    for (Index index = 0; index < classes_.size(); ++index) classes_[index].parent = index;
    for (const Index index : kept) classes_[index].kept = true;
    for (const Factor& factor : raw.factors)
      for (const Index index : raw.indices_of(factor)) ++classes_[index].uses;
  }

  /// False if the network is zero.
  bool run() {
    if (!support_.narrow_all()) return false;
    for (const Factor& factor : raw_.factors)
      if (factor.rows && stays_function(raw_.indices_of(factor)))
        for (const Index index : raw_.indices_of(factor)) classes_[index].pinned = true;
    for (std::size_t at = raw_.factors.size(); at-- > 0;) {
      if (!support_.refresh(at)) return false;
      Factor& factor = raw_.factors[at];
      if (factor.rows) {
        if (rewrite_function(factor)) continue;
      } else {
        if (sum_lone_indices(factor) && !support_.narrow(factor)) return false;
        cut_out(raw_.indices_of(factor), factor.entries, dense_);
      }
      simplify_dense();
      store(factor, dense_.indices);
      factor.entries = dense_.entries;
      factor.rows = nullptr;
    }
    return true;
  }

  double loss = 1;
  bool flushed = false;

  SimplifiedNetwork<T> result() {
    SimplifiedNetwork<T> simplified{.zero = false,
                                    .new_indices = std::vector<Index>(classes_.size(), tensor::no_index)};
    for (Index index = 0; index < classes_.size(); ++index) {
      const Index top = root(index);
      if (domains_.size(index) == 1 || (classes_[top].uses == 0 && !classes_[top].kept)) continue;
      Index& renamed = simplified.new_indices[top];
      if (renamed == tensor::no_index) renamed = simplified.network.add_index(domains_.size(index));
      simplified.new_indices[index] = renamed;
    }
    Scaled<T> scalar{T{1}, raw_.exponent};
    std::vector<Index> indices;
    for (const Factor& factor : raw_.factors) {
      indices.clear();
      for (const Index index : raw_.indices_of(factor)) indices.push_back(simplified.new_indices[index]);
      if (factor.rows) {
        simplified.network.add_function_view(std::span(indices).first(factor.rank - 1), indices.back(),
                                             factor.rows);
      } else if (factor.rank > 0) {
        simplified.network.add_view(indices, factor.entries);
      } else if (*factor.entries != T{1}) {
        const Scaled<T> next = normalized(Scaled<T>{*factor.entries, scalar.exponent});
        scalar = normalized(Scaled<T>{scalar.mantissa * next.mantissa, next.exponent});
      }
    }
    if (scalar.mantissa == T{}) return {};
    simplified.network.add_view({}, raw_.arena.copy(std::vector{scalar.mantissa}));
    simplified.exponent = scalar.exponent;
    simplified.domains = std::move(raw_.domains);
    simplified.arena = std::move(raw_.arena);
    return simplified;
  }

 private:
  /// Indices found to be at equal positions form a class. What follows `parent` is valid at its root.
  struct Class {
    Index parent = 0;
    std::uint32_t uses = 0;
    bool kept = false;
    /// A function's indices must stay distinct, so they join no class.
    bool pinned = false;
  };

  Index root(Index index) {
    while (classes_[index].parent != index)
      index = classes_[index].parent = classes_[classes_[index].parent].parent;
    return index;
  }

  Class& class_of(Index index) { return classes_[root(index)]; }

  bool is_lone(Index index) { return class_of(index).uses == 1 && !class_of(index).kept; }

  [[nodiscard]] bool has_coherence(Index index) const {
    const std::uint32_t step = index < raw_.diagonal_steps.size() ? raw_.diagonal_steps[index] : 0;
    return step != 0 &&
           std::ranges::any_of(domains_.values(index), [&](std::uint32_t at) { return at % step != 0; });
  }

  [[nodiscard]] bool stays_function(std::span<const Index> indices) const {
    constexpr std::size_t few_outputs = 4, few_rows = 4096;
    return domains_.size(indices.back()) > few_outputs ||
           domains_.size(indices.first(indices.size() - 1)) > few_rows;
  }

  /// Overwrites a factor's indices with no more than it had. From here on their positions are fixed.
  void store(Factor& factor, std::span<const Index> indices) {
    std::ranges::copy(indices, raw_.indices.begin() + factor.first);
    factor.rank = indices.size();
    for (const Index index : indices) support_.lock(index);
  }

  bool sum_lone_indices(Factor& factor) {
    const auto indices = raw_.indices_of(factor);
    if (std::ranges::none_of(indices,
                             [&](Index index) { return domains_.size(index) > 1 && is_lone(index); }))
      return false;
    domains_.lay_out(indices, axes_);
    other_axes_.clear();
    std::erase_if(axes_, [&](const Axis& axis) {
      if (domains_.size(axis.index) > 1 && !is_lone(axis.index)) return false;
      other_axes_.push_back(axis);
      --class_of(axis.index).uses;
      return true;
    });
    domains_.list_offsets(axes_, rows_);
    domains_.list_offsets(other_axes_, columns_);
    factor.rank = 0;
    for (const Axis& axis : axes_) raw_.indices[factor.first + factor.rank++] = axis.index;
    domains_.lay_out(raw_.indices_of(factor), axes_);
    domains_.list_offsets(axes_, places_);

    const std::size_t size = domains_.dimension(raw_.indices_of(factor));
    T* const sums = raw_.arena.template allocate<T>(size);
    std::fill_n(sums, size, T{});
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      T sum{};
      decltype(magnitude(sum)) terms = 0;
      for (const std::size_t column : columns_) {
        sum += factor.entries[rows_[row] + column];
        terms += magnitude(factor.entries[rows_[row] + column]);
      }
      sums[places_[row]] = flush(sum, terms);
      if constexpr (std::is_same_v<T, Complex>) {
        const double left = magnitude(sums[places_[row]]);
        flushed |= left == 0 && terms > 0;
        if (left > 0) loss = std::max(loss, terms / left);
      }
    }
    factor.entries = sums;
    return true;
  }

  /// The entries at the values that remain.
  template <class E>
  const E* gather(std::span<const Index> indices, const E* entries) {
    const std::size_t size = domains_.size(indices);
    if (size == domains_.dimension(indices)) return entries;
    const void* unshared = nullptr;
    const void*& known = size < memo_from ? unshared : gathered_[{entries, domains_.signature(indices)}];
    if (known) return static_cast<const E*>(known);
    domains_.lay_out(indices, axes_);
    const std::size_t leading = domains_.leading(axes_);
    domains_.list_offsets(std::span(axes_).first(leading), rows_);
    domains_.list_offsets(std::span(axes_).subspan(leading), columns_);
    E* const result = raw_.arena.template allocate<E>(size);
    E* next = result;
    for (const std::size_t row : rows_)
      for (const std::size_t column : columns_) *next++ = entries[row + column];
    known = result;
    return result;
  }

  /// Sets `dense` to a table's remaining entries, without indices of one value, and with each class once.
  template <class E>
  void cut_out(std::span<const Index> indices, const E* entries, DenseFactor<E>& dense) {
    dense.entries = gather(indices, entries);
    dense.indices.clear();
    for (const Index index : indices)
      if (domains_.size(index) > 1) dense.indices.push_back(index);
    take_repeats(dense);
  }

  template <class E>
  void take_repeats(DenseFactor<E>& dense) {
    for (std::size_t b = dense.indices.size(); b-- > 1;) {
      for (std::size_t a = 0; a < b; ++a) {
        if (root(dense.indices[a]) != root(dense.indices[b])) continue;
        --class_of(dense.indices[b]).uses;
        support_.lock(dense.indices[b]);
        dense.take_diagonal(a, b);
        break;
      }
    }
  }

  /// Either rewrites the factor as a function, or leaves it dense in `dense_` and returns false.
  bool rewrite_function(Factor& factor) {
    const auto indices = raw_.indices_of(factor);
    const Index output = indices.back();
    const bool vanishes = domains_.size(output) == 1 || is_lone(output);
    const bool stays = !vanishes && stays_function(indices);
    cut_out(indices.first(factor.rank - 1), factor.rows, function_);
    const std::size_t rows = function_.size();
    if (!domains_.whole(output)) {
      std::vector<std::uint32_t> position_of(domains_.dimension(output), tensor::no_output);
      std::uint32_t position = 0;
      for (const std::uint32_t value : domains_.values(output)) position_of[value] = position++;
      auto* const positions = raw_.arena.template allocate<std::uint32_t>(rows);
      for (std::size_t row = 0; row < rows; ++row) positions[row] = position_of[function_.entries[row]];
      function_.entries = positions;
    }
    if (vanishes) {
      --class_of(output).uses;
    } else {
      function_.indices.push_back(output);
    }
    if (stays) {
      store(factor, function_.indices);
      factor.rows = function_.entries;
      return true;
    }
    const std::size_t width = vanishes ? 1 : domains_.size(output);
    T* const dense = raw_.arena.template allocate<T>(rows * width);
    std::fill_n(dense, rows * width, T{});
    for (std::size_t row = 0; row < rows; ++row)
      if (function_.entries[row] != tensor::no_output)
        dense[row * width + (vanishes ? 0 : function_.entries[row])] = 1;
    dense_.indices = function_.indices;
    dense_.entries = dense;
    take_repeats(dense_);
    return false;
  }

  void simplify_dense() {
    constexpr std::size_t largest = std::size_t{1} << 16U;
    if (dense_.size() > largest) return;
    for (std::size_t b = dense_.indices.size(); b-- > 1;)
      for (std::size_t a = 0; a < b && !join_if_diagonal(a, b);) ++a;
    for (std::size_t a = dense_.indices.size(); a-- > 0;) {
      Class& own = class_of(dense_.indices[a]);
      if (own.uses == 1 || !dense_.is_constant_along(a) || has_coherence(dense_.indices[a])) continue;
      --own.uses;
      dense_.take_first(a);
    }
  }

  bool join_if_diagonal(std::size_t a, std::size_t b) {
    if (!dense_.is_diagonal_in(a, b)) return false;
    const Index first = dense_.indices[a], second = dense_.indices[b];
    Class &joined = class_of(first), &other = class_of(second);
    if (joined.pinned || other.pinned) return false;
    support_.lock(first);
    support_.lock(second);
    joined.uses += other.uses - 1;
    joined.kept |= other.kept;
    other.parent = joined.parent;
    dense_.take_diagonal(a, b);
    return true;
  }

  RawNetwork<T>& raw_;
  const Domains& domains_;
  Support<T> support_;
  std::vector<Class> classes_;
  Memo<const void*> gathered_;
  DenseFactor<T> dense_{domains_, raw_.arena};
  DenseFactor<std::uint32_t> function_{domains_, raw_.arena};
  std::vector<Axis> axes_, other_axes_;
  std::vector<std::size_t> rows_, columns_, places_;
};

}  // namespace

template <class T>
SimplifiedNetwork<T> simplify(RawNetwork<T> raw, std::span<const Index> kept) {
  Simplifier<T> simplifier(raw, kept);
  SimplifiedNetwork<T> simplified = simplifier.run() ? simplifier.result() : SimplifiedNetwork<T>{};
  simplified.loss = simplifier.loss;
  simplified.flushed = simplifier.flushed;
  return simplified;
}

template SimplifiedNetwork<double> simplify(RawNetwork<double>, std::span<const Index>);
template SimplifiedNetwork<Complex> simplify(RawNetwork<Complex>, std::span<const Index>);
template SimplifiedNetwork<BigFloat> simplify(RawNetwork<BigFloat>, std::span<const Index>);
template SimplifiedNetwork<BigComplex> simplify(RawNetwork<BigComplex>, std::span<const Index>);

}  // namespace qpn::engine
