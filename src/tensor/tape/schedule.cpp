#include "tensor/tape/schedule.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace qpn::tensor {
namespace {

using Kind = Schedule::Instruction::Kind;

/// Hands out room, and takes it back for the next tensor of the same size.
class Shelves {
 public:
  explicit Shelves(std::size_t start) : length(start) {}

  std::size_t take(std::size_t size) {
    std::vector<std::size_t>& shelf = free_[size];
    if (shelf.empty()) {
      // Large tensors start on cache lines.
      if (size > 64) length = (length + 7) / 8 * 8;
      return std::exchange(length, length + size);
    }
    const std::size_t start = shelf.back();
    shelf.pop_back();
    return start;
  }

  void give_back(std::size_t start, std::size_t size) { free_[size].push_back(start); }

  std::size_t length;

 private:
  std::unordered_map<std::size_t, std::vector<std::size_t>> free_;
};

}  // namespace

Schedule::Schedule(const Tree& tree, std::span<const Index> open, const Variables& variables,
                   std::optional<std::span<const Index>> layout)
    : program(compile(tree, open)) {
  settle_root(layout);
  const std::size_t count = program.value_count();
  varies.assign(count, 0);
  wanted.assign(count, 0);
  varies.resize(2 * count, 1);
  places.resize(2 * count);
  sizes.resize(2 * count);
  for (Value value = 0; value < count; ++value) {
    sizes[value] = sizes[cotangent(value)] = static_cast<std::size_t>(program.size(value));
    if (value >= variables.of_tensor.size()) {
      if (program.is_given(value)) ones = std::max(ones, sizes[value]);
    } else if (variables.of_tensor[value] != no_index) {
      varies[value] = 1;
      wanted[value] = variables.wanted[variables.of_tensor[value]];
      places[value] = variables.starts[variables.of_tensor[value]];
    }
  }
  for (std::uint32_t number = 0; number < program.steps.size(); ++number)
    write_forward(program.steps[number], number);
  for (auto instruction = forward.rbegin(); instruction != forward.rend(); ++instruction)
    write_backward(*instruction);
  arena_entries = variables.entries();
  place();
  known_axes_.clear();
}

/// Takes the place of the step that emits the root by one that copies it, if it is a leaf or out of order.
void Schedule::settle_root(std::optional<std::span<const Index>> layout) {
  root = program.steps.back().a;
  program.steps.pop_back();
  const auto own = program.layout(root);
  Layout wanted(layout.value_or(own).begin(), layout.value_or(own).end());
  std::erase_if(wanted, [&](Index index) { return program.shape.dimension(index) == 1; });
  if (!program.is_given(root) && std::ranges::equal(own, wanted)) return;
  const Value copy = program.add_value(wanted);
  const double size = program.size(copy), work = program.model.product_work({size, size, 1, size});
  program.steps.push_back({Step::Kind::product, root, program.one(), copy, static_cast<float>(work)});
  program.work += work;
  root = copy;
}

void Schedule::write_forward(const Step& step, std::uint32_t number) {
  Instruction instruction{Kind::pass, step.a, program.one(), step.result, number, step.work};
  if (step.kind == Step::Kind::product) {
    instruction.kind = program.is_function(step.a) ? Kind::function : Kind::product;
    instruction.b = step.b;
    instruction.detail = axes_of(program.layout(step.a), program.layout(step.b), program.layout(step.result));
  }
  for (const Value operand : operands(instruction)) {
    varies[step.result] |= varies[operand];
    wanted[step.result] |= wanted[operand];
  }
  (varies[step.result] ? forward : constant).push_back(instruction);
}

