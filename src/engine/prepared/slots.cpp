#include "engine/prepared/slots.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "base/diagnostic.hpp"

namespace qpn {

std::vector<double> flat_entries(const Table& table) {
  if (const auto* probabilities = std::get_if<Probabilities>(&table.entries)) return probabilities->values;
  invariant(std::holds_alternative<Operations>(table.entries), "a slot has probabilities or operations");
  std::vector<double> flat;
  const auto append = [&](const Matrix& matrix) {
    for (const Complex& entry : matrix.entries) flat.insert(flat.end(), {entry.real(), entry.imag()});
  };
  for (const Operation& operation : std::get<Operations>(table.entries).maps) {
    if (const auto* kraus = std::get_if<Kraus>(&operation)) {
      std::ranges::for_each(*kraus, append);
    } else {
      append(std::get<Choi>(operation).matrix);
    }
  }
  return flat;
}

namespace engine {
namespace {

/// Far from zero, so that nothing is taken for it.
double generic_number(std::minstd_rand& random) {
  return 0.5 + static_cast<double>(random()) / std::minstd_rand::max();
}

/// For each coordinate of some wires, whether it is on the diagonal.
std::vector<bool> diagonal_coordinates(std::span<const std::uint32_t> dimensions) {
  std::vector<bool> flags{true};
  for (const std::size_t d : dimensions) {
    std::vector<bool> longer;
    for (const bool flag : flags)
      for (std::size_t at = 0; at < d * d; ++at) longer.push_back(flag && at % (d + 1) == 0);
    flags = std::move(longer);
  }
  return flags;
}

}  // namespace

Slots::Slots(std::span<const Slot> slots) : slots_(slots) {
  std::minstd_rand random;
  for (Pools& draw : draws_) draw[0].push_back(0);
  for (const Slot& slot : slots) {
    const Table& table = *slot.table;
    numbers_.emplace(&table, layout.slots.size());
    const std::vector<double> flat = flat_entries(table);
    invariant(slot.varying.empty() || slot.varying.size() == flat.size(), "a slot has a flag for each entry");
    SlotLayout::Entry entry{layout.allocate(flat.size()), flat.size(), table.shape.dimension_in(),
                            table.shape.dimension_out()};
    entries.insert(entries.end(), flat.begin(), flat.end());
    for (Pools& draw : draws_)
      for (std::size_t at = 0; at < flat.size(); ++at)
        draw[0].push_back(slot.varying.empty() || slot.varying[at] ? generic_number(random) : flat[at]);
    if (const auto* operations = std::get_if<Operations>(&table.entries)) {
      std::size_t start = entry.start, most = 1;
      bool all_kraus = true;
      for (const Operation& operation : operations->maps) {
        const auto* kraus = std::get_if<Kraus>(&operation);
        entry.maps.push_back({start, kraus ? std::optional(kraus->size()) : std::nullopt});
        start += kraus ? 2 * kraus->size() * entry.in * entry.out : entry.choi_size();
        most = std::max(most, kraus ? kraus->size() : 0);
        all_kraus = all_kraus && kraus;
      }
      entry.kraus_count = all_kraus ? most : 0;
    }
    layout.slots.push_back(std::move(entry));
  }
  layout.entries_end = layout.size;
}

std::optional<std::uint32_t> Slots::find(const Table* table) const {
  const auto found = numbers_.find(table);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Source> Slots::sources_of(std::uint32_t slot, SlotLayout::Form form) {
  using Form = SlotLayout::Form;
  SlotLayout::Entry& entry = layout.slots[slot];
  std::vector<Source> sources;
  if (entry.maps.empty()) {
    for (std::size_t at = 0; at < entry.size; ++at) {
      sources.push_back(entry.start + at);
      if (form != Form::real) sources.push_back(0);
    }
  } else if (form == Form::kraus || form == Form::conjugate) {
    const std::size_t doubles = 2 * entry.in * entry.out;
    for (const SlotLayout::Entry::Map& map : entry.maps) {
      for (std::size_t at = 0; at < map.kraus_count.value_or(0) * doubles; ++at)
        sources.push_back(map.start + at + (form == Form::conjugate && at % 2 == 1 ? negated : 0));
      sources.resize(sources.size() + (entry.kraus_count - map.kraus_count.value_or(0)) * doubles);
    }
  } else {
    const std::size_t doubles = entry.maps.size() * entry.choi_size();
    if (entry.choi == 0) entry.choi = layout.allocate(doubles);
    if (form == Form::real) {
      const Shape& shape = slots_[slot].table->shape;
      auto& basis = bases_[{shape.quantum_in, shape.quantum_out}];
      if (!basis) basis = std::make_shared<const HermitianBasis>(shape);
      entry.basis = basis;
      entry.real = layout.allocate(doubles / 2);
    }
    sources.resize(form == Form::real ? doubles / 2 : doubles);
    std::iota(sources.begin(), sources.end(), form == Form::real ? entry.real : entry.choi);
  }
  return sources;
}

const VariableTensor& Slots::tensor(std::uint32_t slot, SlotLayout::Form form) {
  using Form = SlotLayout::Form;
  const auto [known, is_new] = tensors_.try_emplace({slot, form});
  VariableTensor& made = known->second;
  if (!is_new) return made;
  made.sources = sources_of(slot, form);
  made.has_gradient = slots_[slot].has_gradient;
  if (!layout.slots[slot].maps.empty() && (form == Form::real || form == Form::choi))
    made.conversion = {slot, form == Form::real};
  made.draws.reserve(2 * made.sources.size());
  std::vector<double> scratch;
  for (Pools& draw : draws_) {
    if (made.conversion) {
      draw[0].resize(layout.size);
      layout.convert(*made.conversion, draw, 1, scratch);
    }
    for (const Source source : made.sources)
      made.draws.push_back(source < negated ? draw[0][source] : -draw[0][source - negated]);
  }
  return made;
}

const std::vector<double>& Slots::normalized_draws(std::uint32_t slot) {
  std::vector<double>& draws = normalized_[slot];
  if (!draws.empty()) return draws;
  draws = tensor(slot, SlotLayout::Form::real).draws;
  const Shape& shape = slots_[slot].table->shape;
  const std::vector<bool> ins = diagonal_coordinates(shape.quantum_in),
                          outs = diagonal_coordinates(shape.quantum_out);
  const std::size_t map = ins.size() * outs.size(), row = shape.outcomes() * map;
  std::vector<double*> terms;
  for (std::size_t start = 0; start < draws.size(); start += row) {
    for (std::size_t in = 0; in < ins.size(); ++in) {
      terms.clear();
      for (std::size_t first = start + in * outs.size(); first < start + row; first += map)
        for (std::size_t out = 0; out < outs.size(); ++out)
          if (outs[out] && draws[first + out] != 0) terms.push_back(&draws[first + out]);
      double sum = 0;
      for (const double* term : terms) sum += *term;
      for (double* term : terms)
        *term = ins[in] ? *term / sum : *term - sum / static_cast<double>(terms.size());
    }
  }
  return draws;
}

VariableTensor Slots::fresh_tensor(std::size_t size) {
  VariableTensor made{std::vector<Source>(size), std::vector<double>(2 * size)};
  std::iota(made.sources.begin(), made.sources.end(), layout.allocate(size));
  std::minstd_rand random;
  for (double& entry : made.draws) entry = generic_number(random);
  return made;
}

}  // namespace engine
}  // namespace qpn
