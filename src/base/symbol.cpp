#include "base/symbol.hpp"

#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

namespace qpn {
namespace {

/// An open-addressed set, in which a look-up among millions of texts misses the cache about once.
class Interner {
 public:
  const std::string* intern(std::string_view text) {
    const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
    const std::lock_guard lock(mutex_);
    if (2 * texts_.size() >= slots_.size()) grow();
    auto place = hash % slots_.size();
    for (; slots_[place].number != 0; place = next(place))
      if (slots_[place].hash == hash && texts_[slots_[place].number - 1] == text)
        return &texts_[slots_[place].number - 1];
    texts_.emplace_back(text);
    slots_[place] = {hash, static_cast<std::uint32_t>(texts_.size())};
    return &texts_.back();
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    /// From 1; 0 in an empty slot.
    std::uint32_t number = 0;
  };

  [[nodiscard]] std::size_t next(std::size_t place) const {
    return place + 1 < slots_.size() ? place + 1 : 0;
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const auto slot : old) {
      if (slot.number == 0) continue;
      auto place = slot.hash % slots_.size();
      while (slots_[place].number != 0) place = next(place);
      slots_[place] = slot;
    }
  }

  std::mutex mutex_;
  std::deque<std::string> texts_;
  std::vector<Slot> slots_ = std::vector<Slot>(1024);
};

}  // namespace

Symbol::Symbol(std::string_view text) {
  // Never freed: symbols in static objects outlive any destructor.
  static auto* const interner = new Interner();
  if (!text.empty()) text_ = interner->intern(text);
}

}  // namespace qpn
