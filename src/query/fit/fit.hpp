#pragma once

#include "query/fit/em.hpp"
#include "query/search/searches.hpp"

namespace qpn {

/// A `fit`.
class Fitter {
 public:
  /// Checks the net, the unknowns and the records.
  Fitter(const syntax::Search& search, const Scope& scope, SearchHost host);
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;

  SearchOutcome run();

 private:
  /// Groups the records by the columns that stand among the net's arguments.
  void group(const RecordTable& records, const Scope& at_start);

  const syntax::Search& search_;
  Scope scope_;
  SearchHost host_;
  /// The values of those columns in each group, and its records.
  std::vector<std::vector<Setting>> arguments_;
  std::vector<Evidence> evidence_;
  /// Unless the tables alone are unknown.
  std::optional<Searcher> searcher_;
};

/// Reads all the blocks of records that `next` gives, up to an empty one.
Evidence evidence_for(const Instance& net, const std::function<RecordTable()>& next,
                      Diagnostics& diagnostics);

/// Learns all the tables of the net that `make_net` makes. The outcome has no scope.
SearchOutcome fit_tables(const std::function<InstancePtr(Cpts&)>& make_net, const Evidence& evidence,
                         const EmOptions& options, Program& program, Engine& engine);

}  // namespace qpn
