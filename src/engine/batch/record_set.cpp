#include "engine/batch/record_set.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

namespace qpn::engine {

std::size_t RecordSet::insert(std::span<const Cell> record) {
  const auto probe = [&](std::size_t hash, auto is_match) -> std::size_t& {
    std::size_t at = hash & (buckets_.size() - 1);
    while (buckets_[at] != 0 && !is_match(buckets_[at] - 1)) at = (at + 1) & (buckets_.size() - 1);
    return buckets_[at];
  };
  if (2 * size() >= buckets_.size()) {
    buckets_.assign(std::max<std::size_t>(2 * buckets_.size(), 64), 0);
    for (std::size_t number = 0; number < size(); ++number)
      probe(hashes_[number], [](std::size_t) { return false; }) = number + 1;
  }
  const std::size_t hash =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(record.data()), record.size_bytes()});
  std::size_t& bucket = probe(hash, [&](std::size_t number) {
    return hashes_[number] == hash && std::ranges::equal(records(number, 1), record);
  });
  if (bucket == 0) {
    cells_.insert(cells_.end(), record.begin(), record.end());
    hashes_.push_back(hash);
    bucket = size();
  }
  return bucket - 1;
}

void RecordSet::clear() {
  cells_.clear();
  hashes_.clear();
  std::ranges::fill(buckets_, 0);
}

}  // namespace qpn::engine
