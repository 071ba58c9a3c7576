#include "base/name.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace qpn {

Name::Name(Symbol base, std::span<const std::int32_t> indices) : base_(base), rank_(indices.size()) {
  if (indices.empty()) return;
  last_ = indices.back();
  leading_ = Symbol({reinterpret_cast<const char*>(indices.data()), indices.size_bytes() - sizeof last_});
}

std::vector<std::int32_t> Name::indices() const {
  std::vector<std::int32_t> all(rank_, last_);
  std::ranges::copy(leading_.text(), reinterpret_cast<char*>(all.data()));
  return all;
}

std::string Name::text() const {
  if (rank_ == 0) return std::string(base_.text());
  return fmt::format("{}[{}]", base_.text(), fmt::join(indices(), ", "));
}

}  // namespace qpn
