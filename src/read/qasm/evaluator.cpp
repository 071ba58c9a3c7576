#include "read/qasm/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/interrupt.hpp"
#include "base/scoped_value.hpp"

namespace qpn::formats::qasm {
namespace {

std::optional<Value> built_in(std::string_view name) {
  if (name == "pi" || name == "π") return Value::number({std::numbers::pi});
  if (name == "tau" || name == "τ") return Value::number({2 * std::numbers::pi});
  if (name == "euler" || name == "ℇ") return Value::number({std::numbers::e});
  if (name == "true" || name == "false") return Value::truth(Signal::constant(name == "true"));
  return std::nullopt;
}

/// A negative index counts from the end.
std::uint32_t position_in(Word name, std::size_t size, std::int64_t index, Span span) {
  const auto position = static_cast<std::size_t>(index < 0 ? index + static_cast<std::int64_t>(size) : index);
  if (position < size) return position;
  throw Error(Code::import, span,
              fmt::format("there is no `{0}[{1}]`: `{0}` has size {2}", name.text, index, size));
}

bool is_logical(const Term& term) {
  return term.kind == Term::Kind::binary && (term.word.text == "&&" || term.word.text == "||");
}

std::uint32_t width_in_qiskit(const Value& value) {
  return value.type.kind == Type::Kind::natural ? value.type.width : value.qiskit_width;
}

}  // namespace

Value Evaluator::value(const Expression& expression, bool in_reals) {
  using enum Term::Kind;
  if (depth_ == deepest_evaluation)
    throw Error(
        Code::limit, expression.span,
        fmt::format("indices, functions and subroutines are nested more than {} deep", deepest_evaluation));
  const ScopedValue deeper(depth_, depth_ + 1);
  in_reals = in_reals || version == 2;
  auto& stack = stacks_[depth_ - 1];
  stack.clear();
  const auto pop = [&] {
    auto top = std::move(stack.back());
    stack.pop_back();
    return top;
  };
  std::vector<Signal> outer_conditions;
  for (auto term = expression.terms.begin(); term != expression.terms.end(); ++term) {
    const auto word = term->word;
    // The last result is mostly stored, which wraps it.
    const bool may_warn = !in_reals && term + 1 != expression.terms.end();
    Value result;
    switch (term->kind) {
      case literal: result = literal_value(word); break;
      case name: result = named(*term); break;
      case call: result = this->call(*term, in_reals); break;
      case list: result = this->list(*term); break;
      case timing: result = {.type = {Type::Kind::duration}, .ticks = NAN}; break;
      case unary: {
        const auto operand = pop();
        result = calculator_.unary(word, operand);
        if (may_warn) follow_width(word, operand.qiskit_width, result);
        break;
      }
      case selection: result = bits_of(pop(), term->parts, word); break;
      case cast: {
        if (word.text == "qubit" || word.text == "qreg") throw unsupported(word.span, "casts to qubits");
        const std::uint32_t width = term->arguments.empty() ? 0 : integer(term->arguments[0], 1, most_bits);
        result = calculator_.converted(pop(), {Type::kind_of(word.text), width}, word.span);
        break;
      }
      case binary: {
        const auto right = pop();
        if (is_logical(*term)) {
          recorder_.active = outer_conditions.back();
          outer_conditions.pop_back();
        }
        const auto left = pop();
        result = calculator_.binary(word, left, right, in_reals);
        if (may_warn && word.text != "**")
          follow_width(word, std::max(width_in_qiskit(left), word.text == "<<" ? 0 : width_in_qiskit(right)),
                       result);
        break;
      }
      case shortcut: {
        const auto left = calculator_.truth(pop(), word.span);
        const auto goes_on = word.text == "&&" ? left : !left;
        result = Value::truth(left);
        const auto operation = [&] {
          auto end = term;
          for (std::size_t open = 1; open > 0;)
            open += (++end)->kind == shortcut ? 1 : is_logical(*end) ? -1 : 0;
          recorder_.spend(end - term);
          return end;
        }();
        if (goes_on == never) {
          term = operation;
          break;
        }
        outer_conditions.push_back(recorder_.active);
        // Only a subroutine has effects that the condition must guard.
        if (has_call({term, operation})) recorder_.active = recorder_.both(recorder_.active, goes_on);
        break;
      }
    }
    recorder_.spend(1 + word.text.size() / 32 + result.bits.size());
    stack.push_back(std::move(result));
  }
  return pop();
}

/// Qiskit writes `v + 3` for a sum that has the width of `v`. By the specification, the literal widens it.
void Evaluator::follow_width(Word operation, std::uint32_t width, Value& result) {
  if (width == 0 || has_warned_of_width_ || result.type != Type{Type::Kind::integer}) return;
  result.qiskit_width = width;
  const auto digits = result.digits();
  if (digits.back() == never && digits.size() <= width + 1) return;
  has_warned_of_width_ = true;
  auto& warning = recorder_.circuit.warnings.emplace_back(
      remark(Severity::warning, operation.span,
             fmt::format("this result may not fit a `uint[{}]`; it is kept exact, where Qiskit would wrap it",
                         width)));
  warning.hints.push_back(
      fmt::format("cast each operand to `uint[{}]` to wrap it, or to `int` to keep it exact", width));
}

Value Evaluator::named(const Term& term) {
  const auto name = term.word;
  recorder_.spend(arguments.size() / 8);
  for (auto argument = arguments.rbegin(); argument != arguments.rend(); ++argument)
    if (argument->name == name.text) return bits_of(argument->value, term.parts, name);
  const auto* const whole = memory_.lookup(name.text);
  if (whole == nullptr)
    if (auto constant = built_in(name.text)) return bits_of(std::move(*constant), term.parts, name);
  if (whole != nullptr && term.parts.empty()) return memory_.load(*whole, name.span);
  return memory_.load(place(name, term.parts, name.span), name.span);
}

Value Evaluator::bits_of(Value whole, std::span<const Selection> parts, Word name) {
  for (const auto& part : parts) {
    const auto pattern = calculator_.pattern(whole, name.span);
    Bits bits;
    for (const auto position : choose(part, pattern.size(), name, name.span).first)
      bits.push_back(pattern[position]);
    whole = Value::of_register(std::move(bits));
  }
  return whole;
}

Value Evaluator::call(const Term& term, bool in_reals) {
  const auto name = term.word;
  if (auto result = caller_(name, term.arguments)) return std::move(*result);
  if (name.text == "sizeof" && !term.arguments.empty() && term.arguments.size() <= 2) {
    const auto shape = place(term.arguments[0]).shape;
    const std::size_t axis = term.arguments.size() == 2 ? integer(term.arguments[1], 0, most_bits) : 0;
    if (axis >= shape.size()) throw Error(Code::import, name.span, fmt::format("this has no axis {}", axis));
    return Value::integer(shape[axis]);
  }
  std::vector<Value> values;
  values.reserve(term.arguments.size());
  for (const auto& argument : term.arguments) values.push_back(value(argument, in_reals));
  if (auto result = calculator_.function(name, values, in_reals)) return std::move(*result);
  throw Error(Code::import, name.span,
              fmt::format("`{}` is not a supported function, and is not defined before this", name.text));
}

Value Evaluator::list(const Term& term) {
  std::vector<Value> items;
  std::vector<std::uint32_t> shape;
  for (const auto& argument : term.arguments) {
    auto item = value(argument);
    const auto inner = item.is_array() ? item.parts->shape : std::vector<std::uint32_t>();
    if (&argument != term.arguments.data() && inner != shape)
      throw Error(Code::import, argument.span, "the rows of this array differ in size");
    shape = inner;
    if (item.is_array())
      items.insert(items.end(), item.parts->items.begin(), item.parts->items.end());
    else
      items.push_back(std::move(item));
  }
  shape.insert(shape.begin(), term.arguments.size());
  return Value::array(std::move(items), std::move(shape));
}

std::int64_t Evaluator::integer(const Expression& expression, std::int64_t least, std::int64_t most) {
  return calculator_.integer(value(expression), least, most, expression.span);
}

Type Evaluator::type(const TypeName& name) {
  const auto kind = Type::kind_of(name.keyword.text);
  const std::uint32_t plain = kind <= Type::Kind::boolean ? 1 : 0;
  return {kind, name.size.given() ? static_cast<std::uint32_t>(integer(name.size, 1, most_bits)) : plain};
}

Evaluator::Range Evaluator::range(const Selection& bounds, std::optional<std::size_t> size) {
  const auto whole = [&](const Expression& item) { return integer(item, -largest_integer, largest_integer); };
  const auto step = bounds.step.given() ? whole(bounds.step) : 1;
  if (step == 0) throw Error(Code::import, bounds.step.span, "a range cannot have a step of 0");
  const auto length = static_cast<std::int64_t>(size.value_or(0));
  const auto bound = [&](const Expression& item, bool is_low) -> std::int64_t {
    if (!item.given() && !size)
      throw Error(Code::import, recorder_.place, "the range of a loop needs both its ends");
    if (!item.given()) return is_low ? 0 : length - 1;
    const auto index = whole(item);
    return index < 0 ? index + length : index;
  };
  const auto first = bound(bounds.first, step > 0);
  const auto distance = bound(bounds.last, step < 0) - first;
  return {first, step, distance != 0 && (distance < 0) != (step < 0) ? 0 : distance / step + 1};
}

std::pair<std::vector<std::uint32_t>, bool> Evaluator::choose(const Selection& selection, std::size_t size,
                                                              Word name, Span span) {
  std::vector<std::uint32_t> positions;
  if (selection.is_range) {
    const auto [first, step, count] = range(selection, size);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto index = first + i * step;
      positions.push_back(
          position_in(name, size, index < 0 ? index - static_cast<std::int64_t>(size) : index, span));
    }
    return {std::move(positions), false};
  }
  const auto chosen = value(selection.first);
  for (const auto& item : chosen.is_array() ? std::span(chosen.parts->items) : std::span(&chosen, 1))
    positions.push_back(position_in(
        name, size, calculator_.integer(item, -largest_integer, largest_integer, selection.first.span),
        span));
  return {std::move(positions), !chosen.is_array()};
}

