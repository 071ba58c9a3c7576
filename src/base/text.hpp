#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace qpn {

constexpr bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// The number of code points in UTF-8 text.
std::size_t count_characters(std::string_view text);

/// "1 output", "2 outputs".
std::string counted(std::size_t count, std::string_view noun);

/// The candidate that `word` is most likely a misspelling of, if any is near.
std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> candidates);

}  // namespace qpn
