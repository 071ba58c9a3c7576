#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace qpn {
namespace {

/// Edit distance in which letter case is free and swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(old.begin(), old.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
    older.swap(old);
    old.swap(row);
  }
  return old.back();
}

}  // namespace

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> candidates) {
  constexpr std::size_t longest_word = 100;
  if (word.size() > longest_word) return std::nullopt;
  std::optional<std::string> nearest;
  std::size_t bound = word.size() / 3 + 1;
  for (const auto& candidate : candidates) {
    if (candidate == word || candidate.size() > word.size() + bound) continue;
    // Of two equally near words, the same one is chosen in whatever order they come.
    if (const auto distance = edit_distance(word, candidate);
        distance < bound || (distance == bound && nearest && candidate < *nearest)) {
      bound = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace qpn
