#pragma once

#include <map>
#include <string>
#include <vector>

#include "proofnet/assemble/net_builder.hpp"

namespace qpn::test {

/// A name of one letter: a bit in upper case, and a qubit in lower case.
Variable letter(char name);

/// Conclusions in postfix: `X-A|Y-B|*` is `|- (X -o A) * (Y -o B)`.
Sequent postfix(std::string_view text);

/// A table of the right shape, with no numbers.
TablePtr blank_table(std::string_view inputs, std::string_view outputs);

/// The place that a `Sketch` gives to its n-th statement, and for 0 to its sequent.
inline Span line(std::uint32_t n) { return {FileId{1}, n, n + 1}; }

/// Builds a net in which each letter is one wire.
class Sketch {
 public:
  explicit Sketch(std::string_view sequent, std::string title = "n");

  Sketch& box(std::string_view outputs, std::string_view inputs, TablePtr table = nullptr);
  Sketch& call(std::string_view outputs, ComponentPtr callee, std::string_view inputs);
  Sketch& discard(char name);
  Sketch& fed_back(char name);

  Built finish(Diagnostics& diagnostics);
  /// The net, which must be correct.
  ComponentPtr component();
  /// The net's one error.
  Diagnostic error();

 private:
  std::vector<WireId> wires(std::string_view names);
  std::vector<Use> uses(std::string_view names);

  Sequent sequent_;
  NetBuilder builder_;
  std::map<char, WireId> wires_;
  std::uint32_t line_ = 0;
};

/// The letters of some of a sequent's names.
std::string letters(const Sequent& sequent, const std::vector<NameId>& names);

/// Such as "box 3, cut 2".
std::string link_counts(const ProofNet& net);

}  // namespace qpn::test
