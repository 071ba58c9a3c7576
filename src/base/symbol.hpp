#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace qpn {

/// Interned text, which copies, compares and hashes as a pointer. A default symbol is empty.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::string_view text);

  [[nodiscard]] std::string_view text() const { return text_ != nullptr ? *text_ : std::string_view(); }
  [[nodiscard]] bool empty() const { return text_ == nullptr; }
  [[nodiscard]] std::size_t hash() const { return std::hash<const void*>()(text_); }
  friend bool operator==(Symbol, Symbol) = default;

 private:
  const std::string* text_ = nullptr;
};

/// Hashes any type that has a `hash()`.
struct Hash {
  template <class T>
  std::size_t operator()(const T& value) const {
    return value.hash();
  }
};

constexpr std::size_t mix_hashes(std::size_t a, std::size_t b) { return a * 0x9E3779B97F4A7C15ULL + b; }

}  // namespace qpn