/// Applies one pair of brackets to a place that has these members.
void Evaluator::narrow(Place& place, std::span<const std::uint32_t> members, std::span<const Selection> axes,
                       Word name, Span span) {
  if (place.shape.empty() && place.kind == Place::Kind::variables && axes.size() == 1) {
    place.members = {members.front()};
    const auto width = place.positions ? place.positions->size()
                                       : calculator_.pattern({memory_.type_of(place)}, span).size();
    auto positions = choose(axes[0], width, name, span).first;
    if (place.positions)
      for (auto& position : positions) position = (*place.positions)[position];
    place.positions = std::move(positions);
    return;
  }
  if (axes.size() > place.shape.size())
    throw Error(Code::import, span, fmt::format("`{}` has too many indices here", name.text))
        .hint("a set of indices goes in braces, as in `q[{0, 2}]`");
  std::vector<std::uint32_t> blocks{0};
  std::vector<std::uint32_t> shape;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const auto [positions, is_single] = choose(axes[axis], place.shape[axis], name, span);
    if (!is_single) shape.push_back(positions.size());
    recorder_.spend(blocks.size() * positions.size());
    std::vector<std::uint32_t> inner;
    for (const auto block : blocks)
      for (const auto position : positions) inner.push_back(block * place.shape[axis] + position);
    blocks = std::move(inner);
  }
  const auto rest = std::span(place.shape).subspan(axes.size());
  const auto length = std::accumulate(rest.begin(), rest.end(), std::size_t{1}, std::multiplies());
  recorder_.spend(blocks.size() * length);
  std::vector<std::uint32_t> chosen;
  for (const auto block : blocks)
    std::ranges::copy(members.subspan(block * length, length), std::back_inserter(chosen));
  shape.insert(shape.end(), rest.begin(), rest.end());
  place.members = std::move(chosen);
  place.shape = std::move(shape);
}

