#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"

namespace qpn::formats {

/// A Bayesian network as a file gives it. It may still have a cycle.
struct Network {
  struct Node {
    std::string name;
    /// Whether it is a step in the definition of another node, and no variable of the file.
    bool hidden = false;
    std::uint32_t size = 0;
    /// Empty where the file only counts the states.
    std::vector<std::string> labels;
    std::vector<std::uint32_t> parents;
    /// A row that sums to 1 for each value of the parents, the last parent varying fastest.
    std::vector<double> probabilities;
    Span span;
    Span table_span;
  };

  std::vector<Node> nodes;
  /// Whether the file gives its variables numbers instead of names.
  bool numbered = false;
  /// Warnings and notes.
  std::vector<Diagnostic> remarks;
};

/// Each of these throws an `Error` with its place.
Network read_bif(const SourceFile& file);
Network read_hugin(const SourceFile& file);
Network read_uai(const SourceFile& file);
/// XMLBIF or XDSL, as the root element says.
Network read_xml(const SourceFile& file);

/// A variable and its state, each counted from 0.
struct Observation {
  std::uint32_t variable = 0;
  std::uint32_t state = 0;
  Span span;
};

std::vector<Observation> read_uai_evidence(const SourceFile& file);

}  // namespace qpn::formats
