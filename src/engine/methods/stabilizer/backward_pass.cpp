// Stim's error analysis: the observables that the bits of a network measure are taken backwards through the
// circuit, and an error flips those that it anticommutes with.

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "engine/methods/stabilizer/bundler.hpp"
#include "engine/methods/stabilizer/stabilizer_part.hpp"

namespace qpn::engine::stabilizer {

class StabilizerPart::BackwardPass {
 public:
  BackwardPass(const StabilizerPart& part, std::uint32_t bits, ErrorSink sink = {})
      : part_(part), x_(part.places_), z_(part.places_), writer_(bits, std::move(sink)) {
    std::uint32_t count = 0;
    numbers_.reserve(part.wires_.size());
    for (const auto& wire : part.model_->wires) numbers_.push_back(wire.quantum ? none : count++);
    readers_.resize(count);
    is_awake_.resize(count);
  }

  /// These make a bit of the network include a classical wire, or a Pauli at the end of the circuit.
  void watch(std::uint32_t bit, Wire wire) {
    readers(wire).toggle(bit);
    if (part_.values_[wire]) writer_.network.offset.toggle(bit);
  }
  void watch(std::uint32_t bit, std::uint32_t place, clifford::Pauli pauli) {
    if (pauli.x != 0) x_[place].toggle(bit);
    if (pauli.z != 0) z_[place].toggle(bit);
  }

  ParityNetwork run(bool makes_bundles = false) && {
    auto gadget = part_.gadgets_.rbegin();
    auto group = part_.groups_.rbegin();
    std::size_t stretch = steps_per_set * 2 * x_.size();
    for (auto at = part_.boxes_.size(); at-- > 0;) {
      check_interrupt();
      if (makes_bundles && stretch-- == 0) stretch = bundle();
      if (group != part_.groups_.rend() && group->first_step == at) coins(*group++);
      const auto* const box = part_.boxes_[at];
      if (box == nullptr) continue;
      const auto& step = part_.model_->steps[at];
      const auto ports = part_.model_->ports_of(step);
      part_.find_places(ports, places_);
      switch (box->kind) {
        case Box::Kind::source: source(*step.table, ports); break;
        case Box::Kind::parities: parities(*box, *step.table, ports); break;
        case Box::Kind::channel: channel(*box, *step.table); break;
        case Box::Kind::measurement: measurement(*box, ports); break;
        case Box::Kind::rotation: rotation(*box, *gadget++); break;
        case Box::Kind::cut: cut(ports, *gadget++); break;
        default: gate(*box, ports);
      }
    }
    return std::move(writer_.network);
  }

 private:
  using Places = std::span<const std::uint32_t>;
  /// Bundles are made after so many steps for each set, which is a few rounds of a surface code.
  static constexpr std::size_t steps_per_set = 32;

  /// Wakes the wire's set, which the next bundles then take in.
  Flips& readers(Wire wire) {
    const std::uint32_t number = numbers_[wire];
    if (!is_awake_[number]) {
      is_awake_[number] = true;
      awake_.push_back(number);
      bundler_.unpin(readers_[number]);
    }
    return readers_[number];
  }

  /// Gives the number of steps until it is worth doing again.
  std::size_t bundle() {
    std::vector<Flips*> sets;
    for (std::size_t place = 0; place < x_.size(); ++place) sets.insert(sets.end(), {&x_[place], &z_[place]});
    for (const auto number : awake_)
      if (!readers_[number].empty()) sets.push_back(&readers_[number]);
    bundler_.bundle(sets, writer_.network);
    for (const auto number : std::exchange(awake_, {})) {
      is_awake_[number] = false;
      bundler_.pin(readers_[number]);
    }
    std::size_t steps = steps_per_set * 2 * x_.size();
    for (const Flips* const set : std::span(sets).first(2 * x_.size())) steps += set->words().size();
    return steps;
  }

  void coins(const Group& group) {
    std::vector<const Flips*> generators;
    for (const auto wire : group.wires) generators.push_back(&readers(wire));
    writer_.add_choice(generators, group.outcomes);
    for (const auto wire : group.wires) readers(wire) = {};
  }

