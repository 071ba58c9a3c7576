#include "engine/methods/stabilizer/stabilizer_part.hpp"

#include <algorithm>
#include <cfenv>
#include <map>
#include <utility>

#include "base/interrupt.hpp"
#include "base/pages.hpp"

namespace qpn::engine::stabilizer {
namespace {

constexpr std::size_t most_group_outcomes = 1024;
/// All the probes fit in a word, and the effect of one gadget has 2 to the power of its own.
constexpr std::size_t most_probes = 64;
constexpr std::size_t most_gadget_probes = 12;
constexpr std::size_t rotation_probes = 2;

const Box& cut_box() {
  static const Box box{.kind = Box::Kind::cut};
  return box;
}

/// Those that a box would have if it were cut out; more than there can be if it cannot.
std::size_t probes_of(const Shape& shape) {
  std::size_t probes = 0;
  for (const auto* const sizes :
       {&shape.classical_in, &shape.classical_out, &shape.quantum_in, &shape.quantum_out})
    for (const auto size : *sizes) probes += size == 2 ? 1 : most_probes;
  probes += shape.quantum_in.size() + shape.quantum_out.size();
  return probes <= most_gadget_probes ? probes : most_probes + 1;
}

}  // namespace

bool StabilizerPart::is_worth_a_look(const Model& model) {
  // With fewer boxes, or without qubits fewer parities, a contraction is quicker than recognizing their
  // tables.
  constexpr std::size_t fewest_steps = 64, fewest_parities = 24;
  std::size_t parities = 0;
  for (const auto& step : model.steps) {
    const auto& table = **step.table;
    if (std::holds_alternative<Operations>(table.entries)) return model.steps.size() >= fewest_steps;
    const auto* const function = std::get_if<Deterministic>(&table.entries);
    if (function != nullptr && function->outcomes.size() == 4 &&
        function->outcomes[0] == function->outcomes[3] && function->outcomes[1] == function->outcomes[2])
      ++parities;
  }
  return parities >= fewest_parities;
}

std::optional<StabilizerPart> StabilizerPart::of(const Model& model, StabilizerCaches& caches,
                                                 const VariableBoxes& variable) {
  if (model.contradictory || !model.quantum_in.empty()) return std::nullopt;
  if (caches.boxes.trim()) caches.last_run = {};
  StabilizerPart part(model);
  reserve_pages(part.boxes_, model.steps.size());
  std::size_t probes = 0;
  std::feclearexcept(FE_UNDERFLOW);
  for (const auto& step : model.steps) {
    const Box* box = variable ? variable(*step.table) : nullptr;
    if (box == nullptr) box = &caches.boxes.of(*step.table);
    if (box->kind == Box::Kind::other && model.ports_of(step).quantum())
      probes += probes_of((*step.table)->shape);
    if (box->kind == Box::Kind::rotation) probes += rotation_probes;
    if (probes > most_probes) return std::nullopt;
    part.boxes_.push_back(box);
  }
  part.count_readers();
  if (!part.sort_steps() || part.places_ > clifford::Tableau::most_qubits ||
      std::fetestexcept(FE_UNDERFLOW) != 0)
    return std::nullopt;
  for (Wire wire = 0; wire < model.wires.size(); ++wire)
    if (model.wires[wire].observed != Model::unobserved && part.has(wire)) part.observed_.push_back(wire);
  // The boxes of variable tables do not last as long as the caches.
  if (variable || !model.quantum_out.empty() || !part.gadgets_.empty())
    part.run_without_noise();
  else
    part.find_constants(caches.last_run);
  return part;
}

void StabilizerPart::count_readers() {
  const auto& model = *model_;
  assign_pages(wires_, model.wires.size());
  values_.resize(model.wires.size());
  // An observed bit that no step produces is a constant.
  for (Wire wire = 0; wire < wires_.size(); ++wire) {
    const auto& info = model.wires[wire];
    if (info.observed != Model::unobserved) wires_[wire] = {none, 1, info.size == 2};
    values_[wire] = info.observed == 1;
  }
  for (const auto& step : model.steps) {
    const auto ports = model.ports_of(step);
    for (const auto wire : ports.classical_in) ++wires_[wire].readers;
    for (const auto wire : ports.quantum_in) ++wires_[wire].readers;
    for (const auto wire : ports.classical_out) values_[wire] = wires_[wire].is_linear = false;
  }
  for (const auto wire : model.open()) ++wires_[wire].readers;
}

/// Decides which steps are its own, and gives each qubit a place.
bool StabilizerPart::sort_steps() {
  const auto& model = *model_;
  rest_.resize(model.steps.size());
  Flags reaches_qubits;
  const auto is_before_qubits = [&](std::size_t at) {
    if (reaches_qubits.empty()) {
      for (const auto& step : model.steps) reaches_qubits.push_back(model.ports_of(step).quantum());
      model.add_ancestors(reaches_qubits);
    }
    return reaches_qubits[at] != 0;
  };
  std::vector<std::uint32_t> free_places;
  for (std::size_t at = 0; at < model.steps.size(); ++at) {
    const auto& step = model.steps[at];
    const auto ports = model.ports_of(step);
    const Box* box = boxes_[at];
    const bool reads_own = std::ranges::all_of(ports.classical_in, [&](Wire wire) { return has(wire); });
    const bool fits =
        box->kind != Box::Kind::other && reads_own &&
        (box->kind != Box::Kind::function || absorb(ports, std::get<Deterministic>((*step.table)->entries)));
    if (!fits && !is_before_qubits(at)) {
      rest_[at] = true;
      boxes_[at] = nullptr;
      continue;
    }
    if (!fits) box = &cut_box();
    const bool is_gadget = !fits || box->kind == Box::Kind::rotation;
    if (!reads_own ||
        (is_gadget && probes_ + (fits ? rotation_probes : probes_of((*step.table)->shape)) > most_probes) ||
        std::ranges::any_of(ports.quantum_in, [&](Wire wire) { return wires_[wire].place == none; }))
      return false;
    for (const auto wire : ports.classical_out) wires_[wire].is_linear = true;
    const bool is_grouped = box->kind == Box::Kind::source && !box->varies;
    boxes_[at] = is_grouped || box->kind == Box::Kind::function ? nullptr : box;
    if (is_grouped) {
      for (const auto wire : ports.classical_out) wires_[wire].place = groups_.size();
      groups_.push_back({at, {ports.classical_out.begin(), ports.classical_out.end()}, box->outcomes});
    }
    if (is_gadget) add_gadget(step, *box);
    place_qubits(ports, !fits, free_places);
  }
  return true;
}

void StabilizerPart::place_qubits(const Model::Ports& ports, bool is_cut,
                                  std::vector<std::uint32_t>& free_places) {
  const bool are_fresh = is_cut || ports.quantum_in.empty();
  for (std::size_t k = 0; k < ports.quantum_out.size(); ++k) {
    if (are_fresh && free_places.empty()) free_places.push_back(places_++);
    wires_[ports.quantum_out[k]].place = are_fresh ? free_places.back() : wires_[ports.quantum_in[k]].place;
    if (are_fresh) free_places.pop_back();
  }
  const bool consumes = ports.quantum_out.empty() && !is_cut;
  for (const auto wire : consumes ? ports.quantum_in : ports.quantum_out)
    if (consumes || wires_[wire].readers == 0) free_places.push_back(wires_[wire].place);
}

void StabilizerPart::add_gadget(const Model::Step& step, const Box& box) {
  const auto ports = model_->ports_of(step);
  auto& gadget = gadgets_.emplace_back(Gadget{.table = step.table->get()});
  while (gadget.ancillas.size() < ports.quantum_out.size()) gadget.ancillas.push_back(places_++);
  if (box.kind == Box::Kind::rotation) {
    gadget.axis = box.axis;
  } else {
    for (auto k = ports.quantum_in.size(); k-- > 0;)
      gadget.ancillas.push_back(wires_[ports.quantum_in[k]].place);
    for (const auto wires : {ports.classical_out, ports.classical_in})
      gadget.wires.insert(gadget.wires.end(), wires.rbegin(), wires.rend());
  }
  probes_ += gadget.probes();
}

bool StabilizerPart::absorb(const Model::Ports& ports, const Deterministic& function) {
  Group joined{0, {}, {{0, 1}}};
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
  const auto first = std::ranges::min(parts);
  joined.first_step = groups_[first].first_step;
  for (const auto wire : joined.wires) wires_[wire].place = first;
  for (const auto place : parts) groups_[place] = {groups_[place].first_step};
  groups_[first] = std::move(joined);
  return true;
}

void StabilizerPart::find_places(const Model::Ports& ports, std::vector<std::uint32_t>& places) const {
  places.clear();
  for (const auto wire : ports.quantum_in.empty() ? ports.quantum_out : ports.quantum_in)
    places.push_back(wires_[wire].place);
}

/// Questions that differ only in their evidence, or in what they do with the same bits, share a run.
void StabilizerPart::find_constants(NoiselessRun& last_run) {
  NoiselessRun run{boxes_, {}, values_, {}};
  reserve_pages(run.ports, model_->ports.size());
  for (std::size_t at = 0; at < boxes_.size(); ++at)
    if (boxes_[at] != nullptr)
      std::ranges::copy(model_->ports_of(model_->steps[at]).all, std::back_inserter(run.ports));
  if (run.boxes != last_run.boxes || run.ports != last_run.ports || run.before != last_run.before) {
    run_without_noise();
    tableau_ = clifford::Tableau(0);
    run.after = values_;
    last_run = std::move(run);
  }
  values_ = last_run.after;
}

void StabilizerPart::run_without_noise() {
  auto& tableau = tableau_ = clifford::Tableau(places_);
  auto gadget = gadgets_.begin();
  std::vector<std::uint32_t> places;
  for (std::size_t at = 0; at < boxes_.size(); ++at) {
    check_interrupt();
    const auto* const box = boxes_[at];
    if (box == nullptr || box->kind == Box::Kind::channel) continue;
    const auto ports = model_->ports_of(model_->steps[at]);
    if (box->kind == Box::Kind::cut) {
      for (std::size_t k = 0; k < ports.quantum_out.size(); ++k) {
        const std::array pair{gadget->ancillas[k], wires_[ports.quantum_out.rbegin()[k]].place};
        tableau.reset(pair[1]);
        tableau.apply(clifford::hadamard, std::span(pair).first(1));
        tableau.apply(clifford::controlled_not, pair);
      }
      ++gadget;
      continue;
    }
    find_places(ports, places);
    if (box->kind == Box::Kind::state)
      for (const auto place : places) tableau.reset(place);
    if (!places.empty()) tableau.apply(box->gate, places);
    if (box->kind == Box::Kind::measurement) {
      values_[ports.classical_out[0]] = tableau.measure(places[0]);
      tableau.apply(box->inverse, places);
    }
    if (box->kind == Box::Kind::rotation) {
      tableau.apply(clifford::controlled_not, std::array{places[0], gadget++->ancillas[0]});
      tableau.apply(box->inverse, places);
    }
    unsigned inputs = 0;
    for (std::size_t k = 0; k < ports.classical_in.size(); ++k) {
      if (!values_[ports.classical_in[k]]) continue;
      inputs |= 1U << k;
      if (box->kind == Box::Kind::gate) tableau.apply(box->controlled[k], places);
    }
    for (std::size_t k = 0; k < box->parities.size(); ++k)
      values_[ports.classical_out[k]] =
          (std::popcount(inputs & box->parities[k].inputs) % 2 == 1) != box->parities[k].negated;
  }
}

bool StabilizerPart::is_whole() const {
  return std::ranges::count(rest_, 1) == 0 &&
         std::ranges::all_of(model_->asked, [&](Wire wire) { return has(wire); });
}

std::vector<Wire> StabilizerPart::needed() const {
  Flags is_needed(model_->wires.size());
  for (const auto wire : model_->asked) is_needed[wire] = true;
  for (std::size_t at = 0; at < model_->steps.size(); ++at)
    if (rest_[at])
      for (const auto wire : model_->ports_of(model_->steps[at]).classical_in) is_needed[wire] = true;
  std::vector<Wire> open;
  for (Wire wire = 0; wire < is_needed.size(); ++wire)
    if (is_needed[wire] && has(wire) && model_->wires[wire].observed == Model::unobserved)
      open.push_back(wire);
  return open;
}

clifford::Pauli StabilizerPart::pauli_of(std::uint64_t probes) const {
  unsigned x = 0;
  unsigned z = 0;
  std::size_t first = 0;
  for (const auto& gadget : gadgets_) {
    const auto count = gadget.ancillas.size();
    const auto mask = (std::uint64_t{1} << count) - 1;
    x |= (probes & mask) << first;
    z |= ((probes >> count) & mask) << first;
    probes >>= gadget.probes();
    first += count;
  }
  return clifford::Pauli::hermitian(x, z);
}

int StabilizerPart::noiseless_mean(Product product, clifford::Pauli on_ancillas) const {
  std::vector<std::pair<std::uint32_t, clifford::Pauli>> factors;
  for (const auto& [wire, pauli] : product)
    if (model_->wires[wire].quantum) factors.emplace_back(wires_[wire].place, pauli);
  for (const auto& gadget : gadgets_) {
    for (const auto place : gadget.ancillas) {
      factors.emplace_back(place, clifford::Pauli::hermitian(on_ancillas.x % 2, on_ancillas.z % 2));
      on_ancillas = {on_ancillas.x / 2, on_ancillas.z / 2};
    }
  }
  return tableau_.mean(factors);
}

}  // namespace qpn::engine::stabilizer
