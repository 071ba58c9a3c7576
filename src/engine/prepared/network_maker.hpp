#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/networks.hpp"
#include "engine/prepared/variable_network.hpp"

namespace qpn::engine {

/// Makes the networks of one model, by each method, with its slots as variable tensors.
class NetworkMaker {
 public:
  /// The networks borrow from both, and from the models that they are made of.
  NetworkMaker(Slots& slots, Conversions& conversions) : slots_(slots), conversions_(conversions) {}

  [[nodiscard]] std::optional<std::uint32_t> slot_of(const Model::Step& step) const;
  /// Finds the variable steps that the simplifier drops whatever Q-cpt they have, as it does outside a light
  /// cone. They count as constants from then on, in this model and those that share its ports.
  void find_inert_steps(const Model& model);

  /// With all its steps, and no more.
  RawVariableNetwork<double> raw_real(const Model& model,
                                      std::optional<RawVariableNetwork<double>> start = {});
  /// Its whole indices are the open wires.
  VariableNetwork<double> real(const Model& model);
  /// Its whole indices are the wires asked for, the quantum outputs, and their conjugates.
  VariableNetwork<Complex> doubled(const Model& model);
  /// Its whole indices are the quantum outputs. The wires asked for are kept, and so is each that it adds to
  /// `decohered`, as in `amplitude_network`. Every slot in it has Kraus operators.
  VariableNetwork<Complex> amplitudes(const Model& model, std::vector<Index>& decohered);

  /// Whether no Kraus operator so far has come from a small eigenvalue of a Choi matrix.
  [[nodiscard]] bool has_exact_amplitudes() const { return loss_ <= 2; }

 private:
  /// With indices after the classical ones for the Kraus operators, if there are several.
  void add_kraus(RawVariableNetwork<Complex>& network, const Model::Step& step,
                 std::span<const Index> indices, bool conjugate);
  std::uint32_t kraus_count(const Model::Step& step);
  bool prefers_choi(const Model::Step& step);

  Slots& slots_;
  Conversions& conversions_;
  double loss_ = 1;
  /// By their first ports.
  std::unordered_set<std::uint32_t> inert_;
  /// The Choi matrices or the conjugates of constant tables, in the arena of the network in hand.
  std::unordered_map<const Table*, const Complex*> complex_forms_;
};

}  // namespace qpn::engine
