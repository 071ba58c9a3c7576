#pragma once

#include "query/bound/sets/problem.hpp"

namespace qpn::bound {

/// The independent numbers of a behaviour that does not signal (Collins and Gisin, J. Phys. A 37, 1775,
/// 2004). Each *marginal* is the probability that some parties, with given settings, have given outcomes
/// other than their last. A marginal has a digit for each party, the last varying fastest: 0 if the party
/// takes no part, and otherwise `1 + setting * (outcomes - 1) + outcome`. So marginal 0 is the number 1.
class CollinsGisin {
 public:
  explicit CollinsGisin(const Scenario& scenario);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// How many values a party's digit has.
  static std::size_t digits(const Stage& party) { return 1 + party.settings * (party.outcomes - 1); }

  /// The probability of a cell, as a sum of marginals.
  [[nodiscard]] std::vector<Term> cell(std::size_t index) const;
  /// The same function of marginals, with no term for marginal 0.
  [[nodiscard]] Functional functional(const Functional& of_cells) const;
  /// The coefficient of each marginal; the constant goes to marginal 0.
  [[nodiscard]] std::vector<Sum> coefficients(const Lagrangian& of_cells) const;
  /// The marginals that are 1 for a strategy.
  [[nodiscard]] std::vector<Term> marginals(const Strategy& strategy) const;

  /// The marginals of a table of probabilities, averaged over the settings of the parties that take no part.
  [[nodiscard]] std::vector<double> marginals(std::vector<double> table) const;
  /// The transpose of that: coefficients for cells, from those for marginals.
  [[nodiscard]] std::vector<double> cell_coefficients(std::vector<double> of_marginals) const;
  /// The table that has these marginals.
  [[nodiscard]] std::vector<double> table(std::vector<double> marginals) const;

 private:
  std::vector<Stage> parties_;
  std::size_t size_ = 1;
};

}  // namespace qpn::bound
