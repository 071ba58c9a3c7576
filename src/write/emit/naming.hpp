#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/sort.hpp"

namespace qpn {

/// Renames variables, the earlier ones last of all, until no two are alike and all that share a base share
/// a sort, as `var` demands. The first `visible` are the sequent's, and keep their text.
void make_distinct(std::vector<Variable>& names, std::size_t visible);

/// Replaces the characters that no identifier may hold, even between backticks, keeping names distinct.
void make_spellable(std::vector<Variable>& names);

/// The text with each run of characters other than ASCII letters and digits made one `_`, or dropped at
/// either end. It starts with `prefix` if it would not start with a letter.
std::string plain_word(std::string_view text, std::string_view prefix);

/// Hands out words that differ from each other.
class Words {
 public:
  void reserve(std::string_view word) { next_suffix_.try_emplace(std::string(word), 2); }
  /// The word itself, or else the first of `word_2`, `word_3` ... that is free.
  std::string fresh(const std::string& word);

 private:
  std::unordered_map<std::string, std::size_t> next_suffix_;
};

}  // namespace qpn
