#include "read/qasm/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "base/text.hpp"

namespace qpn::formats::qasm {
namespace {

std::optional<double> built_in(std::string_view name) {
  if (name == "pi" || name == "π") return std::numbers::pi;
  if (name == "tau" || name == "τ") return 2 * std::numbers::pi;
  if (name == "euler" || name == "ℇ") return std::numbers::e;
  return std::nullopt;
}

/// A negative index counts from the end.
std::size_t position_in(Word name, std::size_t size, std::int64_t index, Span span) {
  const auto position = static_cast<std::size_t>(index < 0 ? index + static_cast<std::int64_t>(size) : index);
  if (position < size) return position;
  throw Error(Code::import, span,
              fmt::format("there is no `{0}[{1}]`: `{0}` has size {2}", name.text, index, size));
}

}  // namespace

Evaluator::Scope::Scope(Evaluator& evaluator)
    : evaluator_(evaluator), outer_start_(std::exchange(evaluator.scope_start_, evaluator.entries_.size())) {}

Evaluator::Scope::~Scope() {
  for (auto& entries = evaluator_.entries_; entries.size() > evaluator_.scope_start_; entries.pop_back()) {
    if (const auto hidden = entries.back().hidden)
      evaluator_.visible_[entries.back().name] = *hidden;
    else
      evaluator_.visible_.erase(entries.back().name);
  }
  evaluator_.scope_start_ = outer_start_;
}

Binding& Evaluator::declare(Word name, Binding binding) {
  const auto [entry, fresh] = visible_.try_emplace(name.text, entries_.size());
  std::optional<std::size_t> hidden;
  if (!fresh) {
    if (entry->second >= scope_start_)
      throw Error(Code::import, name.span, fmt::format("`{}` is declared twice", name.text))
          .related(entries_[entry->second].binding.span, "first declared here");
    hidden = std::exchange(entry->second, entries_.size());
  }
  binding.span = name.span;
  entries_.push_back({name.text, std::move(binding), hidden});
  return entries_.back().binding;
}

bool Evaluator::has(std::string_view name) const { return visible_.contains(name); }

Binding& Evaluator::find(Word name) {
  if (const auto found = visible_.find(name.text); found != visible_.end())
    return entries_[found->second].binding;
  std::vector<std::string> names{"pi"};
  for (const auto& entry : entries_) names.emplace_back(entry.name);
  Error error(Code::import, name.span, fmt::format("`{}` is not declared", name.text));
  if (const auto near = nearest_word(name.text, names))
    throw std::move(error).hint(fmt::format("did you mean `{}`?", *near));
  throw std::move(error);
}

Value Evaluator::lookup(Word name, Arguments arguments) {
  recorder_.spend(arguments.names.size() / 8);
  if (const auto found = std::ranges::find(arguments.names, name.text, &Word::text);
      found != arguments.names.end())
    return arguments.values[found - arguments.names.begin()];
  if (const auto constant = built_in(name.text); constant && !has(name.text)) return *constant;
  if ((name.text == "true" || name.text == "false") && !has(name.text))
    return Bits{Signal::constant(name.text == "true")};
  const auto& binding = find(name);
  if (binding.kind == Binding::Kind::variable) return binding.value;
  if (binding.kind == Binding::Kind::qubits)
    throw Error(Code::import, name.span,
                fmt::format("`{}` holds qubits, which have no value until they are measured", name.text));
  Bits bits;
  bits.reserve(binding.members.size());
  for (const auto member : binding.members) bits.push_back(recorder_.circuit.bits[member]);
  return bits;
}

Value Evaluator::element(Word name, const Value& index, Arguments arguments) {
  const auto at = [&](const auto& items) {
    return items[position_in(name, items.size(),
                             as_integer(index, -largest_integer, largest_integer, name.span), name.span)];
  };
  if (has(name.text) && find(name).kind == Binding::Kind::bits)
    return Bits{recorder_.circuit.bits[at(find(name).members)]};
  const auto bits = as_bits(lookup(name, arguments), name.span);
  recorder_.spend(bits.size());
  return Bits{at(bits)};
}

Value Evaluator::value(const Expression& expression, Arguments arguments) {
  using enum Term::Kind;
  stack_.clear();
  const auto pop = [&] {
    auto top = std::move(stack_.back());
    stack_.pop_back();
    return top;
  };
  for (const auto& [kind, word] : expression.terms) {
    Value result;
    switch (kind) {
      case literal: result = literal_value(word); break;
      case name: result = lookup(word, arguments); break;
      case element: result = this->element(word, pop(), arguments); break;
      case function: result = apply_function(word, pop()); break;
      case unary: result = apply_unary(word, pop(), recorder_); break;
      case cast: result = converted(pop(), word, 0, recorder_); break;
      case sized_cast: {
        const auto width = as_integer(pop(), 1, most_bits, word.span);
        result = converted(pop(), word, width, recorder_);
        break;
      }
      case binary: {
        const auto right = pop();
        result = apply_binary(word, pop(), right, recorder_);
        break;
      }
    }
    const auto* const bits = std::get_if<Bits>(&result);
    recorder_.spend(1 + word.text.size() / 32 + (bits != nullptr ? bits->size() : 0));
    stack_.push_back(std::move(result));
  }
  return pop();
}

double Evaluator::number(const Expression& expression, Arguments arguments) {
  return as_number(value(expression, arguments), expression.span);
}

std::int64_t Evaluator::integer(const Expression& expression, std::int64_t least, std::int64_t most,
                                Arguments arguments) {
  return as_integer(value(expression, arguments), least, most, expression.span);
}

Range Evaluator::range(const Selection& bounds, std::size_t size) {
  const auto whole = [&](const Expression& item) { return integer(item, -largest_integer, largest_integer); };
  const auto bound = [&](const Expression& item) {
    const auto index = whole(item);
    return index < 0 ? index + static_cast<std::int64_t>(size) : index;
  };
  const auto first = bound(bounds.items.front());
  if (bounds.items.size() == 1) return {first, 1, 1};
  const auto step = bounds.items.size() == 3 ? whole(bounds.items[1]) : 1;
  if (step == 0) throw Error(Code::import, bounds.items[1].span, "a range cannot have a step of 0");
  const auto distance = bound(bounds.items.back()) - first;
  return {first, step, distance != 0 && (distance < 0) != (step < 0) ? 0 : distance / step + 1};
}

void Evaluator::select(const Operand& operand, Binding::Kind kind, std::vector<std::uint32_t>& out) {
  const auto& binding = find(operand.name);
  if (binding.kind != kind)
    throw Error(Code::import, operand.name.span,
                fmt::format("`{}` is not a register of {}", operand.name.text,
                            kind == Binding::Kind::qubits ? "qubits" : "bits"));
  const auto& members = binding.members;
  const auto position = [&](std::int64_t index) {
    return position_in(operand.name, members.size(), index, operand.span);
  };
  const auto& items = operand.part.items;
  const auto before = out.size();
  if (items.empty()) {
    out.insert(out.end(), members.begin(), members.end());
  } else if (operand.part.is_set || items.size() == 1) {
    for (const auto& item : items)
      out.push_back(members[position(integer(item, -largest_integer, largest_integer))]);
  } else {
    const auto [first, step, count] = range(operand.part, members.size());
    for (std::int64_t i = 0; i < count; ++i) out.push_back(members[position(first + i * step)]);
  }
  recorder_.spend(out.size() - before);
}

}  // namespace qpn::formats::qasm
