#pragma once

#include "language/elaborate/program.hpp"
#include "query/result.hpp"
#include "query/search/search.hpp"

namespace qpn {

/// A `maximize`, `minimize` or `solve`, with its unknowns laid out as real parameters.
class Searcher {
 public:
  /// Evaluates an expression on the search's net, with the unknowns as they are in the scope.
  using Evaluate = std::function<Value(const syntax::Expr&, const Scope&)>;

  Searcher(const syntax::Search& search, Scope scope);

  [[nodiscard]] std::vector<double> start() const;
  /// The search's scope, with the unknowns at a point.
  [[nodiscard]] Scope at(std::span<const double> point) const;

  struct Outcome {
    Result optimum;
    Scope scope;
  };
  /// An error at the start is the user's; later ones only mark points where the net is not defined.
  [[nodiscard]] Outcome run(const Evaluate& evaluate, Program& program, std::uint64_t seed) const;

 private:
  [[nodiscard]] std::vector<Setting> settings(std::span<const double> point) const;
  [[nodiscard]] search::Found threshold(const Evaluate& evaluate) const;

  const syntax::Search& search_;
  Scope scope_;
  std::vector<search::Parameter> parameters_;
  /// For each unknown that is a list, its length.
  std::vector<std::optional<std::size_t>> lengths_;
};

}  // namespace qpn
