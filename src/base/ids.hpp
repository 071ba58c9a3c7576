#pragma once

#include <cstddef>
#include <type_traits>

namespace qpn {

/// The position that a typed index, such as `LinkId`, stands for.
template <class Id>
requires std::is_enum_v<Id>
constexpr std::size_t index(Id id) { return static_cast<std::size_t>(id); }

/// The first `count` typed indices, for a range-based loop.
template <class Id>
struct IdRange {
  struct Iterator {
    std::size_t position;
    Id operator*() const { return static_cast<Id>(position); }
    void operator++() { ++position; }
    friend bool operator==(Iterator, Iterator) = default;
  };

  std::size_t count;
  [[nodiscard]] Iterator begin() const { return {0}; }
  [[nodiscard]] Iterator end() const { return {count}; }
};

}  // namespace qpn