  void source(const TablePtr& table, const Model::Ports& ports) {
    std::vector<const Flips*> generators;
    for (auto wire = ports.classical_out.rbegin(); wire != ports.classical_out.rend(); ++wire)
      generators.push_back(&readers(*wire));
    writer_.add_site(table, generators);
  }

  void parities(const Box& box, const TablePtr& table, const Model::Ports& ports) {
    for (std::size_t k = 0; k < box.parities.size(); ++k) {
      const auto flips = std::move(readers(ports.classical_out[k]));
      const auto* const generator = &flips;
      if (box.varies)
        writer_.add_site(table, {&generator, 1});
      else if (!box.outcomes.empty())
        writer_.add_choice({&generator, 1}, box.outcomes);
      for (auto mask = box.parities[k].inputs; mask != 0; mask &= mask - 1)
        readers(ports.classical_in[std::countr_zero(mask)]) ^= flips;
    }
  }

  void channel(const Box& box, const TablePtr& table) {
    if (box.varies)
      writer_.add_site(table, symptoms());
    else if (box.depolarizing > 0)
      writer_.add_uniform(symptoms(), box.depolarizing);
    else
      writer_.add_choice(symptoms(), box.outcomes);
  }

  void measurement(const Box& box, const Model::Ports& ports) {
    pull_back(box.inverse, places_);
    writer_.add_gauge(x_[places_[0]]);
    z_[places_[0]] ^= std::exchange(readers(ports.classical_out[0]), {});
    pull_back(box.gate, places_);
  }

  void rotation(const Box& box, const Gadget& gadget) {
    pull_back(box.inverse, places_);
    pull_back(clifford::controlled_not, std::array{places_[0], gadget.ancillas[0]});
    start(gadget.ancillas[0]);
    pull_back(box.gate, places_);
  }

  void cut(const Model::Ports& ports, const Gadget& gadget) {
    for (const auto wire : ports.classical_out) writer_.add_gauge(readers(wire));
    for (std::size_t k = 0; k < ports.quantum_out.size(); ++k) {
      const std::array pair{gadget.ancillas[k], part_.wires_[ports.quantum_out.rbegin()[k]].place};
      pull_back(clifford::controlled_not, pair);
      pull_back(clifford::hadamard, std::span(pair).first(1));
      for (const auto place : pair) start(place);
    }
  }

  void gate(const Box& box, const Model::Ports& ports) {
    const auto flipped = symptoms();
    if (std::ranges::all_of(flipped, &Flips::empty)) return;
    for (std::size_t k = 0; k < box.controlled.size(); ++k)
      readers(ports.classical_in[k]) ^=
          sum_of(flipped, box.controlled[k].x | box.controlled[k].z << places_.size());
    pull_back(box.gate, places_);
    if (box.kind == Box::Kind::state)
      for (const auto place : places_) start(place);
  }

  /// A Z does nothing to |0>, so whatever it would flip is random.
  void start(std::uint32_t place) {
    writer_.add_gauge(x_[place]);
    x_[place].clear();
    z_[place].clear();
  }

  /// Moves the observables from after a gate to before it.
  void pull_back(const clifford::Gate& gate, Places places) {
    const auto set = [&](std::size_t i) -> Flips& { return (i % 2 == 0 ? x_ : z_)[places[i / 2]]; };
    const auto count = 2 * places.size();
    unsigned changed = 0;
    for (std::size_t i = 0; i < count; ++i) {
      unsigned terms = 0;
      for (std::size_t j = 0; j < count; ++j) {
        const auto& image = j % 2 == 0 ? gate.x_before[j / 2] : gate.z_before[j / 2];
        if (((i % 2 == 0 ? image.x : image.z) & gate.bit(i / 2)) != 0) terms |= 1U << j;
      }
      if (terms == 1U << i) continue;
      changed |= 1U << i;
      scratch_[i].clear();
      for (; terms != 0; terms &= terms - 1) scratch_[i] ^= set(std::countr_zero(terms));
    }
    for (; changed != 0; changed &= changed - 1)
      std::swap(set(std::countr_zero(changed)), scratch_[std::countr_zero(changed)]);
  }