Place Evaluator::place(Word name, std::span<const Selection> parts, Span span) {
  if (name.text.starts_with('$')) return {Place::Kind::qubits, {physical_qubit(name)}, {1}};
  const auto& whole = memory_.find(name);
  if (parts.empty()) {
    recorder_.spend(whole.members.size());
    return whole;
  }
  Place result{.kind = whole.kind, .shape = whole.shape, .is_constant = whole.is_constant};
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = std::find_if(first + 1, parts.end(), std::mem_fn(&Selection::opens_brackets));
    narrow(result, first == parts.begin() ? whole.members : result.members, {first, last}, name, span);
    first = last;
  }
  return result;
}

Place Evaluator::place(const Expression& expression) {
  const auto& term = expression.terms.front();
  if (expression.terms.size() > 1 || term.kind != Term::Kind::name)
    throw Error(Code::import, expression.span, "expected the name of a register or an array");
  return place(term.word, term.parts, expression.span);
}

void Evaluator::select_qubits(const Operand& operand, std::vector<std::uint32_t>& out) {
  const auto& [name, parts, span] = operand;
  if (name.text.starts_with('$')) return out.push_back(physical_qubit(name));
  const auto& whole = memory_.find(name);
  if (whole.kind != Place::Kind::qubits)
    throw Error(Code::import, name.span, fmt::format("`{}` is not a register of qubits", name.text));
  // Nearly every operand of a long file is like `q[3]`.
  if (parts.size() == 1 && !parts[0].is_range && parts[0].first.terms.back().kind == Term::Kind::literal)
    return out.push_back(whole.members[position_in(name, whole.members.size(),
                                                   integer(parts[0].first, 0, largest_integer), span)]);
  std::ranges::copy(place(name, parts, span).members, std::back_inserter(out));
}

