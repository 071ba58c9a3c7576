#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/span.hpp"
#include "language/elaborate/instance.hpp"

namespace qpn {

/// A value for each combination of some names' labels, the last varying fastest. With no names, it is
/// one plain value.
struct Grid {
  /// Bare targets, then bare conditions.
  std::vector<Variable> names;
  std::size_t target_count = 0;
  /// A list with an item for each combination.
  Value values;
  /// Which items have no value, since their conditions are impossible; empty if all have one.
  std::vector<bool> missing;
  /// What the items are: `P`, `E`, `state`, `value` and so on.
  std::string heading = "value";
  /// The quantum names that the matrices of a semantics are over.
  std::vector<std::string> qubits;

  [[nodiscard]] bool is_missing(std::size_t item) const { return !missing.empty() && missing[item]; }
  /// An item's combination, as `X = 0, Y = 1`.
  [[nodiscard]] std::string labels_text(std::size_t item) const;
  /// The position of each name's label in an item's combination.
  [[nodiscard]] std::vector<std::uint32_t> positions(std::size_t item) const;
};

struct Posteriors {
  std::vector<Variable> names;
  std::vector<std::vector<double>> probabilities;
};

struct BestAssignment {
  std::vector<Variable> names;
  std::vector<std::uint32_t> positions;
  double probability = 0;
};

struct Draws {
  std::vector<Variable> names;
  std::size_t count = 0;
  /// The positions of the labels, one sample after another.
  std::vector<std::uint32_t> positions;
};

/// A loop variable or an unknown, with its value.
struct Setting {
  std::string name;
  Value value;
};

/// The best point that a search found.
struct Optimum {
  /// `maximum`, `minimum` or `solution`.
  std::string kind;
  std::vector<Setting> unknowns;
  double value = 0;
};

/// Stands for a semantics that is too large to show unasked.
struct TooLarge {
  std::string hint;
};

struct Result {
  /// The text of the expression, or of the net for a semantics.
  std::string query;
  /// The same for each point of a sweep.
  Span span;
  /// The title of the net, with its arguments.
  std::string net_title;
  /// The net itself, kept for `Posteriors`, which are drawn on it.
  InstancePtr net;
  /// Set when the result stands for the net as a whole.
  std::string sequent;
  /// The variables of the loops around the query, outermost first.
  std::vector<Setting> sweep;
  std::optional<double> log_evidence;
  std::variant<Grid, Posteriors, BestAssignment, Draws, Optimum, TooLarge> answer;
};

}  // namespace qpn
