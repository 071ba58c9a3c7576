#pragma once

#include <functional>
#include <optional>

#include "engine/methods/stabilizer/boxes.hpp"
#include "engine/model.hpp"
#include "qbn/clifford/tableau.hpp"

namespace qpn::engine::stabilizer {

/// The values of a part's bits in a run without noise, and all that they depend on.
struct NoiselessRun {
  std::vector<const Box*> boxes;
  std::vector<Wire> ports;
  std::vector<bool> before;
  std::vector<bool> after;
};

/// What the stabilizer method keeps from one question to the next.
struct StabilizerCaches {
  Boxes boxes;
  NoiselessRun last_run;
};

/// A box that is not Clifford, as an effect on some ancillas and bits at the end of the circuit.
///
/// A rotation about a Pauli axis is a CX on to one ancilla in |0> (Bravyi and Gosset, 2016). Any other box is
/// cut out by teleportation (Gottesman and Chuang, 1999): its quantum inputs become ancillas, each quantum
/// output is half of a Bell pair with one more, and each classical output is a fair coin.
struct Gadget {
  const Table* table = nullptr;
  /// For a rotation.
  std::optional<clifford::Pauli> axis;
  /// The places of the ancillas, and the classical wires, each from the last in the table to the first.
  std::vector<std::uint32_t> ancillas;
  std::vector<Wire> wires;

  /// Its bits in a network say where noise negates the X of each ancilla, the Z of each, and each wire.
  [[nodiscard]] std::size_t probes() const { return 2 * ancillas.size() + wires.size(); }
};

/// The steps of a model that are Clifford gates, Pauli noise, Pauli measurements, Pauli feed-forward, coins
/// and parities, and a few gadgets. Their bits are a parity network, which is found as in Gidney, "Stim: a
/// fast stabilizer circuit simulator" (2021): one run without noise on a tableau gives its constants, and one
/// pass backwards tells which bits each random event flips.
class StabilizerPart {
 public:
  /// A Pauli on one of the model's quantum outputs, or the sign of one of the part's bits.
  struct Factor {
    Wire wire = 0;
    clifford::Pauli pauli;
  };
  using Product = std::span<const Factor>;
  /// What a table is whatever entries it will be given, or null if it is constant.
  using VariableBoxes = std::function<const Box*(const TablePtr&)>;

  /// Whether a model is large enough to gain by the method, and has qubits or parities.
  static bool is_worth_a_look(const Model& model);
  /// Nothing unless it has all of the model's quantum steps. The model and the boxes must outlive it.
  static std::optional<StabilizerPart> of(const Model& model, StabilizerCaches& caches,
                                          const VariableBoxes& variable = {});

  [[nodiscard]] const Model& model() const { return *model_; }
  /// Whether it produces this classical wire.
  [[nodiscard]] bool has(Wire wire) const { return wires_[wire].is_linear; }
  /// A flag for each of the model's other steps, which are all classical.
  [[nodiscard]] const Flags& rest() const { return rest_; }
  /// Whether all steps, and all wires that are asked for, are its own.
  [[nodiscard]] bool is_whole() const;
  /// Its own wires that are observed, and the others that the answer or the other steps read.
  [[nodiscard]] std::span<const Wire> observed() const { return observed_; }
  [[nodiscard]] std::vector<Wire> needed() const;
  [[nodiscard]] std::span<const Gadget> gadgets() const { return gadgets_; }
  [[nodiscard]] std::size_t probes() const { return probes_; }

  /// The network of some of its wires, any of which may be listed twice. Its further bits say where noise
  /// negates the `product`, if there is one; where each observed wire lacks its value; and then the probes.
  [[nodiscard]] ParityNetwork network(std::span<const Wire> wires, Product product = {}) const;
  /// The same without the evidence.
  [[nodiscard]] ParityNetwork prior_network(std::span<const Wire> wires) const;
  /// Without evidence or gadgets: the network with bundles, which keep it linear in the circuit, and less the
  /// errors that the sink has taken.
  [[nodiscard]] ParityNetwork bundled_network(std::span<const Wire> wires, ErrorSink sink) const;
  /// The Pauli, with one bit for each ancilla, that some probes stand for.
  [[nodiscard]] clifford::Pauli pauli_of(std::uint64_t probes) const;
  /// The mean of the qubits of a product, times such a Pauli, in the run without noise: 1, -1 or 0.
  [[nodiscard]] int noiseless_mean(Product product, clifford::Pauli on_ancillas = {}) const;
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
  };
  /// Bits that depend on no measurement, with their joint distribution. It starts as one source, and takes in
  /// the functions other than parities that read it, as those of a chain of exclusive errors do.
  struct Group {
    /// That of its first source, by which the groups are in order.
    std::size_t first_step = 0;
    std::vector<Wire> wires;
    std::vector<NetworkWriter::Outcome> outcomes;
  };
  class BackwardPass;

  explicit StabilizerPart(const Model& model) : model_(&model) {}
  void count_readers();
  bool sort_steps();
  bool absorb(const Model::Ports& ports, const Deterministic& function);
  void place_qubits(const Model::Ports& ports, bool is_cut, std::vector<std::uint32_t>& free_places);
  void add_gadget(const Model::Step& step, const Box& box);
  void find_constants(NoiselessRun& last_run);
  void run_without_noise();
  [[nodiscard]] ParityNetwork network_of(std::span<const Wire> wires, Product product,
                                         std::span<const Wire> evidence) const;
  /// Of the qubits that a step reads or makes.
  void find_places(const Model::Ports& ports, std::vector<std::uint32_t>& places) const;

  const Model* model_;
  /// Null for a step that is in a group or in the rest.
  std::vector<const Box*> boxes_;
  Flags rest_;
  std::vector<WireState> wires_;
  std::vector<Wire> observed_;
  std::vector<Group> groups_;
  std::uint32_t places_ = 0;
  std::vector<Gadget> gadgets_;
  std::size_t probes_ = 0;
  /// The run without noise, in which every source gives zeros: the value of each wire, and the last state.
  std::vector<bool> values_;
  clifford::Tableau tableau_{0};
};

}  // namespace qpn::engine::stabilizer
