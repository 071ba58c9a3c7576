#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/symbol.hpp"

namespace qpn {

/// An identifier with optional integer indices: `X`, `q[3]`, `S[1, 2]`.
class Name {
 public:
  Name() = default;
  explicit Name(Symbol base) : base_(base) {}
  Name(Symbol base, std::int32_t index) : base_(base), last_(index), rank_(1) {}
  Name(Symbol base, std::span<const std::int32_t> indices);

  [[nodiscard]] Symbol base() const { return base_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::vector<std::int32_t> indices() const;
  /// As results and messages show it, without backticks.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] std::size_t hash() const {
    return mix_hashes(mix_hashes(base_.hash(), leading_.hash()), last_ + rank_);
  }
  friend bool operator==(const Name&, const Name&) = default;

 private:
  Symbol base_;
  /// The bytes of all indices but the last, interned to keep names small and trivially copied.
  Symbol leading_;
  std::int32_t last_ = 0;
  std::uint32_t rank_ = 0;
};

}  // namespace qpn