std::uint32_t Evaluator::allocate_qubits(std::size_t count) {
  auto& total = recorder_.circuit.qubit_count;
  if (total + count > most_bits)
    throw Error(Code::limit, recorder_.place, fmt::format("the circuit has more than {} qubits", most_bits));
  return std::exchange(total, total + count);
}

std::uint32_t Evaluator::physical_qubit(Word name) {
  const auto number = Scanner(name.text.substr(1), name.span).count("the number of a qubit");
  const auto [entry, fresh] = physical_.try_emplace(number);
  if (fresh) entry->second = {fmt::format("${}", number), allocate_qubits(1), 1, false, name.span, number};
  return entry->second.first;
}

void Evaluator::for_each(const Loop& loop, const std::function<bool(const Value&)>& take) {
  const auto place = recorder_.place;
  const auto span = loop.values.first.span;
  std::vector<Value> items;
  if (!loop.values.is_range) {
    const auto whole = value(loop.values.first);
    if (whole.is_array() ? whole.parts->shape.size() > 1 : whole.type.kind != Type::Kind::bits)
      throw Error(Code::import, span, "a loop runs over a range, a set, bits, or an array with one axis");
    if (whole.is_array())
      items = whole.parts->items;
    else
      for (const auto bit : calculator_.pattern(whole, span)) items.push_back(Value::of_register({bit}));
  }
  const auto [first, step, count] =
      loop.values.is_range ? range(loop.values, {}) : Range{0, 1, std::ssize(items)};
  const auto declared = loop.type.keyword.text.empty() ? std::nullopt : std::optional(type(loop.type));
  const auto work_before = recorder_.work();
  for (std::int64_t done = 0; done < count;) {
    check_interrupt();
    const auto item = items.empty() ? Value::integer(first + done * step) : items[done];
    if (!take(declared ? calculator_.converted(item, *declared, loop.name.span) : item)) return;
    recorder_.place = place;
    recorder_.spend(1);
    // A loop that is on course to pass the limit several times over is refused now rather than then, unless
    // it is still early enough for a `break`.
    const auto spent = static_cast<double>(recorder_.work() - work_before);
    if (spent / static_cast<double>(++done) * static_cast<double>(count) > 4 * most_work &&
        spent > most_work / 256.0)
      recorder_.refuse();
  }
}

}  // namespace qpn::formats::qasm
