#pragma once

#include <optional>

#include "base/context.hpp"
#include "query/optimize/multistart.hpp"
#include "query/result.hpp"

namespace qpn {

/// What a search or a fit found.
struct Optimum {
  /// `maximum`, `minimum`, `solution` or `fit`.
  std::string kind;
  double value = 0;
  /// A box is a net.
  std::vector<Setting> unknowns;
  /// Of a fit, one for each unknown number.
  std::vector<std::optional<double>> errors;
  /// Those that ran to their end, and those of them that reached the value.
  std::size_t starts = 1, agreeing = 1;
  optimize::Found::Ending ending = optimize::Found::Ending::finished;
};

/// While it lives, the work that shows a search's best so far goes on although the search was interrupted.
class Finishing {
 public:
  explicit Finishing(optimize::Found::Ending ending) {
    if (ending == optimize::Found::Ending::interrupted) scope_.emplace(context_);
  }

 private:
  Context context_;
  std::optional<ContextScope> scope_;
};

Result result_of(const Optimum& optimum);

}  // namespace qpn