void Schedule::write_backward(const Instruction& instruction) {
  if (!wanted[instruction.c]) return;
  const Value after = cotangent(instruction.c);
  if (instruction.kind == Kind::pass) {
    backward.push_back(
        {Kind::reverse_pass, instruction.a, after, instruction.c, instruction.detail, 3 * instruction.work});
    for (const Value operand : operands(instruction)) collect(operand);
    return;
  }
  for (const auto& [own, other] : {std::pair(instruction.a, instruction.b), {instruction.b, instruction.a}}) {
    if (!wanted[own]) continue;
    auto factor = program.layout(other);
    // What was summed alone is spread back out by a product with ones.
    Layout summed;
    if (other == program.one()) {
      std::ranges::copy_if(program.layout(own), std::back_inserter(summed),
                           [&](Index index) { return !contains(program.layout(instruction.c), index); });
      ones = std::max(ones, static_cast<std::size_t>(program.shape.size(summed)));
      factor = summed;
    }
    backward.push_back({instruction.kind, other, after, cotangent(own),
                        axes_of(factor, program.layout(instruction.c), program.layout(own)),
                        instruction.work});
    collect(own);
  }
}

void Schedule::collect(Value value) {
  if (wanted[value] && program.is_given(value))
    backward.push_back({Kind::collect, cotangent(value), value, value, 0, static_cast<float>(sizes[value])});
}

std::uint32_t Schedule::axes_of(std::span<const Index> a, std::span<const Index> b,
                                std::span<const Index> c) {
  Axes own;
  match(program.shape, a, b, c, own);
  // A function's output is the last index of `a`. Its axis is the one with the number 0.
  std::vector<std::size_t> key;
  for (Axis& axis : own) {
    axis.index = !a.empty() && axis.index == a.back() ? 0 : 1;
    key.insert(key.end(), {axis.size, axis.stride.a, axis.stride.b, axis.stride.c});
  }
  const auto [known, is_new] = known_axes_.try_emplace(std::move(key), axes.size());
  if (is_new) axes.push_back(std::move(own));
  return known->second;
}

std::vector<Value> Schedule::operands(const Instruction& instruction) const {
  if (instruction.kind == Kind::product || instruction.kind == Kind::function)
    return {instruction.a, instruction.b};
  std::vector<Value> all{instruction.a};
  for (const Pass::Gate& gate : program.passes[program.steps[instruction.detail].b].gates)
    all.push_back(gate.value);
  return all;
}

/// In a tree each value is used once on the way up, so it is given back then unless a later run needs it.
void Schedule::place() {
  Shelves shelves(arena_entries);
  std::vector<bool> kept(places.size());
  for (const Instruction& instruction : forward) {
    for (const Value operand : operands(instruction)) {
      const Value other = operand == instruction.a ? instruction.b : instruction.a;
      kept[operand] = !varies[operand] || instruction.kind == Kind::pass || wanted[other];
    }
  }
  const auto take = [&](Value value) { places[value] = shelves.take(sizes[value]); };
  const auto give_back = [&](Value value) {
    if (!kept[value] && !program.is_given(value)) shelves.give_back(places[value], sizes[value]);
  };

  for (const auto* line : {&constant, &forward}) {
    for (const Instruction& instruction : *line) {
      const bool in_place = instruction.kind == Kind::pass &&
                            program.passes[program.steps[instruction.detail].b].in_place &&
                            varies[instruction.a] == varies[instruction.c];
      if (in_place) {
        places[instruction.c] = places[instruction.a];
        if (varies[instruction.c]) {
          kept[instruction.c] = true;
          overwritten_entries += static_cast<double>(sizes[instruction.c]);
        }
      } else {
        take(instruction.c);
      }
      for (const Value operand : operands(instruction))
        if (!in_place || operand != instruction.a) give_back(operand);
    }
  }

  if (wanted[root]) take(cotangent(root));
  std::vector<std::uint32_t> readers(places.size());
  for (const Instruction& instruction : backward) ++readers[instruction.b];
  for (const Instruction& instruction : backward) {
    if (instruction.kind == Kind::collect) {
      give_back(instruction.a);
      continue;
    }
    const bool in_place = instruction.kind == Kind::reverse_pass && overwrites(instruction);
    if (instruction.kind == Kind::reverse_pass) {
      for (const Value operand : operands(instruction)) {
        if (in_place && operand == instruction.a) {
          places[cotangent(operand)] = places[instruction.b];
        } else if (varies[operand]) {
          take(cotangent(operand));
        }
      }
    } else {
      take(instruction.c);
    }
    if (--readers[instruction.b] == 0 && !in_place) give_back(instruction.b);
  }
  arena_entries = shelves.length;
}

}  // namespace qpn::tensor
