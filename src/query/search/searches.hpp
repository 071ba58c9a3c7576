#pragma once

#include <chrono>

#include "language/elaborate/cpts.hpp"
#include "query/search/constraints.hpp"
#include "query/search/optimum.hpp"
#include "query/search/options.hpp"

namespace qpn {

/// What a search or a fit runs in.
struct SearchHost {
  Program& program;
  Engine& engine;
  std::uint64_t seed;
  /// Valid until it is called again.
  std::function<Subject&(const syntax::NetRef&, const Scope&)> subject;
};

struct SearchOutcome {
  /// If it was interrupted, it is the best so far, and `Interrupted` is still to be thrown.
  Optimum optimum;
  /// With the unknowns as they were found.
  Scope scope;
  /// Set if the net's tables were unknown.
  std::optional<Cpts> tables;
  /// More words that the net's arguments need.
  std::vector<Setting> first_term;
};

/// What a search optimizes: a sum with a term for each of some nets, which differ in their arguments.
struct Measure {
  /// For each term, the values of more words.
  std::vector<std::vector<Setting>> terms{{}};
  std::function<Value(Subject&, const Scope&, std::size_t term)> of;
};

/// A `maximize`, `minimize` or `solve`, or a `fit` that follows the gradient.
class Searcher {
 public:
  /// Checks the unknowns, the options, and the net at their start. The measure is by default the search's
  /// objective.
  Searcher(const syntax::Search& search, const Scope& scope, SearchHost host, Measure measure = {});

  /// An error at the start is the user's; later ones only mark points where the net is not defined.
  SearchOutcome run();

 private:
  /// Gives the subject of a scope in which the unknowns are bound.
  using SubjectOf = std::function<Subject&(const Scope&)>;

  /// The net's tables with the values that are the last of `unknowns`, if they are unknown.
  [[nodiscard]] std::optional<Cpts> tables_at(std::span<const Value> unknowns) const;
  /// The objective, and then the sides of the constraints.
  [[nodiscard]] std::vector<Value> outputs(std::span<const Value> unknowns,
                                           const SubjectOf& subject_of) const;
  std::vector<Value> plain_outputs(const optimize::Point& point);
  std::vector<Value> outputs_at_start();

  /// Calls `evaluate(subject, scope)` with the unknowns at a point.
  Value at_point(const optimize::Point& point, const std::function<Value(Subject&, const Scope&)>& evaluate);
  /// With `refines`, the sides of a comparison have six digits where they can.
  bool holds(const optimize::Point& point, bool refines);
  SearchOutcome find_threshold();
  /// Nothing if the search has to be run again with all digits.
  std::optional<SearchOutcome> run_with(Digits digits, std::span<const Value> at_start);
  /// The objective with six digits right, for which the point may have to move slightly.
  double printable_value(NetObjective& objective, optimize::Point& point);
  /// Learns the sizes of the objective and the constraints from a few random points.
  void calibrate(NetObjective& objective, std::span<const Value> at_start);
  optimize::Found search(const PreparedQuery& query, NetObjective& prepared);
  [[nodiscard]] bool lacks_digits(std::span<const Complex> prepared, std::span<const Complex> plain) const;
  void check_ending(NetObjective& objective, const optimize::Found& found,
                    std::span<const Complex> numbers) const;
  /// Throws if constraints with tiny sides seem to be met only by what rounding has left of those.
  void check_small_sides(const optimize::Point& point, std::span<const Complex> numbers);
  SearchOutcome outcome(const optimize::Found& found, double value);

  const syntax::Search& search_;
  SearchHost host_;
  Measure measure_;
  /// Null unless it solves one.
  const syntax::Expr* equation_;
  Unknowns unknowns_;
  std::optional<Cpts> tables_;
  Constraints constraints_;
  std::optional<std::size_t> restarts_;
  std::optional<double> seconds_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Aim aim_;
  optimize::Problem problem_;
  optimize::Point reference_;
};

/// The scope, with these variables too.
Scope with_settings(Scope scope, std::span<const Setting> settings);

/// The options that a search of this kind may have.
SearchOptions options_of(const syntax::Search& search, const Scope& scope);

/// The tables of the net that `make_nets` makes, or of all those. Throws a `query` error if there is none.
Cpts cpts_of(Program& program, const std::function<void(Cpts&)>& make_nets);

}  // namespace qpn
