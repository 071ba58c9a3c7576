#include "write/emit/naming.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "base/interrupt.hpp"

namespace qpn {
namespace {

/// Spells the indices as part of the base where names of one base differ in sort, like those of a UAI file.
void flatten_mixed_bases(std::span<Variable> names) {
  std::unordered_map<Symbol, Sort, Hash> sorts;
  std::unordered_set<Symbol, Hash> mixed;
  for (const Variable& variable : names) {
    if (sorts.try_emplace(variable.name.base(), variable.sort).first->second != variable.sort) {
      mixed.insert(variable.name.base());
    }
  }
  for (Variable& variable : names) {
    if (mixed.contains(variable.name.base())) variable.name = Name(Symbol(variable.name.text()));
  }
}

class Renamer {
 public:
  explicit Renamer(std::size_t count) { taken_.reserve(count); }

  bool take(const Variable& variable) {
    const std::string_view base = variable.name.base().text();
    if (base.empty() || base == "_") return false;
    return sorts_.try_emplace(variable.name.base(), variable.sort).first->second == variable.sort &&
           taken_.insert(variable.name).second;
  }

  /// `q'[3]` becomes `q_2[3]`, `q_3[3]` and so on.
  void rename(Variable& variable) {
    std::string_view stem = variable.name.base().text();
    stem = stem.substr(0, stem.find_last_not_of('\'') + 1);
    if (stem.empty() || stem == "_") stem = variable.sort.is_quantum() ? "q" : "V";
    const std::vector<std::int32_t> indices = variable.name.indices();
    std::size_t& suffix = last_suffixes_.try_emplace(Name(Symbol(stem), indices), 1).first->second;
    do {
      variable.name = Name(Symbol(fmt::format("{}_{}", stem, ++suffix)), indices);
    } while (!take(variable));
  }

 private:
  std::unordered_set<Name, Hash> taken_;
  std::unordered_map<Symbol, Sort, Hash> sorts_;
  std::unordered_map<Name, std::size_t, Hash> last_suffixes_;
};

}  // namespace

void make_distinct(std::vector<Variable>& names, std::size_t visible) {
  flatten_mixed_bases(std::span(names).first(visible));
  Renamer renamer(names.size());
  std::vector<Variable*> clashing;
  for (Variable& variable : names) {
    if (!renamer.take(variable)) clashing.push_back(&variable);
  }
  for (Variable* variable : clashing) {
    check_interrupt();
    renamer.rename(*variable);
  }
}

void make_spellable(std::vector<Variable>& names) {
  constexpr std::string_view forbidden = "`\r\n";
  bool changed = false;
  for (Variable& variable : names) {
    if (variable.name.base().text().find_first_of(forbidden) == std::string_view::npos) continue;
    std::string base(variable.name.base().text());
    std::ranges::replace_if(
        base, [&](char c) { return forbidden.find(c) != std::string_view::npos; }, '_');
    variable.name = Name(Symbol(base), variable.name.indices());
    changed = true;
  }
  if (changed) make_distinct(names, 0);
}

std::string plain_word(std::string_view text, std::string_view prefix) {
  std::string word;
  for (const char c : text) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      word += c;
    } else if (!word.empty() && word.back() != '_') {
      word += '_';
    }
  }
  if (word.ends_with('_')) word.pop_back();
  return word.empty() || std::isdigit(word[0]) != 0 ? std::string(prefix) + word : word;
}

std::string Words::fresh(const std::string& word) {
  const auto [entry, is_new] = next_suffix_.try_emplace(word, 2);
  if (is_new) return word;
  for (std::size_t& suffix = entry->second;;) {
    std::string candidate = fmt::format("{}_{}", word, suffix++);
    if (next_suffix_.try_emplace(candidate, 2).second) return candidate;
  }
}

}  // namespace qpn
