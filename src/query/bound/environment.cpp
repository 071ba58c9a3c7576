#include "query/bound/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "engine/weights.hpp"
#include "query/digits/refine.hpp"

namespace qpn::bound {
namespace {

/// A box under a condition reads the condition's names first. For each of their values, whether it then is
/// `own`.
std::vector<bool> rows_running(const Table& table, const Table& own) {
  if (&table == &own) return {true};
  auto shape = table.shape;
  if (shape.classical_in.size() < own.shape.classical_in.size() ||
      table.entries.index() != own.entries.index())
    return {};
  shape.classical_in.erase(
      shape.classical_in.begin(),
      shape.classical_in.end() - static_cast<std::ptrdiff_t>(own.shape.classical_in.size()));
  if (shape != own.shape || shape.outcomes() * shape.dimension_out() == 1) return {};
  std::vector<bool> runs;
  for (std::size_t row = 0; row < table.shape.rows(); row += shape.rows())
    runs.push_back(operation_at(table, row, 0) == operation_at(own, 0, 0));
  return runs;
}

/// One of the names that a table is over, and what a step in its value adds to three counts.
struct Axis {
  std::size_t size = 1;
  std::size_t row = 0, cell = 0, guard_row = 0;
};

/// Each combination of the axes' values, the last varying fastest, as its three counts.
std::vector<Axis> combinations(std::span<const Axis> axes, const Axis& start) {
  std::vector all{start};
  for (const auto& axis : axes) {
    std::vector<Axis> longer;
    longer.reserve(all.size() * axis.size);
    for (const auto& each : all)
      for (std::size_t i = 0; i < axis.size; ++i)
        longer.push_back(
            {1, each.row + i * axis.row, each.cell + i * axis.cell, each.guard_row + i * axis.guard_row});
    all = std::move(longer);
  }
  return all;
}

/// Nothing that can happen in a classical net is less probable than this.
double least_probability(const Qbn& net) {
  std::unordered_map<const Table*, double> least;
  double product = 1;
  for (const auto& node : net.nodes) {
    const auto [own, is_new] = least.try_emplace(node.table.get(), 1);
    if (const auto* probabilities = std::get_if<Probabilities>(&node.table->entries);
        is_new && probabilities != nullptr)
      for (const double value : probabilities->values)
        if (value > 0) own->second = std::min(own->second, value);
    product *= own->second;
  }
  return product;
}

void merge_terms(std::vector<Term>& terms) {
  std::ranges::stable_sort(terms, {}, &Term::index);
  std::size_t count = 0;
  for (const auto term : terms) {
    if (count > 0 && terms[count - 1].index == term.index)
      terms[count - 1].value += term.value;
    else
      terms[count++] = term;
  }
  terms.resize(count);
}

}  // namespace

Environment::Environment(const NetType& type, const StandIn& stand_in, const Qbn& whole, Engine& engine)
    : scenario_(type.scenario),
      engine_(engine),
      net_{.names = whole.names, .inputs = whole.inputs, .outputs = whole.outputs},
      is_influenced_(whole.names.size()) {
  std::vector<Qbn::Node> boxes(stand_in.tables.size());
  for (const auto& node : whole.nodes) {
    auto stage =
        static_cast<std::size_t>(std::ranges::find(stand_in.tables, node.table) - stand_in.tables.begin());
    // Only a net without holes can be called under a condition.
    if (auto runs = boxes.size() == 1 ? rows_running(*node.table, *stand_in.tables[0]) : std::vector<bool>();
        std::ranges::count(runs, true) > 0) {
      stage = 0;
      runs_ = std::move(runs);
      guarded_ = node.table;
    }
    if (stage == boxes.size()) {
      net_.add_node(node.table, whole.inputs_of(node), whole.outputs_of(node));
    } else if (std::exchange(boxes[stage], node).table) {
      throw Error(Code::query,
                  fmt::format("`{}` is used more than once, so nothing is affine in it", type.title))
          .hint("one net of a larger type can stand for several uses, and gives a bound on them");
    }
    const auto is_influenced = [&](NameId name) -> bool { return is_influenced_[index(name)]; };
    if (stage < boxes.size() || std::ranges::any_of(whole.inputs_of(node), is_influenced))
      for (const auto name : whole.outputs_of(node)) is_influenced_[index(name)] = true;
  }
  if (!std::ranges::all_of(boxes, [](const Qbn::Node& box) { return box.table != nullptr; }))
    throw Error(Code::query, fmt::format("this net does not use `{}`", type.title))
        .hint(fmt::format("ask about `{0}` itself, or pass it to a `net` parameter, as in `game({0})`",
                          type.title));
  find_ports(type, whole, boxes);
  has_quantum_boxes_ = is_quantum(net_);
  may_hide_terms_ = has_quantum_boxes_ || least_probability(net_) < faint_amplitude * faint_amplitude;
}

double Environment::error_of(const Functional& functional, Weight divisor) const {
  if (!may_hide_terms_ && functional.is_dyadic()) return 0;
  const double rounding = rounding_after(net_.nodes.size()), size = functional.size();
  // Where terms can cancel, a small number has only the six digits that the engine sees to.
  return rounding * size +
         (has_quantum_boxes_ ? std::min(to_double(Weight{rounding} / divisor), six_digits * size) : 0);
}

void Environment::find_ports(const NetType& type, const Qbn& whole, std::span<const Qbn::Node> boxes) {
  std::vector<Port> quantum;
  const auto add = [&](std::vector<Port>& ports, NameId name, bool is_output) {
    const std::size_t size = whole.names[index(name)].sort.size();
    for (auto& port : ports) port.stride *= size;
    ports.push_back({name, size, 1, is_output});
  };
  const auto kind_of = [&](NameId name) {
    return whole.names[index(name)].sort.is_quantum() ? &quantum : &classical_;
  };
  for (std::size_t k = 0; k < boxes.size(); ++k) {
    const auto inputs = whole.inputs_of(boxes[k]);
    const auto own = inputs.last(type.ports[k].inputs.size());
    for (const auto name : inputs.first(inputs.size() - own.size())) add(guards_, name, false);
    for (const auto name : own) add(*kind_of(name), name, false);
    for (const auto name : whole.outputs_of(boxes[k]))
      add(*kind_of(name), net_.inputs.emplace_back(name), true);
  }
  std::vector<Axis> axes;
  for (const bool is_output : {true, false}) {
    for (const auto& port : quantum) {
      if (port.is_output != is_output) continue;
      (is_output ? taken_ : given_).push_back(port.name);
      axes.push_back({.size = port.size, .cell = port.stride});
    }
  }
  net_.outputs.insert(net_.outputs.end(), given_.begin(), given_.end());
  const auto states = combinations(axes, {});
  states_.resize(states.size());
  for (std::size_t i = 0; i < states.size(); ++i) states_[states[i].cell] = i;
}

bool Environment::influences(const Question& question, std::span<const NameId> names) const {
  std::vector<bool> of_derived(question.derived.names.size());
  const auto is_influenced = [&](NameId name) -> bool {
    const auto known = is_influenced_.size();
    return index(name) < known ? is_influenced_[index(name)] : of_derived[index(name) - known];
  };
  for (const auto& node : question.derived.nodes)
    for (const auto name : question.derived.outputs_of(node))
      of_derived[index(name) - is_influenced_.size()] =
          std::ranges::any_of(question.derived.inputs_of(node), is_influenced);
  return std::ranges::any_of(names, is_influenced) ||
         std::ranges::any_of(question.observed, is_influenced, &Question::Observation::name) ||
         std::ranges::any_of(question.likelihoods, is_influenced, &Question::Likelihood::name);
}

std::vector<Functional> Environment::weights(Question question, std::span<const NameId> names,
                                             std::span<const NameId> qubits,
                                             std::span<const Weight> divisors) {
  const auto size_of = [&](NameId name) -> std::size_t { return question.size_of(net_, name); };
  std::map<NameId, Axis> axes;
  std::size_t rows = 1, entries = 1;
  for (auto name = names.rbegin(); name != names.rend(); rows *= size_of(*name++)) axes[*name].row += rows;
  for (const auto name : qubits) entries *= size_of(name) * size_of(name);
  for (const auto& guard : guards_) axes[guard.name].guard_row += guard.stride;
  // An observed name picks its cells. An output that `do` overrides is read by nothing, so all its cells
  // count alike.
  Axis fixed;
  std::vector<Axis> ignored;
  for (const auto& port : classical_) {
    const auto observed = std::ranges::find(question.observed, port.name, &Question::Observation::name);
    if (port.is_output && std::erase(question.intervened, port.name) > 0)
      ignored.push_back({.size = port.size, .cell = port.stride});
    else if (observed != question.observed.end())
      fixed.cell += observed->value * port.stride;
    else
      axes[port.name].cell += port.stride;
  }
  std::vector<NameId> open;
  std::vector<Axis> open_axes;
  for (auto& [name, axis] : axes) {
    axis.size = size_of(open.emplace_back(name));
    open_axes.push_back(axis);
  }
  auto given = given_;
  given.insert(given.end(), qubits.begin(), qubits.end());

  std::vector<ScaledMatrix> blocks;
  std::vector<Weight> numbers;
  if (taken_.empty() && given.empty())
    numbers = engine_.joint(net_, question, open);
  else
    blocks = engine_.operators(net_, question, open, taken_, given);
  std::vector<Functional> functionals(rows * entries);
  const auto places = combinations(open_axes, fixed), repeats = combinations(ignored, {});
  ScaledMatrix number{Matrix(1, 1)};
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (blocks.empty() && is_zero(numbers[i])) continue;
    if (blocks.empty()) {
      number.matrix(0, 0) = numbers[i].mantissa;
      number.exponent = numbers[i].exponent;
    }
    const auto& place = places[i];
    for (const auto& repeat : repeats)
      add_block(blocks.empty() ? number : blocks[i], divisors[place.row % divisors.size()],
                place.cell + repeat.cell, place.guard_row,
                std::span(functionals).subspan(place.row * entries, entries));
  }
  for (std::size_t i = 0; i < functionals.size(); ++i) {
    merge_terms(functionals[i].terms);
    functionals[i].error = error_of(functionals[i], divisors[i / entries % divisors.size()]);
  }
  check_interrupt();
  return functionals;
}

