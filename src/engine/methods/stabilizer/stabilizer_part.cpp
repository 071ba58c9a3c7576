#include "engine/methods/stabilizer/stabilizer_part.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"

namespace qpn::engine::stabilizer {
namespace {

constexpr std::size_t most_group_outcomes = 1024;
/// Steps between two looks for an interrupt.
constexpr std::size_t interrupt_period = 1024;

/// A Pauli has one bit for each.
constexpr std::size_t most_rotations = 32;
/// From the first qubit to the second.
constexpr clifford::Gate controlled_not{2, {{{3, 0, 0}, {1, 0, 0}}}, {{{0, 2, 0}, {0, 3, 0}}}};

using Places = std::span<const std::uint32_t>;

/// For each place of a qubit, which bits of the network measure an X there at the time at hand, and which a
/// Z.
struct Observables {
  std::vector<Flips> x;
  std::vector<Flips> z;
  std::array<Flips, 2 * clifford::widest_box> scratch;

  /// Moves them from after a gate to before it.
  void pull_back(const clifford::Gate& gate, Places places) {
    const auto set = [&](std::size_t i) -> Flips& { return (i % 2 == 0 ? x : z)[places[i / 2]]; };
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
      scratch[i].clear();
      for (; terms != 0; terms &= terms - 1) scratch[i] ^= set(std::countr_zero(terms));
    }
    for (; changed != 0; changed &= changed - 1)
      std::swap(set(std::countr_zero(changed)), scratch[std::countr_zero(changed)]);
  }

  /// What an X on each qubit flips, in the order of a Pauli's bits, and then what a Z does.
  [[nodiscard]] std::array<const Flips*, 2 * clifford::widest_box> symptoms(Places places) const {
    std::array<const Flips*, 2 * clifford::widest_box> all{};
    for (std::size_t k = 0; k < places.size(); ++k) {
      all[k] = &z[places[places.size() - 1 - k]];
      all[places.size() + k] = &x[places[places.size() - 1 - k]];
    }
    return all;
  }
};

}  // namespace

std::optional<StabilizerPart> StabilizerPart::of(const Model& model, Boxes& boxes) {
  if (!model.quantum_in.empty()) return std::nullopt;
  StabilizerPart part(model);
  for (const auto& step : model.steps) {
    const auto& box = boxes.of(*step.table);
    if (box.kind == Box::Kind::other && model.ports_of(step).quantum()) return std::nullopt;
    if (box.kind == Box::Kind::rotation) part.turns_.push_back(box.turn);
    if (part.turns_.size() > most_rotations) return std::nullopt;
    part.boxes_.push_back(&box);
  }
  if (!part.sort_steps() || part.places_ > clifford::Tableau::most_qubits) return std::nullopt;
  part.run_without_noise();
  return part;
}

/// Decides which steps are its own, and gives each qubit a place.
bool StabilizerPart::sort_steps() {
  const auto& model = *model_;
  wires_.resize(model.wires.size());
  rest_.resize(model.steps.size());
  // An observed bit that no step produces is a constant.
  for (Wire wire = 0; wire < wires_.size(); ++wire)
    if (const auto& info = model.wires[wire]; info.observed != Model::unobserved)
      wires_[wire] = {none, 1, info.size == 2, info.observed == 1};
  for (const auto& step : model.steps) {
    const auto ports = model.ports_of(step);
    for (const auto wire : ports.classical_in) ++wires_[wire].readers;
    for (const auto wire : ports.quantum_in) ++wires_[wire].readers;
    for (const auto wire : ports.classical_out) wires_[wire].is_linear = wires_[wire].value = false;
  }
  for (const auto wire : model.open()) ++wires_[wire].readers;

  std::vector<std::uint32_t> free_places;
  for (std::size_t at = 0; at < model.steps.size(); ++at) {
    const auto ports = model.ports_of(model.steps[at]);
    const auto& box = *boxes_[at];
    const bool fits = box.kind != Box::Kind::other &&
                      std::ranges::all_of(ports.classical_in, [&](Wire wire) { return has(wire); }) &&
                      (box.kind != Box::Kind::function ||
                       absorb(ports, std::get<Deterministic>((*model.steps[at].table)->entries)));
    if (!fits && ports.quantum()) return false;
    rest_[at] = !fits;
    if (!fits || box.kind == Box::Kind::function || box.kind == Box::Kind::source) boxes_[at] = nullptr;
    for (const auto wire : ports.classical_out) wires_[wire].is_linear = fits;
    if (box.kind == Box::Kind::rotation) ancillas_.push_back(places_++);
    if (box.kind == Box::Kind::source) {
      for (const auto wire : ports.classical_out) wires_[wire].place = groups_.size();
      groups_.push_back({{ports.classical_out.begin(), ports.classical_out.end()}, box.outcomes});
    }
    if (std::ranges::any_of(ports.quantum_in, [&](Wire wire) { return wires_[wire].place == none; }))
      return false;
    for (std::size_t k = 0; k < ports.quantum_out.size(); ++k) {
      if (ports.quantum_in.empty() && free_places.empty()) free_places.push_back(places_++);
      wires_[ports.quantum_out[k]].place =
          ports.quantum_in.empty() ? free_places.back() : wires_[ports.quantum_in[k]].place;
      if (ports.quantum_in.empty()) free_places.pop_back();
    }
    for (const auto wire : ports.quantum_out.empty() ? ports.quantum_in : ports.quantum_out)
      if (ports.quantum_out.empty() || wires_[wire].readers == 0) free_places.push_back(wires_[wire].place);
  }
  return true;
}

