#include "query/bound/sets/collins_gisin.hpp"

namespace qpn::bound {
namespace {

/// One party's probability of an outcome for a setting, as a sum over its digits.
std::vector<Term> expansion(const Stage& party, std::size_t cell) {
  const auto first = 1 + cell / party.outcomes * (party.outcomes - 1), outcome = cell % party.outcomes;
  if (outcome + 1 < party.outcomes) return {{first + outcome, 1}};
  std::vector<Term> terms{{0, 1}};
  for (std::size_t other = 0; other < outcome; ++other) terms.push_back({first + other, -1});
  return terms;
}

/// What that probability adds to the digits.
std::vector<Term> contribution(const Stage& party, std::size_t cell) {
  std::vector<Term> terms{{0, 1 / static_cast<double>(party.settings)}};
  if (cell % party.outcomes + 1 < party.outcomes) terms.push_back(expansion(party, cell)[0]);
  return terms;
}

void add_multiple(double& total, double factor, double term) { total += factor * term; }
void add_multiple(Sum& total, double factor, const Sum& term) { total.add(factor, term); }

enum class Direction : bool { to_marginals, to_cells };

/// Applies a tensor product of one sparse matrix for each party, which `row` gives for each of its cells.
template <class Number>
std::vector<Number> along_parties(std::span<const Stage> parties, std::vector<Number> numbers,
                                  std::vector<Term> (*row)(const Stage&, std::size_t), Direction direction) {
  const bool to_cells = direction == Direction::to_cells;
  std::size_t before = 1;
  for (const auto& party : parties) {
    const auto cells = party.settings * party.outcomes, digits = CollinsGisin::digits(party);
    const auto from = to_cells ? digits : cells, to = to_cells ? cells : digits;
    const auto after = numbers.size() / before / from;
    std::vector<Number> next(before * to * after);
    for (std::size_t cell = 0; cell < cells; ++cell) {
      for (const auto& term : row(party, cell)) {
        const auto source = to_cells ? term.index : cell, target = to_cells ? cell : term.index;
        for (std::size_t i = 0; i < before; ++i)
          for (std::size_t j = 0; j < after; ++j)
            add_multiple(next[(i * to + target) * after + j], term.value,
                         numbers[(i * from + source) * after + j]);
      }
    }
    numbers = std::move(next);
    before *= to;
  }
  return numbers;
}

}  // namespace

CollinsGisin::CollinsGisin(const Scenario& scenario) : parties_(scenario.stages) {
  for (const auto& party : parties_) size_ *= digits(party);
}

std::vector<Term> CollinsGisin::cell(std::size_t index) const {
  std::vector<Term> terms{{0, 1}};
  std::size_t stride = 1;
  for (auto party = parties_.rbegin(); party != parties_.rend(); stride *= digits(*party++)) {
    const auto cells = party->settings * party->outcomes;
    std::vector<Term> longer;
    for (const auto& own : expansion(*party, index % cells))
      for (const auto& term : terms)
        longer.push_back({own.index * stride + term.index, own.value * term.value});
    terms = std::move(longer);
    index /= cells;
  }
  return terms;
}

Functional CollinsGisin::functional(const Functional& of_cells) const {
  std::vector<double> totals(size_);
  for (const auto& term : of_cells.terms)
    for (const auto& part : cell(term.index)) totals[part.index] += part.value * term.value;
  Functional result{of_cells.constant + totals[0]};
  for (std::size_t i = 1; i < size_; ++i)
    if (totals[i] != 0) result.terms.push_back({i, totals[i]});
  return result;
}

std::vector<Sum> CollinsGisin::coefficients(const Lagrangian& of_cells) const {
  auto result = along_parties(parties_, of_cells.coefficients, expansion, Direction::to_marginals);
  result[0].add(1, of_cells.constant);
  return result;
}

std::vector<Term> CollinsGisin::marginals(const Strategy& strategy) const {
  std::vector<Term> terms{{0, 1}};
  for (std::size_t p = 0; p < parties_.size(); ++p) {
    const auto& party = parties_[p];
    std::vector<Term> longer;
    for (const auto& term : terms) {
      const auto first = term.index * digits(party);
      longer.push_back({first, 1});
      for (std::size_t x = 0; x < party.settings; ++x)
        if (strategy[p][x] + 1 < party.outcomes)
          longer.push_back({first + 1 + x * (party.outcomes - 1) + strategy[p][x], 1});
    }
    terms = std::move(longer);
  }
  return terms;
}

std::vector<double> CollinsGisin::marginals(std::vector<double> table) const {
  return along_parties(parties_, std::move(table), contribution, Direction::to_marginals);
}

std::vector<double> CollinsGisin::cell_coefficients(std::vector<double> of_marginals) const {
  return along_parties(parties_, std::move(of_marginals), contribution, Direction::to_cells);
}

std::vector<double> CollinsGisin::table(std::vector<double> marginals) const {
  return along_parties(parties_, std::move(marginals), expansion, Direction::to_cells);
}

}  // namespace qpn::bound
