#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "proofnet/proof_net.hpp"

namespace qpn {

/// A proof in the one-sided sequent calculus with mix, whose formulas are the edges of a proof-net.
struct Derivation {
  struct Step {
    /// The link that the rule adds; none for a mix.
    LinkId link = LinkId::none;
    /// Earlier steps. A cut or a tensor has them in the order of its link's premises.
    std::vector<std::uint32_t> premises;
  };
  /// Premises come first, and the root is last.
  std::vector<Step> steps;
};

/// Sequentializes a correct net. Each link is one step, and a call is a box. A weakening joins parts of the
/// net that nothing connects, where it can; a mix does so elsewhere.
Derivation sequentialize(const ProofNet& net);

/// The same, with the pars that need a mix taken in this order. Nothing if that is no order of kingdoms.
std::optional<Derivation> sequentialize(const ProofNet& net, std::span<const LinkId> pars);

/// "ax", "box", "cut", "tensor", "par", "contract", "weaken" or "mix".
std::string_view rule_of(const ProofNet& net, const Derivation::Step& step);

/// Calls `visit` with each step's position and conclusion, in order. The root's is that of the net.
void each_conclusion(const ProofNet& net, const Derivation& derivation,
                     const std::function<void(std::size_t, std::span<const EdgeId>)>& visit);

/// The number of atoms in the conclusion of each step, without making any of them.
std::vector<double> conclusion_sizes(const ProofNet& net, const Derivation& derivation);

}  // namespace qpn
