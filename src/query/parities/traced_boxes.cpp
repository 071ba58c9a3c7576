#include "query/parities/traced_boxes.hpp"

#include <algorithm>

#include "engine/methods/stabilizer/bit_table.hpp"
#include "language/trace/big_replay.hpp"
#include "language/trace/table_rows.hpp"
#include "query/prepared/slot_tables.hpp"
#include "query/prepared/traced_function.hpp"

namespace qpn {
namespace {

using engine::stabilizer::big_effect;
using engine::stabilizer::Box;
using engine::stabilizer::Gadget;
using engine::stabilizer::recognized;

bool has_outcome(const Box& box, std::uint64_t mask) {
  return std::ranges::any_of(box.outcomes, [&](const auto& outcome) { return outcome.mask == mask; });
}

bool is_depolarizing(const Box& box) {
  return box.depolarizing > 0 || (box.outcomes.size() == 1 && has_outcome(box, 0));
}

/// Whether a table is one of those that a variable box stands for.
bool is_instance(const Table& table, const Box& family) {
  const Box box = recognized(table);
  if (family.kind == Box::Kind::rotation && box.kind == Box::Kind::gate) {
    const Matrix& unitary = matrices_of(std::get<Operations>(table.entries).maps[0])[0];
    const Matrix axis = clifford::matrix_of(family.axis, 1);
    return distance(unitary * axis, axis * unitary) <= 8 * double_rounding;
  }
  return box.kind == family.kind && box.axis == family.axis &&
         (family.depolarizing == 0 || is_depolarizing(box)) &&
         std::ranges::all_of(box.outcomes,
                             [&](const auto& outcome) { return has_outcome(family, outcome.mask); });
}

class FamilyGuard final : public tracing::Block {
 public:
  FamilyGuard(TablePtr table, Box family)
      : table_(std::move(table)), family_(std::move(family)), numbers_(tracing::numbers_in(*table_)) {
    inputs = table_->sources;
  }

  tracing::Verdict forward(std::span<const Complex> values, std::span<Complex> /*outputs*/,
                           tracing::Replay replay) override {
    using enum tracing::Replay;
    if (replay == off_branch_points || replay == normalization) return tracing::Verdict::holds;
    if (tracing::refill(numbers_, inputs, values)) holds_ = is_instance(table_at(*table_, values), family_);
    return holds_ ? tracing::Verdict::holds : tracing::Verdict::diverges;
  }

 private:
  TablePtr table_;
  Box family_;
  std::vector<Complex> numbers_;
  bool holds_ = true;
};

/// The diagonal of a channel's process matrix, in the basis of Paulis.
TapeNumber pauli_weight(const Operation& operation, std::span<const TapeNumber> flat, unsigned side,
                        unsigned mask) {
  const unsigned x = mask % side, z = mask / side;
  TapeNumber sum;
  if (std::holds_alternative<Choi>(operation)) {
    for (unsigned j = 0; j < side; ++j) {
      const TapeNumber& entry = flat[std::size_t{2} * ((x * side + j) * side + (j ^ x))];
      sum = std::popcount(j & z) % 2 == 0 ? sum + entry : sum - entry;
    }
    return sum * (1.0 / side);
  }
  for (std::size_t start = 0; start < flat.size(); start += std::size_t{2} * side * side) {
    const auto [real, imag] = engine::stabilizer::pauli_overlap(&flat[start], side, x, z);
    sum = sum + real * real + imag * imag;
  }
  return sum * (1.0 / side / side);
}

/// The effect of a gadget whose table does not vary. It preserves the trace in 256 bits too.
class FixedEffect final : public tracing::Block {
 public:
  explicit FixedEffect(Gadget gadget) : table_(*gadget.table), gadget_(std::move(gadget)) {
    gadget_.table = &table_;
    for (const BigFloat& number : big_effect(gadget_, 0)) nearest_.emplace_back(to_double(to_weight(number)));
    output_count = nearest_.size();
    has_real_outputs = true;
  }

  tracing::Verdict forward(std::span<const Complex> /*values*/, std::span<Complex> outputs,
                           tracing::Replay /*replay*/) override {
    std::ranges::copy(nearest_, outputs.begin());
    return tracing::Verdict::holds;
  }

  bool forward_big(std::span<const BigComplex> /*values*/, std::span<BigComplex> outputs,
                   const tracing::BigPass& pass) override {
    std::ranges::copy(big_effect(gadget_, pass.variant), outputs.begin());
    return true;
  }

