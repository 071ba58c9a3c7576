#pragma once

#include <string>
#include <unordered_map>

#include "query/bound/sets/problem.hpp"

namespace qpn::bound {

/// The pattern of an NPA moment matrix (Navascués, Pironio and Acín, New J. Phys. 10, 073013, 2008). Its rows
/// are products of the parties' projectors, and its entry (u, v) is the *moment* Re <u† v>. Row 0 is the
/// empty product, and moment 0 is the number 1.
class MomentMatrix {
 public:
  /// Stands for a product that is zero.
  static constexpr std::uint32_t zero = UINT32_MAX;

  /// Throws a `limit` error if it is too large.
  MomentMatrix(const Scenario& scenario, std::optional<std::size_t> level);

  [[nodiscard]] std::size_t rows() const { return basis_.size(); }
  [[nodiscard]] std::size_t moments() const { return moments_.size(); }
  [[nodiscard]] std::uint32_t at(std::size_t row, std::size_t column) const;
  /// The moment that is a marginal of `CollinsGisin`, unless the level is too low to have it.
  [[nodiscard]] std::optional<std::size_t> moment_of(std::size_t marginal) const;
  /// The product of a row and a sum of marginals' projectors, as a sum of rows, if it is one.
  [[nodiscard]] std::optional<std::vector<Term>> product(std::size_t row,
                                                         std::span<const Term> marginals) const;

 private:
  /// Positions in `projectors_`, party by party.
  using Word = std::u16string;
  struct Projector {
    std::size_t party, setting;
  };

  [[nodiscard]] Word word_of(std::size_t marginal) const;
  [[nodiscard]] Word adjoint(Word word) const;
  /// Nothing if it is zero.
  [[nodiscard]] std::optional<Word> times(const Word& left, const Word& right) const;

  std::vector<Stage> parties_;
  std::vector<Projector> projectors_;
  std::vector<Word> basis_;
  std::unordered_map<Word, std::uint32_t> rows_, moments_;
  /// Packed.
  std::vector<std::uint32_t> entries_;
};

}  // namespace qpn::bound
