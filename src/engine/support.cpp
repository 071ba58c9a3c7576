#include "engine/support.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/interrupt.hpp"

namespace qpn::engine {

template <class T>
Support<T>::Support(RawNetwork<T>& raw)
    : raw_(raw), changed_(raw.domains.count()), visited_(raw.factors.size()) {}

template <class T>
bool Support<T>::narrow_all() {
  constexpr int most_sweeps = 12;
  const std::size_t count = raw_.factors.size();
  std::vector<bool> were_whole(raw_.domains.count());
  for (Index index = 0; index < were_whole.size(); ++index) were_whole[index] = raw_.domains.whole(index);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    const std::uint32_t before = clock_;
    for (std::size_t at = 0; at < count; ++at)
      if (!refresh(sweep % 2 == 0 ? at : count - 1 - at)) return false;
    if (clock_ == before) break;
  }
  spare_shared_tables(were_whole);
  return true;
}

/// A table is copied for each way in which its domains narrow, as at each step of a spreading random walk.
/// Where that would fill the memory, it is left whole.
template <class T>
void Support<T>::spare_shared_tables(const std::vector<bool>& were_whole) {
  constexpr std::size_t most_copied = std::size_t{1} << 23U;
  Domains& domains = raw_.domains;
  Memo<bool> copies;
  std::unordered_map<const T*, std::size_t> copied;
  for (const Factor& factor : raw_.factors) {
    const auto indices = raw_.indices_of(factor);
    if (!factor.entries || domains.size(indices) < memo_from) continue;
    if (copies.try_emplace({factor.entries, domains.signature(indices)}).second)
      copied[factor.entries] += domains.size(indices);
  }
  for (const Factor& factor : raw_.factors) {
    const auto indices = raw_.indices_of(factor);
    const auto table = copied.find(factor.entries);
    if (table == copied.end() || table->second <= std::max(most_copied, 4 * domains.dimension(indices)))
      continue;
    for (const Index index : indices) {
      if (were_whole[index] && domains.size(index) > 1) domains.restore(index);
      lock(index);
    }
  }
}

template <class T>
bool Support<T>::refresh(std::size_t factor) {
  const auto is_newer = [&](Index index) {
    return changed_[index] > visited_[factor] && changed_[index] != locked;
  };
  if (visited_[factor] != 0 && std::ranges::none_of(raw_.indices_of(raw_.factors[factor]), is_newer))
    return true;
  const bool possible = narrow(raw_.factors[factor]);
  visited_[factor] = clock_;
  return possible;
}

template <class T>
bool Support<T>::narrow(const Factor& factor) {
  check_interrupt();
  if (factor.rank == 0) return *factor.entries != T{};
  if (!find_support(factor)) return true;
  const std::uint8_t* flags = supported_.data();
  for (const Index index : raw_.indices_of(factor)) {
    if (changed_[index] != locked &&
        raw_.domains.retain(index, [&](std::uint32_t value) { return flags[value]; }))
      changed_[index] = ++clock_;
    if (raw_.domains.size(index) == 0) return false;
    flags += raw_.domains.dimension(index);
  }
  return true;
}

/// Sets `supported_`, unless the factor plainly has no zero.
template <class T>
bool Support<T>::find_support(const Factor& factor) {
  const Domains& domains = raw_.domains;
  const auto indices = raw_.indices_of(factor);
  const std::size_t size = domains.dimension(indices);
  std::vector<std::uint8_t>* remembered = nullptr;
  if (factor.entries && size >= memo_from) {
    const auto [place, is_new] = memo_.try_emplace({factor.entries, domains.signature(indices)});
    remembered = &place->second;
    if (!is_new) return !(supported_ = *remembered).empty();
  }
  // Looking for a zero must not cost much more than the scan that it may save.
  if (factor.entries && size <= 16 * domains.size(indices) &&
      std::find(factor.entries, factor.entries + size, T{}) == factor.entries + size)
    return false;

  std::size_t values = 0;
  for (const Index index : indices) values += domains.dimension(index);
  supported_.assign(values, 0);
  if (factor.entries) {
    scan_dense(factor);
  } else {
    scan_function(factor);
  }
  if (remembered) *remembered = supported_;
  return true;
}

template <class T>
void Support<T>::scan_dense(const Factor& factor) {
  const Domains& domains = raw_.domains;
  domains.lay_out(raw_.indices_of(factor), axes_);
  const auto row_axes = std::span(axes_).first(domains.leading(axes_));
  const auto column_axes = std::span(axes_).subspan(row_axes.size());
  domains.list_offsets(row_axes, rows_);
  domains.list_offsets(column_axes, columns_);
  row_hits_.resize(rows_.size());
  column_hits_.assign(columns_.size(), 0);
  const std::span<const std::size_t> columns = columns_;
  std::uint8_t* const column_hits = column_hits_.data();
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const T* const entries = factor.entries + rows_[row];
    std::uint8_t any = 0;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const std::uint8_t hit = entries[columns[column]] != T{};
      column_hits[column] |= hit;
      any |= hit;
    }
    row_hits_[row] = any;
  }
  project(column_axes, column_hits_, project(row_axes, row_hits_, supported_.data()));
}

template <class T>
void Support<T>::scan_function(const Factor& factor) {
  const Domains& domains = raw_.domains;
  const auto indices = raw_.indices_of(factor);
  const Index output = indices.back();
  domains.lay_out(indices.first(factor.rank - 1), axes_);
  domains.list_offsets(axes_, rows_);
  column_hits_.assign(domains.dimension(output), 0);
  for (const std::uint32_t value : domains.values(output)) column_hits_[value] = 1;
  std::uint8_t* const reached = &supported_[supported_.size() - domains.dimension(output)];
  row_hits_.resize(rows_.size());
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const std::uint32_t value = factor.rows[rows_[row]];
    row_hits_[row] = column_hits_[value];
    reached[value] = 1;
  }
  project(axes_, row_hits_, supported_.data());
}

/// Flags the values of each of `axes` that have a hit, and returns the place after their flags.
template <class T>
std::uint8_t* Support<T>::project(std::span<const Axis> axes, const std::vector<std::uint8_t>& hits,
                                  std::uint8_t* flags) {
  std::size_t run = hits.size();
  for (const Axis& axis : axes) {
    const auto values = raw_.domains.values(axis.index);
    run /= values.size();
    for (auto next = hits.begin(); next != hits.end();) {
      for (const std::uint32_t value : values) {
        if (!flags[value])
          flags[value] = std::any_of(next, next + run, [](std::uint8_t hit) { return hit != 0; });
        next += run;
      }
    }
    flags += raw_.domains.dimension(axis.index);
  }
  return flags;
}

template class Support<double>;
template class Support<tensor::Complex>;
template class Support<BigFloat>;
template class Support<BigComplex>;

}  // namespace qpn::engine