bool StabilizerPart::absorb(const Model::Ports& ports, const Deterministic& function) {
  Group joined{{}, {{0, 1}}};
  std::vector<std::uint32_t> parts;
  for (const auto wire : ports.classical_in) {
    const auto place = wires_[wire].place;
    if (place == none) return false;
    if (std::ranges::count(parts, place) > 0) continue;
    parts.push_back(place);
    const auto& group = groups_[place];
    if (joined.wires.size() + group.wires.size() + ports.classical_out.size() > 64 ||
        joined.outcomes.size() * group.outcomes.size() > most_group_outcomes)
      return false;
    std::vector<NetworkWriter::Outcome> product;
    for (const auto& a : joined.outcomes)
      for (const auto& b : group.outcomes)
        product.push_back({a.mask | b.mask << joined.wires.size(), a.probability * b.probability});
    joined.outcomes = std::move(product);
    joined.wires.insert(joined.wires.end(), group.wires.begin(), group.wires.end());
  }
  for (auto& outcome : joined.outcomes) {
    std::size_t row = 0;
    for (const auto wire : ports.classical_in)
      row = 2 * row + ((outcome.mask >> (std::ranges::find(joined.wires, wire) - joined.wires.begin())) & 1U);
    outcome.mask |= std::uint64_t{function.outcomes[row]} << joined.wires.size();
  }
  joined.wires.insert(joined.wires.end(), ports.classical_out.rbegin(), ports.classical_out.rend());
  for (const auto wire : ports.classical_in) --wires_[wire].readers;

  // Only the bits that are still to be read are kept.
  std::map<std::uint64_t, double> kept;
  for (const auto& outcome : joined.outcomes) {
    std::uint64_t mask = 0;
    for (auto k = joined.wires.size(); k-- > 0;)
      if (wires_[joined.wires[k]].readers > 0) mask = 2 * mask + ((outcome.mask >> k) & 1U);
    kept[mask] += outcome.probability;
  }
  std::erase_if(joined.wires, [&](Wire wire) { return wires_[wire].readers == 0; });
  joined.outcomes.clear();
  for (const auto& [mask, probability] : kept) joined.outcomes.push_back({mask, probability});
  for (const auto wire : joined.wires) wires_[wire].place = parts.front();
  for (const auto place : parts) groups_[place] = {};
  groups_[parts.front()] = std::move(joined);
  return true;
}

void StabilizerPart::run_without_noise() {
  auto& tableau = tableau_ = clifford::Tableau(places_);
  auto ancilla = ancillas_.begin();
  std::vector<std::uint32_t> places;
  for (std::size_t at = 0; at < boxes_.size(); ++at) {
    if (at % interrupt_period == 0) check_interrupt();
    const auto* const box = boxes_[at];
    if (box == nullptr || box->kind == Box::Kind::channel) continue;
    const auto ports = model_->ports_of(model_->steps[at]);
    places.clear();
    for (const auto wire : ports.quantum_in.empty() ? ports.quantum_out : ports.quantum_in)
      places.push_back(wires_[wire].place);
    if (box->kind == Box::Kind::state)
      for (const auto place : places) tableau.reset(place);
    if (!places.empty()) tableau.apply(box->gate, places);
    if (box->kind == Box::Kind::measurement) {
      wires_[ports.classical_out[0]].value = tableau.measure(places[0]);
      tableau.apply(box->inverse, places);
    }
    if (box->kind == Box::Kind::rotation) {
      tableau.apply(controlled_not, std::array{places[0], *ancilla++});
      tableau.apply(box->inverse, places);
    }
    unsigned inputs = 0;
    for (std::size_t k = 0; k < ports.classical_in.size(); ++k) {
      if (!wires_[ports.classical_in[k]].value) continue;
      inputs |= 1U << k;
      if (box->kind == Box::Kind::gate) tableau.apply(box->controlled[k], places);
    }
    for (std::size_t k = 0; k < box->parities.size(); ++k)
      wires_[ports.classical_out[k]].value =
          (std::popcount(inputs & box->parities[k].inputs) % 2 == 1) != box->parities[k].negated;
  }
}