 private:
  Table table_;
  Gadget gadget_;
  std::vector<Complex> nearest_;
};

}  // namespace

engine::stabilizer::StabilizerPart::VariableBoxes TracedBoxes::finder() {
  return [this](const TablePtr& table) -> const Box* {
    if (table->sources.empty()) return nullptr;
    auto found = known_.find(table.get());
    if (found == known_.end()) {
      found = known_.emplace(table.get(), Known{table, recognize(*table), {}}).first;
      const auto kind = found->second.box.kind;
      if (kind != Box::Kind::other && kind != Box::Kind::source) unguarded_.push_back(&found->second);
    }
    return &found->second.box;
  };
}

void TracedBoxes::guard() {
  for (const Known* const known : std::exchange(unguarded_, {}))
    tape_.record(std::make_unique<FamilyGuard>(known->table, known->box));
}

const std::vector<std::vector<Complex>>& TracedBoxes::nearby_values() {
  if (nearby_) return *nearby_;
  nearby_.emplace();
  // The engine's answers would stay as they are, and hide what depends on them.
  if (tape_.asks_engine_before(registers_)) return *nearby_;
  const std::vector<double> point = tape_.point();
  for (const double side : {1.0, -1.0}) {
    auto moved = point;
    // The first side is towards 1/2, which is inside the range of a probability.
    for (std::size_t i = 0; i < point.size(); ++i)
      moved[i] += side * tracing::generic_weight(i) * std::copysign(probing_step(point[i]), 0.5 - point[i]);
    if (tape_.replay(moved, tracing::Replay::normalization) == tracing::Verdict::holds)
      nearby_->emplace_back(tape_.values().begin(), tape_.values().end());
  }
  tape_.replay(point, tracing::Replay::normalization);
  return *nearby_;
}

Box TracedBoxes::recognize(const Table& table) {
  const Box here = recognized(table);
  if (here.kind == Box::Kind::source) return {.kind = Box::Kind::source, .varies = true};
  if (here.kind == Box::Kind::other || nearby_values().empty()) return {};
  std::vector<Table> tables;
  for (const auto& values : nearby_values()) tables.push_back(table_at(table, values));
  Box family = recognized(tables[0]);
  if (family.kind != Box::Kind::channel && family.kind != Box::Kind::rotation &&
      family.kind != Box::Kind::parities)
    return {};
  tables.push_back(table);
  for (const Table& each : tables) {
    const Box box = recognized(each);
    if (!is_depolarizing(box)) family.depolarizing = 0;
    for (const auto& outcome : box.outcomes)
      if (!has_outcome(family, outcome.mask)) family.outcomes.push_back(outcome);
  }
  family.varies = true;
  return std::ranges::all_of(tables, [&](const Table& each) { return is_instance(each, family); }) ? family
                                                                                                   : Box();
}

std::vector<TapeNumber> TracedBoxes::flat_numbers(const Table& table) const {
  std::vector<TapeNumber> flat;
  const auto numbers = tracing::numbers_in(table);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const TapeNumber number(&tape_, {numbers[i], table.sources.empty() ? tracing::fixed : table.sources[i]});
    flat.push_back(number.with(tracing::Op::real));
    if (std::holds_alternative<Operations>(table.entries))
      flat.push_back(number.with(tracing::Op::imaginary));
  }
  return flat;
}

std::vector<TapeNumber> TracedBoxes::entries(const Table& table) const {
  if (table.sources.empty()) return flat_numbers(table);
  const Known& known = known_.at(&table);
  auto& weights = known.weights;
  if (!weights.empty()) return weights;
  weights = flat_numbers(table);
  if (known.box.kind == Box::Kind::parities) weights.resize(2);
  if (known.box.kind != Box::Kind::channel) return weights;
  const auto side = static_cast<unsigned>(table.shape.dimension_in());
  const auto flat = std::exchange(weights, std::vector<TapeNumber>(std::size_t{side} * side));
  for (const auto& outcome : known.box.outcomes)
    weights[outcome.mask] =
        pauli_weight(std::get<Operations>(table.entries).maps[0], flat, side, outcome.mask);
  return weights;
}

std::vector<TapeNumber> TracedBoxes::effect(const Gadget& gadget) const {
  if (!holds_constants_ || !gadget.table->sources.empty()) return effect_of(gadget, *this);
  std::vector<TapeNumber> numbers;
  for (const tracing::Term term : tape_.record(std::make_unique<FixedEffect>(gadget)))
    numbers.push_back(term.value == 0.0 ? TapeNumber() : TapeNumber(&tape_, term));
  return numbers;
}

}  // namespace qpn
