// Branches, loops and subroutines.

#include <fmt/format.h>

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "read/qasm/interpreter.hpp"

namespace qpn::formats::qasm {
namespace {

/// Each measured bit on which a number depends doubles the statement.
constexpr std::size_t most_splits = 12;
/// Rounds of a `while` loop that measurements decide on, beyond which it is taken to have no bound.
constexpr std::size_t most_uncertain_rounds = 1000;
/// Rounds of any other `while` loop.
constexpr std::size_t most_rounds = most_steps / 4;

}  // namespace

void Interpreter::fork(Signal signal, const Action& when_true, const Action& when_false) {
  const auto outer = recorder_.active;
  const auto jumps = jumps_;
  const auto run_where = [&](Signal condition, const Action& action) {
    if (!action && jumps_ == jumps && &action == &when_false) return never;
    recorder_.active = recorder_.both(outer, condition);
    if (action && recorder_.active != never) action();
    return recorder_.active;
  };
  const auto after_true = run_where(signal, when_true);
  const auto after_false = run_where(!signal, when_false);
  recorder_.active = jumps_ == jumps ? outer : recorder_.either(after_true, after_false);
}

void Interpreter::split(const Undecided& undecided, bool can_repeat, const Action& action) {
  if (!can_repeat)
    throw unsupported(undecided.span, "numbers in this place that depend on a measurement")
        .hint("store the bits first, or test them with `if`");
  if (splits_ == most_splits)
    throw unsupported(undecided.span,
                      fmt::format("numbers that depend on more than {} measured bits", most_splits))
        .hint("test the bits one at a time with `if`");
  const ScopedValue deeper(splits_, splits_ + 1);
  constexpr std::size_t work_per_exception = 500;
  recorder_.spend(work_per_exception);
  const Action again = [&] {
    const auto active = recorder_.active;
    try {
      by_cases(action);
    } catch (const Error& error) {
      // A case that the conditions around it rule out may well have an index that is out of range.
      if (error.diagnostic.code != Code::import || !recorder_.is_impossible(active)) throw;
      recorder_.active = active;
    }
  };
  fork(undecided.signal, again, again);
}

void Interpreter::run(const Branch& branch) {
  const Action otherwise = [&] { run(branch.when_false); };
  fork(
      evaluator_.truth(branch.condition), [&] { run(branch.when_true); },
      branch.when_false.empty() ? Action() : otherwise);
}

void Interpreter::run(const Switch& choice) {
  const auto subject = evaluator_.value(choice.subject);
  std::vector<Signal> conditions;
  auto taken = never;
  for (const auto& each : choice.cases) {
    auto matches = never;
    for (const auto& value : each.values) {
      const auto same = calculator_.binary({"==", value.span}, subject, evaluator_.value(value), false);
      matches = recorder_.either(matches, calculator_.truth(same, value.span));
    }
    conditions.push_back(recorder_.both(matches, !taken));
    taken = recorder_.either(taken, matches);
  }
  for (std::size_t i = 0; i < conditions.size(); ++i)
    fork(choice.cases[i].values.empty() ? !taken : conditions[i], [&] { run(choice.cases[i].body); }, {});
}

bool Interpreter::run_round(const Block& body, Exits& exits) {
  const ScopedValue innermost(loop_, &exits);
  const auto start = recorder_.active;
  const auto broken = exits.broken;
  const auto far_jumps = far_jumps_;
  run(body);
  const auto continued = std::exchange(exits.continued, never);
  const bool none_left = exits.broken == broken && far_jumps_ == far_jumps;
  recorder_.active = none_left ? start : recorder_.either(recorder_.active, continued);
  return recorder_.active != never;
}

void Interpreter::run(const Loop& loop) {
  const auto outer = recorder_.active;
  const auto jumps = jumps_;
  const auto far_jumps = far_jumps_;
  Exits exits;
  evaluator_.for_each(loop, [&](const Value& item) {
    const Memory::Scope scope(memory_);
    auto variable = memory_.new_variables(item.type, {}, loop.name.span);
    memory_.store(variable, item, loop.name.span);
    memory_.declare(loop.name, std::move(variable));
    return run_round(loop.body, exits);
  });
  recorder_.active = far_jumps_ == far_jumps ? outer : recorder_.either(recorder_.active, exits.broken);
  jumps_ = jumps + (far_jumps_ - far_jumps);
}

void Interpreter::run(const While& loop) {
  const auto outer = recorder_.active;
  const auto jumps = jumps_;
  const auto far_jumps = far_jumps_;
  Exits exits;
  std::size_t uncertain = 0, effects = 0;
  for (std::size_t round = 0;; ++round) {
    check_interrupt();
    // A round that has changed nothing is repeated for ever.
    const bool is_stuck = std::exchange(effects, recorder_.effects) == recorder_.effects && round > 0;
    const auto holds = evaluator_.truth(loop.condition);
    exits.broken = recorder_.either(exits.broken, recorder_.both(recorder_.active, !holds));
    recorder_.active = recorder_.both(recorder_.active, holds);
    if (recorder_.active != outer && ++uncertain > most_uncertain_rounds)
      throw unsupported(loop.condition.span, "`while` loops that only a measurement ends")
          .hint(fmt::format("bound it with a counter, to at most {} rounds", most_uncertain_rounds));
    if (recorder_.active == outer && (is_stuck || round == most_rounds))
      throw Error(Code::limit, loop.condition.span,
                  fmt::format("this loop does not end within {} rounds", most_rounds));
    if (recorder_.active == never || !run_round(loop.body, exits)) break;
  }
  recorder_.active = far_jumps_ == far_jumps ? outer : exits.broken;
  jumps_ = jumps + (far_jumps_ - far_jumps);
}

void Interpreter::run(const Jump& jump) {
  const auto [keyword, span] = jump.keyword;
  const auto join = [&](Signal& exit) { exit = recorder_.either(exit, recorder_.active); };
  if (keyword == "break" || keyword == "continue") {
    if (loop_ == nullptr) throw Error(Code::import, span, fmt::format("`{}` is not inside a loop", keyword));
    join(keyword == "break" ? loop_->broken : loop_->continued);
  } else if (keyword == "return") {
    if (frame_ == nullptr) throw Error(Code::import, span, "`return` is not inside a subroutine");
    if (jump.source.given() != frame_->result.has_value())
      throw Error(
          Code::import, span,
          frame_->result ? "this subroutine must return a value" : "this subroutine returns no value");
    if (frame_->result) memory_.store(*frame_->result, value_of(jump.source), jump.source.value.span);
    ++far_jumps_;
  } else {
    if (frame_ != nullptr) throw unsupported(span, "`end` statements inside a subroutine");
    ++far_jumps_;
  }
  ++jumps_;
  ++recorder_.effects;
  recorder_.active = never;
}

/// Qubits and arrays are passed by reference, and all else by value.
Place Interpreter::bind(const Declaration& parameter, const std::variant<Place, Value>& given, Span span) {
  if (const auto* const value = std::get_if<Value>(&given)) {
    auto place = new_place(parameter);
    memory_.store(place, *value, span);
    return place;
  }
  auto place = std::get<Place>(given);
  const auto& type = parameter.type;
  const auto name = parameter.name.text;
  if (!type.is_array) {
    const std::uint32_t size = type.size.given() ? evaluator_.integer(type.size, 0, most_bits) : 1;
    if (place.kind != Place::Kind::qubits || place.members.size() != size)
      throw Error(Code::import, span,
                  fmt::format("the parameter `{}` takes {}", name, counted(size, "qubit")));
    place.shape = {size};
    return place;
  }
  std::vector<std::uint32_t> shape;
  shape.reserve(type.shape.size());
  for (const auto& size : type.shape) shape.push_back(evaluator_.integer(size, 1, most_bits));
  if (place.kind != Place::Kind::variables || place.shape.empty() || (!shape.empty() && shape != place.shape))
    throw Error(Code::import, span, fmt::format("this is not an array of the size that `{}` takes", name));
  place.is_constant = place.is_constant || parameter.qualifier != "mutable";
  return place;
}

std::optional<Value> Interpreter::call(Word name, std::span<const Expression> arguments) {
  const auto found = subroutines_.find(name.text);
  if (found == subroutines_.end()) return std::nullopt;
  const auto& callee = found->second;
  if (callee.is_extern)
    throw unsupported(name.span, "calls of `extern` functions").hint("write it as a subroutine, with `def`");
  require_count(name, callee.parameters.size(), arguments.size(), "argument");
  std::vector<std::variant<Place, Value>> given;
  for (const auto& argument : arguments) {
    const auto& type = callee.parameters[given.size()].type;
    if (type.is_array || type.holds_qubits())
      given.emplace_back(evaluator_.place(argument));
    else
      given.emplace_back(evaluator_.value(argument));
  }

  check_interrupt();
  // A call takes several times the stack of a block.
  constexpr std::size_t levels_per_call = 16;
  const ScopedValue deeper(depth_, depth_ + levels_per_call);
  const Memory::Scope scope(memory_, true);
  const ScopedValue<std::span<const Argument>> hidden(evaluator_.arguments, {});
  // What the call has done to its own names does not keep the caller from being run again.
  const auto effects = recorder_.effects;
  for (std::size_t i = 0; i < given.size(); ++i) {
    memory_.declare(callee.parameters[i].name, bind(callee.parameters[i], given[i], arguments[i].span));
    recorder_.effects = effects;
  }
  Frame frame;
  if (!callee.result.keyword.text.empty()) {
    if (callee.result.is_array)
      throw unsupported(callee.result.keyword.span, "subroutines that return arrays");
    frame.result = memory_.new_variables(evaluator_.type(callee.result), {}, name.span);
  }
  {
    const ScopedValue inside(frame_, &frame);
    const ScopedValue<Exits*> no_loop(loop_, nullptr);
    // Whichever way the body is left, its caller goes on as before.
    const ScopedValue active(recorder_.active, recorder_.active);
    const ScopedValue place(recorder_.place, recorder_.place);
    const ScopedValue jumps(jumps_, jumps_);
    const ScopedValue far_jumps(far_jumps_, far_jumps_);
    run(callee.body);
  }
  return frame.result ? memory_.load(*frame.result, name.span) : Value::integer(0);
}

}  // namespace qpn::formats::qasm