ParityNetwork StabilizerPart::propagate(std::vector<Flips> readers, std::vector<Flips> x,
                                        std::vector<Flips> z, NetworkWriter writer) const {
  Observables observables{std::move(x), std::move(z), {}};
  auto ancilla = ancillas_.rbegin();
  std::vector<std::uint32_t> places;
  for (auto at = boxes_.size(); at-- > 0;) {
    if (at % interrupt_period == 0) check_interrupt();
    const auto* const box = boxes_[at];
    if (box == nullptr) continue;
    const auto ports = model_->ports_of(model_->steps[at]);
    if (box->kind == Box::Kind::parities) {
      for (std::size_t k = 0; k < box->parities.size(); ++k) {
        const auto flips = std::move(readers[ports.classical_out[k]]);
        const auto* const generator = &flips;
        if (!box->outcomes.empty()) writer.add_choice({&generator, 1}, box->outcomes);
        for (auto mask = box->parities[k].inputs; mask != 0; mask &= mask - 1)
          readers[ports.classical_in[std::countr_zero(mask)]] ^= flips;
      }
      continue;
    }
    places.clear();
    for (const auto wire : ports.quantum_in.empty() ? ports.quantum_out : ports.quantum_in)
      places.push_back(wires_[wire].place);
    const auto all = observables.symptoms(places);
    const auto symptoms = std::span(all).first(2 * places.size());
    if (box->kind == Box::Kind::measurement) {
      observables.pull_back(box->inverse, places);
      writer.add_gauge(observables.x[places[0]]);
      observables.z[places[0]] ^= std::exchange(readers[ports.classical_out[0]], {});
    } else if (box->kind == Box::Kind::rotation) {
      observables.pull_back(box->inverse, places);
      observables.pull_back(controlled_not, std::array{places[0], *ancilla});
      writer.add_gauge(observables.x[*ancilla++]);
    } else if (std::ranges::all_of(symptoms, &Flips::empty)) {
      continue;
    }
    if (box->kind == Box::Kind::channel) {
      box->depolarizing > 0 ? writer.add_uniform(symptoms, box->depolarizing)
                            : writer.add_choice(symptoms, box->outcomes);
      continue;
    }
    for (std::size_t k = 0; k < box->controlled.size(); ++k)
      for (auto mask = box->controlled[k].x | box->controlled[k].z << places.size(); mask != 0;
           mask &= mask - 1)
        readers[ports.classical_in[k]] ^= *symptoms[std::countr_zero(mask)];
    observables.pull_back(box->gate, places);
    if (box->kind != Box::Kind::state) continue;
    // A Z does nothing to |0>, so whatever it would flip is random.
    for (const auto place : places) {
      writer.add_gauge(observables.x[place]);
      observables.x[place].clear();
      observables.z[place].clear();
    }
  }
  std::vector<const Flips*> generators;
  for (const auto& group : groups_) {
    generators.clear();
    for (const auto wire : group.wires) generators.push_back(&readers[wire]);
    writer.add_choice(generators, group.outcomes);
  }
  return std::move(writer.network);
}

ParityNetwork StabilizerPart::network(std::span<const Wire> wires, std::span<const Factor> product) const {
  NetworkWriter writer(wires.size() + (product.empty() ? 0 : 1) + 2 * ancillas_.size());
  std::vector<Flips> readers(wires_.size());
  std::vector<Flips> x(places_);
  std::vector<Flips> z(places_);
  std::uint32_t bit = 0;
  for (; bit < wires.size(); ++bit) {
    readers[wires[bit]].toggle(bit);
    if (wires_[wires[bit]].value) writer.network.offset.toggle(bit);
  }
  for (const auto& [qubit, pauli] : product) {
    if (pauli.x != 0) x[wires_[qubit].place].toggle(bit);
    if (pauli.z != 0) z[wires_[qubit].place].toggle(bit);
  }
  if (!product.empty()) ++bit;
  for (const auto place : ancillas_) {
    x[place].toggle(bit++);
    z[place].toggle(bit++);
  }
  return propagate(std::move(readers), std::move(x), std::move(z), std::move(writer));
}

bool StabilizerPart::is_negative(std::span<const Factor> product, clifford::Pauli on_ancillas) const {
  std::vector<std::pair<std::uint32_t, clifford::Pauli>> factors;
  for (const auto& [qubit, pauli] : product) factors.emplace_back(wires_[qubit].place, pauli);
  for (std::size_t k = 0; k < ancillas_.size(); ++k)
    factors.emplace_back(ancillas_[k],
                         clifford::Pauli::hermitian((on_ancillas.x >> k) % 2, (on_ancillas.z >> k) % 2));
  const int mean = tableau_.mean(factors);
  invariant(mean != 0, "a Pauli product that no gauge flips is certain");
  return mean < 0;
}

std::optional<std::size_t> StabilizerPart::gauge_rank(std::span<const Wire> qubits) const {
  std::vector<Flips> x(places_);
  std::vector<Flips> z(places_);
  std::uint32_t bits = 0;
  for (const auto wire : qubits) {
    x[wires_[wire].place].toggle(bits++);
    z[wires_[wire].place].toggle(bits++);
  }
  auto network =
      propagate(std::vector<Flips>(wires_.size()), std::move(x), std::move(z), NetworkWriter(bits));
  if (!network.errors.empty() || !network.choices.empty()) return std::nullopt;
  Echelon echelon(bits);
  for (auto& gauge : network.gauges) echelon.add(std::move(gauge));
  return bits - std::ranges::count_if(echelon.rows(), &Flips::empty);
}

}  // namespace qpn::engine::stabilizer
