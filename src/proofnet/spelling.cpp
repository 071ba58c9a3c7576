#include "proofnet/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace qpn {
namespace {

constexpr std::array<std::string_view, 23> reserved_words{
    "import", "const", "fn",   "type", "var",   "where", "box", "net", "proof", "query",   "assert",  "for",
    "in",     "if",    "then", "else", "match", "and",   "or",  "xor", "not",   "discard", "conclude"};

/// The length of the letter or digit that starts UTF-8 text, or 0. Of letters, this knows the Latin, Greek
/// and Cyrillic ones; backticks do no harm around the others.
std::size_t word_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return std::isalnum(lead) != 0 || lead == '_' ? 1 : 0;
  if (text.starts_with("×") || text.starts_with("÷")) return 0;
  const bool is_letter = (lead >= 0xC3 && lead <= 0xC9) || (lead >= 0xCE && lead <= 0xD3);
  return is_letter && text.size() > 1 ? 2 : 0;
}

bool is_plain_word(std::string_view text) {
  std::string_view stem = text.substr(0, text.find_last_not_of('\'') + 1);
  if (stem.empty() || (stem[0] >= '0' && stem[0] <= '9') || text == "π") return false;
  for (std::size_t length = 1; length > 0 && !stem.empty(); stem.remove_prefix(length))
    length = word_character(stem);
  return stem.empty() && std::ranges::find(reserved_words, text) == reserved_words.end();
}

}  // namespace

std::string spell_identifier(std::string_view text) {
  return is_plain_word(text) ? std::string(text) : fmt::format("`{}`", text);
}

std::string spell(const Name& name) {
  std::string base = spell_identifier(name.base().text());
  return name.rank() == 0 ? base : fmt::format("{}[{}]", base, fmt::join(name.indices(), ", "));
}

}  // namespace qpn
