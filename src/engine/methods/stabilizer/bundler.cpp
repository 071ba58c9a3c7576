#include "engine/methods/stabilizer/bundler.hpp"

#include <algorithm>
#include <tuple>

#include "engine/methods/stabilizer/random.hpp"

namespace qpn::engine::stabilizer {

void Bundler::pin(const Flips& set) {
  set.for_each([&](std::uint32_t bit) { ++pins_[bit]; });
}

void Bundler::unpin(const Flips& set) {
  set.for_each([&](std::uint32_t bit) { --pins_[bit]; });
}

void Bundler::bundle(std::span<Flips* const> sets, ParityNetwork& network) {
  keys_.resize(network.bits);
  pins_.resize(network.bits);
  std::vector<std::uint32_t> bits;
  for (std::uint64_t count = 1; const Flips* const set : sets) {
    const Flips::Key key{scrambled(count), scrambled(count + 1)};
    count += 2;
    set->for_each([&](std::uint32_t bit) {
      if (pins_[bit] > 0) return;
      if (keys_[bit] == Flips::Key()) bits.push_back(bit);
      keys_[bit] = keys_[bit] ^ key;
    });
  }
  std::ranges::sort(bits, {},
                    [&](std::uint32_t bit) { return std::tuple(keys_[bit].low, keys_[bit].high, bit); });
  // From here on, only the first bit of a new bundle has a key, whose low half is the bundle's number from 1.
  for (auto first = bits.begin(); first != bits.end();) {
    const auto end =
        std::find_if(first, bits.end(), [&](std::uint32_t bit) { return keys_[bit] != keys_[*first]; });
    for (const auto bit : std::span(first, end)) keys_[bit] = {};
    if (end - first > 1) {
      Flips& bundle = network.bundles.emplace_back();
      for (const auto bit : std::span(first, end)) bundle.toggle(bit);
      bundle.toggle(network.bits++);
      keys_[*first].low = network.bundles.size();
    }
    first = end;
  }
  pins_.resize(network.bits);
  for (Flips* const set : sets) {
    Flips(*set).for_each([&](std::uint32_t bit) {
      if (keys_[bit].low != 0) *set ^= network.bundles[keys_[bit].low - 1];
    });
  }
  for (const auto bit : bits) keys_[bit] = {};
}

}  // namespace qpn::engine::stabilizer
