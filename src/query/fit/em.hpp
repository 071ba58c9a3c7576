#pragma once

#include <optional>

#include "language/elaborate/cpts.hpp"
#include "query/fit/likelihood.hpp"
#include "query/optimize/multistart.hpp"

namespace qpn {

struct EmOptions {
  /// A count that is added to every entry.
  double prior = 0;
  /// After the net's own tables, the starts are random.
  std::size_t starts = 1;
  std::optional<double> seconds;
  std::uint64_t seed = 0;
};

struct Learned {
  double log_likelihood = 0;
  /// Through the records.
  std::size_t passes = 0;
  optimize::Found::Ending ending = optimize::Found::Ending::finished;
};

/// Sets the replacements of `cpts` to the most likely tables, or to uniform ones if a record is impossible
/// whatever they are. `make_net` makes the net with the replacements that they have when it is called.
Learned learn_tables(Cpts& cpts, const std::function<InstancePtr()>& make_net, Engine& engine,
                     const Evidence& evidence, const EmOptions& options);

}  // namespace qpn
