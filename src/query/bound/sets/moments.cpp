#include "query/bound/sets/moments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "query/bound/sets/collins_gisin.hpp"
#include "query/bound/solvers/semidefinite.hpp"

namespace qpn::bound {
namespace {

/// Counts the products without listing them. Past the limit on rows, a longer level only makes it larger.
double count_rows(const Scenario& scenario, std::optional<std::size_t> level) {
  if (!level) return static_cast<double>(CollinsGisin(scenario).size());
  std::vector<double> by_length(std::min(*level, limits::semidefinite_rows) + 1);
  by_length[0] = 1;
  for (const auto& party : scenario.stages) {
    const auto own = static_cast<double>(party.outcomes - 1), settings = static_cast<double>(party.settings);
    // `ending` counts the products of each length that end with a projector of this party.
    double ending = 0, shorter = 0;
    for (auto& count : by_length) {
      ending = std::min(ending * (settings - 1) * own + shorter * settings * own, 1e100);
      shorter = count;
      count += ending;
    }
  }
  return std::accumulate(by_length.begin(), by_length.end(), 0.0);
}

Error too_many_moments(std::string_view size, std::optional<std::size_t> level) {
  Error error(Code::limit, fmt::format("this level of the NPA hierarchy has {}", size));
  return level == 1 ? error
                    : std::move(error).hint("a lower level gives a weaker bound, as in `with level = 1`");
}

}  // namespace

MomentMatrix::MomentMatrix(const Scenario& scenario, std::optional<std::size_t> level)
    : parties_(scenario.stages), basis_(1) {
  if (const double count = count_rows(scenario, level); count > limits::semidefinite_rows)
    throw too_many_moments(fmt::format("a moment matrix of {}{:.6g} rows, and the limit is {}",
                                       count >= 1e100 || level > limits::semidefinite_rows ? "over " : "",
                                       count, limits::semidefinite_rows),
                           level);
  for (std::size_t party = 0; party < parties_.size(); ++party)
    for (std::size_t setting = 0; setting < parties_[party].settings; ++setting)
      projectors_.insert(projectors_.end(), parties_[party].outcomes - 1, {party, setting});
  for (std::size_t row = 0; row < basis_.size(); ++row) {
    const auto word = basis_[row];
    rows_.emplace(word, row);
    for (std::size_t letter = 0; letter < projectors_.size() && word.size() != level; ++letter) {
      const auto next = projectors_[letter], last = word.empty() ? next : projectors_[word.back()];
      if (word.empty() || next.party > last.party ||
          (level && next.party == last.party && next.setting != last.setting))
        basis_.push_back(word + static_cast<char16_t>(letter));
    }
  }
  for (std::size_t row = 0; row < basis_.size(); ++row) {
    check_interrupt();
    const auto left = adjoint(basis_[row]);
    for (std::size_t column = 0; column <= row; ++column) {
      const auto word = times(left, basis_[column]);
      entries_.push_back(
          word ? moments_.try_emplace(std::min(*word, adjoint(*word)), moments_.size()).first->second : zero);
    }
  }
  if (moments() > limits::semidefinite_unknowns)
    throw too_many_moments(fmt::format("{} unknown moments in {} rows, and the limit is {} unknowns",
                                       moments() - 1, rows(), limits::semidefinite_unknowns),
                           level);
}

std::uint32_t MomentMatrix::at(std::size_t row, std::size_t column) const {
  return entries_[packed(row, column)];
}

std::optional<std::size_t> MomentMatrix::moment_of(std::size_t marginal) const {
  const auto found = moments_.find(word_of(marginal));
  return found != moments_.end() ? std::optional<std::size_t>(found->second) : std::nullopt;
}

std::optional<std::vector<Term>> MomentMatrix::product(std::size_t row,
                                                       std::span<const Term> marginals) const {
  std::vector<Term> terms;
  for (const auto& term : marginals) {
    const auto word = times(basis_[row], word_of(term.index));
    if (!word) continue;
    const auto found = rows_.find(*word);
    if (found == rows_.end()) return std::nullopt;
    terms.push_back({found->second, term.value});
  }
  return terms;
}

MomentMatrix::Word MomentMatrix::word_of(std::size_t marginal) const {
  Word word;
  auto first = projectors_.size();
  for (auto party = parties_.rbegin(); party != parties_.rend(); ++party) {
    const auto digits = CollinsGisin::digits(*party);
    first -= digits - 1;
    if (marginal % digits > 0)
      word.insert(word.begin(), static_cast<char16_t>(first + marginal % digits - 1));
    marginal /= digits;
  }
  return word;
}

MomentMatrix::Word MomentMatrix::adjoint(Word word) const {
  for (auto start = word.begin(); start != word.end();) {
    const auto party = projectors_[*start].party;
    const auto end =
        std::find_if(start, word.end(), [&](char16_t each) { return projectors_[each].party != party; });
    std::reverse(start, end);
    start = end;
  }
  return word;
}

std::optional<MomentMatrix::Word> MomentMatrix::times(const Word& left, const Word& right) const {
  Word merged, word;
  std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(merged),
             [&](char16_t a, char16_t b) { return projectors_[a].party < projectors_[b].party; });
  for (const auto letter : merged) {
    if (word.empty() || projectors_[word.back()].party != projectors_[letter].party ||
        projectors_[word.back()].setting != projectors_[letter].setting)
      word.push_back(letter);
    else if (word.back() != letter)
      return std::nullopt;
  }
  return word;
}

}  // namespace qpn::bound
