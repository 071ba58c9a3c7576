#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <vector>

namespace qpn {

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// Asks for the whole huge pages within some memory that has not been touched yet, which spares most page
/// faults, and most misses of the cache of addresses.
void prefer_huge_pages(std::span<std::byte> bytes);

/// `reserve`, for a vector that may be large. One that must grow at least doubles.
template <class T>
void reserve_pages(std::vector<T>& vector, std::size_t count) {
  if (count <= vector.capacity()) return;
  std::vector<T> larger;
  larger.reserve(std::max(count, 2 * vector.capacity()));
  prefer_huge_pages(std::as_writable_bytes(std::span(larger.data(), larger.capacity())));
  larger.assign(std::make_move_iterator(vector.begin()), std::make_move_iterator(vector.end()));
  vector.swap(larger);
}

/// Makes a vector that may be large hold `count` of one value.
template <class T>
void assign_pages(std::vector<T>& vector, std::size_t count, const T& value = {}) {
  vector.clear();
  reserve_pages(vector, count);
  vector.resize(count, value);
}

}  // namespace qpn
