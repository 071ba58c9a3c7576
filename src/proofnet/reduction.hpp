#pragma once

#include <optional>
#include <vector>

#include "proofnet/proof_net.hpp"

namespace qpn {

/// A cut to which a rule of Figure 6 applies.
struct Redex {
  enum class Rule : std::uint8_t { axiom, tensor_par };

  Rule rule;
  LinkId cut;
  /// The conclusion of the axiom or of the tensor link, and the cut's other premise.
  EdgeId premise;
  EdgeId other;
};

/// Nothing if the link is no cut, or a cut that stays.
std::optional<Redex> redex_at(const ProofNet& net, LinkId link);

/// Applies the rule in constant time, leaving erased links behind. A tensor and a par link become the
/// two new cuts.
void reduce(ProofNet& net, const Redex& redex);

/// Reduces a correct net without calls, one cut at a time.
class Reduction {
 public:
  explicit Reduction(ProofNet net);

  /// The net so far, with erased links in it.
  [[nodiscard]] const ProofNet& net() const { return net_; }
  /// What `step` would reduce; nothing in a normal form.
  [[nodiscard]] std::optional<Redex> next();
  /// Returns whether there was a redex.
  bool step();
  /// Takes all remaining steps.
  ProofNet finish() &&;

 private:
  ProofNet net_;
  /// Cuts that a step has changed, to be looked at before the links from `unseen_` on.
  std::vector<LinkId> changed_;
  std::size_t unseen_ = 0;
};

ProofNet normal_form(ProofNet net);

/// The tensor and par links that form the trees of the conclusions' formulas.
std::vector<bool> formula_tree_links(const ProofNet& net);

/// A normal form less the formula trees of its conclusions (Prop. 5.9).
ProofNet polarized_core(ProofNet normal);

}  // namespace qpn