  /// What an X on each qubit of the step flips, in the order of a Pauli's bits, and then what a Z does.
  NetworkWriter::Generators symptoms() {
    const auto count = places_.size();
    for (std::size_t k = 0; k < count; ++k) {
      symptoms_[k] = &z_[places_[count - 1 - k]];
      symptoms_[count + k] = &x_[places_[count - 1 - k]];
    }
    return std::span(symptoms_).first(2 * count);
  }

  const StabilizerPart& part_;
  /// For each classical wire, how many come before it.
  std::vector<std::uint32_t> numbers_;
  /// The bits of the network that read each classical wire, and those that measure an X or a Z on each place,
  /// at the time at hand.
  std::vector<Flips> readers_;
  std::vector<Flips> x_;
  std::vector<Flips> z_;
  NetworkWriter writer_;
  Bundler bundler_;
  /// The sets of wires that have been used since the last bundles. The others are pinned, since a circuit may
  /// compute all its parities at its end.
  std::vector<std::uint32_t> awake_;
  std::vector<bool> is_awake_;
  std::vector<std::uint32_t> places_;
  std::array<Flips, 2 * clifford::widest_box> scratch_;
  std::array<const Flips*, 2 * clifford::widest_box> symptoms_{};
};

ParityNetwork StabilizerPart::network(std::span<const Wire> wires, Product product) const {
  return network_of(wires, product, observed_);
}

ParityNetwork StabilizerPart::prior_network(std::span<const Wire> wires) const {
  return network_of(wires, {}, {});
}

ParityNetwork StabilizerPart::network_of(std::span<const Wire> wires, Product product,
                                         std::span<const Wire> evidence) const {
  BackwardPass pass(*this, wires.size() + (product.empty() ? 0 : 1) + evidence.size() + probes_);
  std::uint32_t bit = 0;
  for (const auto wire : wires) pass.watch(bit++, wire);
  for (const auto& [wire, pauli] : product)
    model_->wires[wire].quantum ? pass.watch(bit, wires_[wire].place, pauli) : pass.watch(bit, wire);
  if (!product.empty()) ++bit;
  Flips values;
  for (const auto wire : evidence) {
    if (model_->wires[wire].observed == 1) values.toggle(bit);
    pass.watch(bit++, wire);
  }
  for (const auto& gadget : gadgets_) {
    for (const auto pauli : {clifford::Pauli{1, 0}, clifford::Pauli{0, 1}})
      for (const auto place : gadget.ancillas) pass.watch(bit++, place, pauli);
    for (const auto wire : gadget.wires) pass.watch(bit++, wire);
  }
  auto network = std::move(pass).run();
  network.offset ^= values;
  return network;
}

ParityNetwork StabilizerPart::bundled_network(std::span<const Wire> wires, ErrorSink sink) const {
  BackwardPass pass(*this, wires.size(), std::move(sink));
  for (std::uint32_t bit = 0; const auto wire : wires) pass.watch(bit++, wire);
  return std::move(pass).run(true);
}

std::optional<std::size_t> StabilizerPart::gauge_rank(std::span<const Wire> qubits) const {
  BackwardPass pass(*this, 2 * qubits.size());
  std::uint32_t bits = 0;
  for (const auto wire : qubits)
    for (const auto pauli : {clifford::Pauli{1, 0}, clifford::Pauli{0, 1}})
      pass.watch(bits++, wires_[wire].place, pauli);
  auto network = std::move(pass).run();
  if (!network.errors.empty() || !network.choices.empty()) return std::nullopt;
  Echelon echelon(bits);
  for (auto& gauge : network.gauges) echelon.add(std::move(gauge));
  return bits - std::ranges::count_if(echelon.rows(), &Flips::empty);
}

}  // namespace qpn::engine::stabilizer
