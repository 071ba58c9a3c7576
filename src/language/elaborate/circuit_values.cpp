#include "language/elaborate/circuit_values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/scoped_value.hpp"
#include "language/value/builtins.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

using formats::Real;

Value built_in_of(std::string_view name, const Value& argument) {
  return call(*find_builtin(Symbol(name)), {&argument, 1});
}

}  // namespace

Real CircuitValues::input(std::size_t position) {
  return {as_real(values_[position].plain()), static_cast<std::uint32_t>(position + 1)};
}

Real CircuitValues::computed(std::string_view operation, Real a, Real b,
                             const std::function<Value()>& compute) {
  auto& result = computed_[{std::string(operation), a.handle, a.value, b.handle, b.value}];
  if (result.handle == 0) {
    values_.push_back(compute());
    result = input(values_.size() - 1);
  }
  return result;
}

Real CircuitValues::combine(std::string_view operation, Real a, Real b) {
  const auto op = operation == "+"   ? Operator::add
                  : operation == "-" ? Operator::subtract
                  : operation == "*" ? Operator::multiply
                  : operation == "/" ? Operator::divide
                                     : Operator::power;
  return computed(operation, a, b, [&] { return apply(op, value(a), value(b)); });
}

Real CircuitValues::function(std::string_view name, Real argument) {
  return computed(name, argument, {}, [&] { return built_in_of(name, value(argument)); });
}

double CircuitValues::fixed(Real number) { return as_real(value(number)); }

Callee CircuitValues::find(std::string_view name) {
  const Symbol word(name);
  std::optional<Callee> callee;
  for (const auto* const module : {"prelude", "gates", "native", "noise", "clifford"})
    if (const auto* const file = callee ? nullptr : program_.standard_module(module))
      callee = Program::find_net(word, file->scope());
  invariant(callee.has_value(), "the standard library has each gate that a reader knows");
  return *callee;
}

InstancePtr CircuitValues::instance(std::string_view name, std::span<const Value> arguments) {
  const auto callee = find(name);
  // The reader has its own limits, and the box's own errors would point into the library.
  Work::reset();
  Diagnostics inside;
  const ScopedValue gathering(program_.diagnostics, &inside);
  try {
    return program_.instantiate(callee, arguments, {});
  } catch (const AlreadyReported&) {
    throw Error(Code::import, fmt::format("`{}` cannot be made with these arguments{}", name,
                                          inside.empty() ? "" : ": " + inside.all().front().message));
  }
}

Channel CircuitValues::box(std::string_view name, std::span<const Real> arguments) {
  std::vector<Value> values;
  for (const auto argument : arguments) values.push_back(value(argument));
  const auto made = instance(name, values);
  const bool varies = std::ranges::any_of(arguments, [](Real number) { return number.handle != 0; });
  return {made->table, varies ? made->component : nullptr};
}

Channel CircuitValues::modified(std::string_view name, std::span<const Real> arguments, double power,
                                const std::vector<bool>& controls, std::size_t width) {
  Value matrix;
  if (name == "gphase") {
    const auto phase = built_in_of("exp", apply(Operator::multiply, Complex(0, 1), value(arguments[0])));
    matrix = built_in_of("diag", Value::list({&phase, 1}));
  } else {
    const auto& declaration = *find(name).declaration;
    auto scope = declaration.scope;
    for (std::size_t i = 0; i < arguments.size(); ++i)
      scope = scope.with(declaration.syntax->parameters[i].name.text, value(arguments[i]));
    matrix = Evaluator().evaluate(std::get<syntax::BoxBody>(declaration.syntax->body).expr, scope);
  }
  double spelt = 0;
  for (const bool control : controls) spelt = 2 * spelt + (control ? 1 : 0);
  const auto made =
      instance("modified_gate", std::array<Value, 5>{matrix, power, static_cast<double>(controls.size()),
                                                     spelt, static_cast<double>(width)});
  return {made->table, made->component};
}

Channel CircuitValues::guarded(const Channel& channel, bool value) {
  auto& result = guarded_[{channel.net.get(), value}];
  if (!result.net) {
    const Value net(std::make_shared<const Instance>(channel.net, channel.table));
    result.net =
        instance("guarded", std::array<Value, 3>{net, static_cast<double>(channel.net->inputs.size()),
                                                 Value::truth(value)})
            ->component;
  }
  return result;
}

}  // namespace qpn
