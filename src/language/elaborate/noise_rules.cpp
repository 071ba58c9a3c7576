#include "language/elaborate/noise_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "language/value/work.hpp"
#include "read/circuit/gate_names.hpp"

namespace qpn {
namespace {

using CircuitGate = formats::Circuit::Gate;

/// How many names of this sort a net takes and gives back; zero if it has any others.
std::size_t width_in(const Component& net, Sort sort) {
  const auto fits = [&](NameId name) { return net.sequent.names[index(name)].sort == sort; };
  return net.inputs.size() == net.outputs.size() && std::ranges::all_of(net.inputs, fits) &&
                 std::ranges::all_of(net.outputs, fits)
             ? net.inputs.size()
             : 0;
}

}  // namespace

NoiseRules::NoiseRules(Program& program, const CircuitValues& values, const syntax::NetRef& written,
                       const Scope& scope)
    : program_(program), values_(values), scope_(scope) {
  const auto* const found = file_of(scope).noises.find(written.name.text, scope.horizon);
  if (found == nullptr) {
    const auto* const channel = instantiate(written, scope);
    if (width_in(*channel->net, Sort::qubit()) != 1)
      throw Error(
          Code::sort, written.span,
          fmt::format("noise must be a noise model, or a net from one qubit to one qubit, and `{}` is not",
                      channel->net->title))
          .hint("for example, `depolarize(0.01)`");
    rules_["_"][{}] = {nullptr, &written, channel};
    return;
  }
  model_ = found->syntax;
  scope_ = found->scope;
  if (written.arguments.size() != model_->parameters.size())
    throw Error(Code::arity, written.span,
                fmt::format("`{}` has {}, but is given {}", written.name.text.text(),
                            counted(model_->parameters.size(), "parameter"), written.arguments.size()))
        .related(model_->name.span, "it is declared here");
  for (std::size_t i = 0; i < written.arguments.size(); ++i)
    scope_ = scope_.with(model_->parameters[i].text, Evaluator().evaluate(written.arguments[i], scope));
  for (const auto& [name, value] : model_->settings) {
    if (name.text.text() != "dt")
      throw Error(Code::import, name.span, "a noise model's only setting is `dt`");
    dt_ = Evaluator().evaluate(value, scope_);
    if (!Evaluator::located(value.span, [&] { return as_truth(apply(Operator::greater, *dt_, 0.0)); }))
      throw Error(Code::value, value.span, "`dt` is a positive number of seconds");
  }
  for (const auto& rule : model_->rules) add(rule);
}

const Channel* NoiseRules::instantiate(const syntax::NetRef& written, const Scope& scope) {
  Work::reset();
  const auto instance = program_.instantiate(written, scope);
  return &channels_.emplace_back(Channel{instance->table, instance->component});
}

void NoiseRules::add(const syntax::NoiseRule& rule) {
  std::vector<std::uint32_t> qubits;
  qubits.reserve(rule.qubits.size());
  for (const auto& expr : rule.qubits)
    qubits.push_back(Evaluator::located(expr.span, [&] {
      return std::min<std::size_t>(as_count(Evaluator().evaluate(expr, scope_)), UINT32_MAX);
    }));
  for (const auto& gate : rule.gates) {
    const auto name = formats::rule_name(gate.name.text.text());
    const auto* const channel = gate.parameters.empty() ? instantiate(rule.channel, scope_) : nullptr;
    const bool is_classical =
        channel != nullptr && formats::is_measurement(name) && width_in(*channel->net, Sort()) == 1;
    if (channel != nullptr && !is_classical && width_in(*channel->net, Sort::qubit()) == 0)
      throw Error(Code::import, rule.channel.span,
                  fmt::format("`{}` must give back as many qubits as it takes, and nothing else",
                              channel->net->title))
          .hint("only a measurement may have a channel from a bit to a bit instead");
    const auto [entry, fresh] =
        rules_[std::string(name)].try_emplace({is_classical, qubits}, Rule{&gate, &rule.channel, channel});
    if (!fresh && entry->second.written != &rule.channel)
      throw Error(Code::import, gate.name.span,
                  fmt::format("`{}` has two rules for the same qubits", gate.name.text.text()))
          .related(entry->second.gate->name.span, "the other one")
          .hint("to apply two channels, join them in a `net`");
  }
}

bool NoiseRules::has_rule(std::string_view gate) const {
  return gate != "_" && rules_.contains(formats::rule_name(gate));
}

void NoiseRules::check(const formats::Circuit& circuit) const {
  if (model_ == nullptr) return;
  auto names = circuit.own_gates;
  names.insert(names.end(), circuit.opaque_gates.begin(), circuit.opaque_gates.end());
  for (const auto& rule : model_->rules)
    for (const auto& gate : rule.gates) {
      const auto name = gate.name.text.text();
      if (name == "_" || formats::is_well_known(name) || std::ranges::count(names, name) > 0) continue;
      std::ranges::copy(formats::standard_gate_spellings(), std::back_inserter(names));
      names.insert(names.end(), {"measure", "reset", "delay"});
      throw with_suggestion(
          Error(Code::import, gate.name.span,
                fmt::format("`{}` is neither a well-known gate nor one of the circuit's own", name)),
          name, names, gate.name.span);
    }
}

const std::vector<const NoiseRules::Rules*>& NoiseRules::candidates(const formats::Circuit& circuit,
                                                                    std::uint32_t gate) {
  candidates_.resize(circuit.gates.size());
  auto& found = candidates_[gate];
  if (found) return *found;
  found.emplace();
  const auto& applied = circuit.gates[gate];
  for (const auto& name : formats::rule_names(applied)) {
    const auto entry = rules_.find(name);
    if (entry == rules_.end()) continue;
    found->push_back(&entry->second);
    if (formats::has_any_width(name) || !checked_widths_.emplace(&entry->second, applied.width()).second)
      continue;
    for (const auto& [key, rule] : entry->second)
      if (!key.second.empty() && key.second.size() != applied.width())
        throw Error(Code::import, rule.gate->name.span,
                    fmt::format("`{}` acts on {}, but `on` lists {}", rule.gate->name.text.text(),
                                counted(applied.width(), "qubit"), key.second.size()))
            .hint("each qubit, or pair of qubits, needs its own rule");
  }
  return *found;
}

const Channel* NoiseRules::with_arguments(const Rule& rule, const CircuitGate& gate) {
  std::vector<Value> arguments;
  arguments.reserve(gate.arguments.size());
  for (const auto argument : gate.arguments) arguments.push_back(values_.value(argument));
  if (gate.base == CircuitGate::Base::delay) {
    const double ticks = gate.arguments[1].value;
    if (std::isnan(ticks))
      throw Error(Code::import, gate.span,
                  "this delay has noise, but only a device's scheduler knows its length");
    if (ticks != 0 && !dt_)
      throw Error(Code::import, gate.span, "this delay is in `dt`, which the noise model does not give")
          .related(rule.gate->name.span, "this rule needs its length in seconds")
          .hint("add a line such as `dt = 0.222e-9;` to the model");
    arguments = {ticks == 0 ? arguments[0]
                            : apply(Operator::add, arguments[0], apply(Operator::multiply, ticks, *dt_))};
  }
  const auto& parameters = rule.gate->parameters;
  if (parameters.size() != arguments.size())
    throw Error(Code::import, rule.gate->name.span,
                fmt::format("`{}` has {}, but this names {}", rule.gate->name.text.text(),
                            counted(arguments.size(), "parameter"), parameters.size()))
        .related(gate.span, "it is applied here");
  auto scope = scope_;
  for (std::size_t i = 0; i < arguments.size(); ++i) scope = scope.with(parameters[i].text, arguments[i]);
  return instantiate(*rule.written, scope);
}

const Channel* NoiseRules::channel(const formats::Circuit& circuit, const formats::Circuit::Step& step,
                                   std::span<const std::uint32_t> addresses) {
  const auto& all = candidates(circuit, step.gate);
  if (all.empty()) return nullptr;
  const bool is_classical = step.kind == formats::Circuit::Step::Kind::readout;
  const std::array<Rules::key_type, 2> keys{
      {{is_classical, {addresses.begin(), addresses.end()}}, {is_classical, {}}}};
  const auto& gate = circuit.gates[step.gate];
  for (const auto* const rules : all)
    for (const auto& key : keys) {
      const auto found = rules->find(key);
      if (found == rules->end()) continue;
      const auto& rule = found->second;
      const auto* channel = rule.channel;
      if (channel == nullptr) {
        auto& cached = by_arguments_[{&rule, step.gate}];
        channel = cached = cached != nullptr ? cached : with_arguments(rule, gate);
      }
      if (const auto width = width_in(*channel->net, Sort::qubit());
          !is_classical && width != 1 && width != addresses.size())
        throw Error(Code::import, rule.written->span,
                    fmt::format("`{}` acts on {}, so its noise cannot be `{}`", gate.name,
                                counted(addresses.size(), "qubit"), channel->net->title))
            .related(step.span, "it is applied here")
            .hint("a channel takes one qubit, or all the qubits of its gate, and gives them back");
      return channel;
    }
  return nullptr;
}

}  // namespace qpn
