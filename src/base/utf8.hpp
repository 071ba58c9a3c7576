#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/text.hpp"

namespace qpn {

/// The offset of the first byte that does not start a well-formed UTF-8 character, if there is one.
constexpr std::optional<std::size_t> first_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const std::size_t bytes = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (bytes > 1) {
      if (lead < 0xC2 || lead > 0xF4 || at + bytes > text.size()) return at;
      for (std::size_t i = 1; i < bytes; ++i)
        if (!continues_character(text[at + i])) return at;
      // Overlong forms, surrogates, and code points past the last.
      const auto second = static_cast<unsigned char>(text[at + 1]);
      if ((lead == 0xE0 && second < 0xA0) || (lead == 0xED && second > 0x9F) ||
          (lead == 0xF0 && second < 0x90) || (lead == 0xF4 && second > 0x8F))
        return at;
    }
    at += bytes;
  }
  return std::nullopt;
}

}  // namespace qpn
