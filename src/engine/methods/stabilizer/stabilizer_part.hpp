#pragma once

#include <optional>

#include "engine/methods/stabilizer/boxes.hpp"
#include "engine/model.hpp"
#include "qbn/clifford/tableau.hpp"

namespace qpn::engine::stabilizer {

/// The steps of a model that are Clifford gates, Pauli noise, Pauli measurements, Pauli feed-forward, coins
/// and parities. Their bits are a parity network, which is found as in Gidney, "Stim: a fast stabilizer
/// circuit simulator" (2021): one run without noise on a tableau gives its constants, and one pass backwards
/// tells which bits each random event flips.
class StabilizerPart {
 public:
  /// A Pauli on one of the model's quantum outputs.
  struct Factor {
    Wire qubit = 0;
    clifford::Pauli pauli;
  };

  /// Nothing unless it has all of the model's quantum steps. The model and the boxes must outlive it.
  static std::optional<StabilizerPart> of(const Model& model, Boxes& boxes);

  /// Whether it produces this classical wire.
  [[nodiscard]] bool has(Wire wire) const { return wires_[wire].is_linear; }
  /// A flag for each of the model's other steps, which are all classical.
  [[nodiscard]] const Flags& rest() const { return rest_; }
  /// The phase of each of the few rotations that are not Clifford. Each has an ancilla, as `Characters`
  /// explains.
  [[nodiscard]] std::span<const Complex> rotations() const { return turns_; }
  /// The network of some of its wires, any of which may be listed twice. Its further bits say where noise
  /// negates the `product`, if there is one, and then the X and the Z of each ancilla.
  [[nodiscard]] ParityNetwork network(std::span<const Wire> wires,
                                      std::span<const Factor> product = {}) const;
  /// The sign of a product, times a Pauli with one bit for each ancilla, in the run without noise. It must be
  /// certain.
  [[nodiscard]] bool is_negative(std::span<const Factor> product, clifford::Pauli on_ancillas) const;
  /// The number of independent gauges that the X and the Z of these quantum outputs see, or nothing if they
  /// see any other noise.
  [[nodiscard]] std::optional<std::size_t> gauge_rank(std::span<const Wire> qubits) const;

 private:
  static constexpr std::uint32_t none = tensor::no_index;

  struct WireState {
    /// The place of a qubit in the tableau, or the group of a bit that is in one.
    std::uint32_t place = none;
    /// The steps that are still to read it, and one more if the answer needs it.
    std::uint32_t readers = 0;
    bool is_linear = false;
    /// In the run without noise, where every source gives zeros.
    bool value = false;
  };
  /// Bits that depend on no measurement, with their joint distribution. It starts as one source, and takes in
  /// the functions other than parities that read it, as those of a chain of exclusive errors do.
  struct Group {
    std::vector<Wire> wires;
    std::vector<NetworkWriter::Outcome> outcomes;
  };

  explicit StabilizerPart(const Model& model) : model_(&model) {}
  bool sort_steps();
  bool absorb(const Model::Ports& ports, const Deterministic& function);
  void run_without_noise();
  /// `x` and `z` say which bits of the network have an X, or a Z, on each place at the end.
  ParityNetwork propagate(std::vector<Flips> readers, std::vector<Flips> x, std::vector<Flips> z,
                          NetworkWriter writer) const;

  const Model* model_;
  /// Null for a step that is in a group or in the rest.
  std::vector<const Box*> boxes_;
  Flags rest_;
  std::vector<WireState> wires_;
  std::vector<Group> groups_;
  std::uint32_t places_ = 0;
  std::vector<Complex> turns_;
  std::vector<std::uint32_t> ancillas_;
  /// At the end of the run without noise.
  clifford::Tableau tableau_{0};
};

}  // namespace qpn::engine::stabilizer
