#include "read/qasm/memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "base/text.hpp"

namespace qpn::formats::qasm {

Memory::Scope::Scope(Memory& memory, bool is_body)
    : memory_(memory),
      outer_start_(std::exchange(memory.scope_start_, memory.entries_.size())),
      outer_body_(memory.body_start_),
      bits_(memory.bits_.size()),
      cells_(memory.cells_.size()) {
  ++memory.depth_;
  if (is_body) memory.body_start_ = memory.entries_.size();
}

Memory::Scope::~Scope() {
  for (auto& entries = memory_.entries_; entries.size() > memory_.scope_start_; entries.pop_back()) {
    if (const auto hidden = entries.back().hidden)
      memory_.visible_[entries.back().name] = *hidden;
    else
      memory_.visible_.erase(entries.back().name);
  }
  --memory_.depth_;
  memory_.scope_start_ = outer_start_;
  memory_.body_start_ = outer_body_;
  memory_.bits_.resize(bits_);
  memory_.cells_.resize(cells_);
}

void Memory::declare(Word name, Place place) {
  const auto [entry, fresh] = visible_.try_emplace(name.text, entries_.size());
  std::optional<std::size_t> hidden;
  if (!fresh) {
    if (entry->second >= scope_start_)
      throw Error(Code::import, name.span, fmt::format("`{}` is declared twice", name.text))
          .related(entries_[entry->second].span, "first declared here");
    hidden = std::exchange(entry->second, entries_.size());
  }
  entries_.push_back({name.text, std::move(place), name.span, is_global(), hidden});
}

const Place* Memory::lookup(std::string_view name) const {
  const auto found = visible_.find(name);
  if (found == visible_.end()) return nullptr;
  for (std::optional at = found->second; at; at = entries_[*at].hidden)
    if (*at >= body_start_ || entries_[*at].is_global) return &entries_[*at].place;
  return nullptr;
}

const Place& Memory::find(Word name) const {
  if (const auto* const place = lookup(name.text)) return *place;
  std::vector<std::string> names{"pi"};
  for (const auto& entry : entries_)
    if (entry.name != name.text) names.emplace_back(entry.name);
  Error error(Code::import, name.span, fmt::format("`{}` is not declared", name.text));
  if (const auto near = nearest_word(name.text, names))
    throw std::move(error).hint(fmt::format("did you mean `{}`?", *near));
  throw std::move(error);
}

Place Memory::new_bits(std::size_t count) {
  if (bits_.size() + count > most_bits)
    throw Error(Code::limit, recorder_.place, fmt::format("the circuit has more than {} bits", most_bits));
  recorder_.spend(count);
  Place place{Place::Kind::bits, std::vector<std::uint32_t>(count), {static_cast<std::uint32_t>(count)}};
  std::iota(place.members.begin(), place.members.end(), bits_.size());
  bits_.resize(bits_.size() + count, {.declared_under = is_global() ? always : recorder_.active});
  if (is_global()) global_bits_ = bits_.size();
  for (const auto number : place.members) pin_if_due(number);
  return place;
}

Place Memory::new_variables(Type type, std::vector<std::uint32_t> shape, Span span) {
  const double count = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  if (static_cast<double>(cells_.size()) + count > most_bits)
    throw Error(Code::limit, span, fmt::format("the circuit has more than {} variables", most_bits));
  Place place{Place::Kind::variables, std::vector<std::uint32_t>(static_cast<std::size_t>(count)),
              std::move(shape)};
  recorder_.spend(place.members.size());
  std::iota(place.members.begin(), place.members.end(), cells_.size());
  cells_.resize(cells_.size() + place.members.size(), {type, {type}, recorder_.active});
  return place;
}

Value Memory::load(const Place& place, Span span) {
  recorder_.spend(place.members.size());
  if (place.kind == Place::Kind::qubits)
    throw Error(Code::import, span, "qubits have no value until they are measured");
  Bits bits;
  if (place.kind == Place::Kind::bits) {
    for (const auto number : place.members) {
      bits_[number].is_read = true;
      bits.push_back(bits_[number].value);
    }
    return Value::of_register(std::move(bits));
  }
  const auto value_of = [&](std::uint32_t number) {
    recorder_.spend(cells_[number].value.bits.size());
    return calculator_.current(cells_[number].value, span);
  };
  if (!place.shape.empty()) {
    std::vector<Value> items;
    items.reserve(place.members.size());
    for (const auto number : place.members) items.push_back(value_of(number));
    return Value::array(std::move(items), place.shape);
  }
  if (!place.positions) return value_of(place.members.front());
  const auto pattern = calculator_.pattern(value_of(place.members.front()), span);
  for (const auto position : *place.positions) bits.push_back(pattern[position]);
  return Value::of_register(std::move(bits));
}

void Memory::store(const Place& place, const Value& value, Span span) {
  if (place.kind == Place::Kind::qubits) throw Error(Code::import, span, "qubits cannot be assigned to");
  if (place.is_constant) throw Error(Code::import, span, "a constant cannot be assigned to");
  recorder_.spend(place.members.size());
  const auto as_bits = [&](std::size_t width) {
    if (width == 0) return Bits();
    return calculator_.pattern(
        calculator_.converted(value, {Type::Kind::bits, static_cast<std::uint32_t>(width)}, span), span);
  };
  if (place.kind == Place::Kind::bits) {
    const auto bits = as_bits(place.members.size());
    for (std::size_t i = 0; i < bits.size(); ++i) {
      const auto& bit = bits_[place.members[i]];
      set_bit(place.members[i], recorder_.choose(condition_for(bit.declared_under), bits[i], bit.value),
              false);
    }
  } else if (place.positions) {
    const auto bits = as_bits(place.positions->size());
    const auto number = place.members.front();
    auto pattern = calculator_.pattern(calculator_.current(cells_[number].value, span), span);
    for (std::size_t i = 0; i < bits.size(); ++i) pattern[(*place.positions)[i]] = bits[i];
    set_cell(number, Value::of_register(std::move(pattern)), span);
  } else if (place.shape.empty()) {
    set_cell(place.members.front(), value, span);
  } else {
    if (!value.is_array() || value.parts->shape != place.shape)
      throw Error(Code::import, span,
                  fmt::format("expected an array of size {}", fmt::join(place.shape, " by ")));
    for (std::size_t i = 0; i < place.members.size(); ++i)
      set_cell(place.members[i], value.parts->items[i], span);
  }
}

void Memory::set_cell(std::uint32_t number, const Value& value, Span span) {
  auto& cell = cells_[number];
  cell.value = calculator_.overwritten(cell.value, calculator_.converted(value, cell.type, span),
                                       condition_for(cell.declared_under));
  ++recorder_.effects;
}

void Memory::set_bit(std::uint32_t number, Signal value, bool owns_source) {
  auto& bit = bits_[number];
  bit = {value, bit.declared_under, bit.writes + 1, owns_source, false};
  pin_if_due(number);
  ++recorder_.effects;
}

void Memory::pin_if_due(std::uint32_t number) {
  auto& bit = bits_[number];
  if (number >= std::min(global_bits_, pins_.size()) || pins_[number] != bit.writes || bit.owns_source)
    return;
  bit.value = recorder_.copy(bit.value);
  bit.owns_source = true;
}

Signal Memory::outcome(std::uint32_t qubit, Signal old) {
  if (!recorder_.is_noisy()) return recorder_.measure(qubit, old);
  const auto site = recorder_.gate(
      {.base = Circuit::Gate::Base::measurement, .name = "measure", .targets = 1, .span = recorder_.place});
  recorder_.noise(site, {&qubit, 1});
  return recorder_.readout(site, qubit, recorder_.measure(qubit, old));
}

void Memory::measure(std::uint32_t qubit, std::uint32_t bit) {
  set_bit(bit, outcome(qubit, bits_[bit].value), true);
}

Pins Memory::wanted_pins() const {
  auto pins = pins_;
  for (std::size_t i = 0; i < global_bits_; ++i) {
    if (!bits_[i].is_read || bits_[i].owns_source) continue;
    pins.resize(global_bits_);
    pins[i] = bits_[i].writes;
  }
  return pins;
}

Bits Memory::outputs() {
  Bits outputs;
  outputs.reserve(global_bits_);
  for (const auto& bit : std::span(bits_).first(global_bits_))
    outputs.push_back(bit.owns_source || bit.value.is_constant() ? bit.value : recorder_.copy(bit.value));
  return outputs;
}

}  // namespace qpn::formats::qasm