void Environment::add_block(const ScaledMatrix& block, Weight divisor, std::size_t cell,
                            std::size_t guard_row, std::span<Functional> entries) const {
  const auto size = states_.size(), own = block.matrix.rows / size;
  std::optional<Matrix> idle;
  if (!runs_[guard_row]) {
    const auto& stage = scenario_.stages[0];
    idle = choi_matrix(
        operation_at(*guarded_, guard_row * stage.settings + cell / stage.outcomes, cell % stage.outcomes),
        guarded_->shape);
  }
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    const auto r = std::max(entry / own, entry % own), c = std::min(entry / own, entry % own);
    const Complex part = entry / own >= entry % own ? Complex(1) : Complex(0, -1);
    const auto add = [&](std::size_t i, std::size_t j, double weight) {
      if (weight == 0) return;
      const double value = to_double(Weight{weight, block.exponent} / divisor);
      if (idle)
        entries[entry].constant += value * (i >= j ? (*idle)(i, j).real() : (*idle)(j, i).imag());
      else
        entries[entry].terms.push_back({(cell * size + i) * size + j, value});
    };
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const auto lower = part * block.matrix(states_[i] * own + r, states_[j] * own + c);
        const auto upper = i == j ? 0 : part * block.matrix(states_[j] * own + r, states_[i] * own + c);
        const double magnitude = std::abs(lower) + std::abs(upper);
        add(i, j, flush(lower.real() + upper.real(), magnitude));
        if (i != j) add(j, i, flush(upper.imag() - lower.imag(), magnitude));
      }
    }
  }
}

}  // namespace qpn::bound
