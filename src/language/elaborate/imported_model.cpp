#include "language/elaborate/imported_model.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "language/elaborate/noise_rules.hpp"

namespace qpn {

ImportedModel::ImportedModel(Program& program, const SourceFile& file, const syntax::Identifier& name,
                             std::span<const syntax::Identifier> parameters, const syntax::NetRef* noise,
                             Scope scope)
    : program_(program), file_(file), noise_(noise), scope_(std::move(scope)) {
  heading_.name = name;
  heading_.body = syntax::Block();
  for (const auto& parameter : parameters) heading_.parameters.push_back({parameter});
  for (const auto& [text, span] : import_inputs(file)) {
    heading_.parameters.push_back({{Symbol(text), span}});
    ++input_count_;
  }
  std::unordered_map<Symbol, Span, Hash> seen;
  for (const auto& parameter : heading_.parameters)
    if (const auto [first, is_new] = seen.emplace(parameter.name.text, parameter.name.span); !is_new)
      throw Error(Code::import, parameter.name.span,
                  fmt::format("`{}` is declared twice", parameter.name.text.text()))
          .related(first->second, "first declared here");
}

std::vector<Value> ImportedModel::spread(std::span<const Value> arguments) const {
  std::vector<Value> values(arguments.begin(), arguments.end());
  if (!takes_list(values.size()) || (input_count_ == 1 && !values.back().is_list())) return values;
  const auto list = values.back();
  if (!list.is_list() || list.size() != input_count_)
    throw Error(Code::arity, fmt::format("`{}` has {}, but is given {}", heading_.name.text.text(),
                                         counted(input_count_, "input"), list.describe()))
        .hint("give each input its own argument, or all of them one list");
  values.pop_back();
  for (std::size_t i = 0; i < input_count_; ++i) values.push_back(list.at(i));
  return values;
}

std::optional<Value> ImportedModel::parameter(Symbol name, std::span<const Value> arguments) const {
  const auto values = spread(arguments);
  for (std::size_t i = 0; i < values.size(); ++i)
    if (heading_.parameters[i].name.text == name) return values[i];
  if (name.text() != "inputs" || input_count_ == 0) return std::nullopt;
  return Value::list(std::span(values).last(input_count_));
}

InstancePtr ImportedModel::read(std::span<const Value> arguments, std::string title) const {
  const auto given = spread(arguments);
  CircuitValues values(program_, std::span(given).last(input_count_));
  std::optional<NoiseRules> noise;
  if (noise_ != nullptr) {
    auto scope = scope_;
    for (std::size_t i = 0; i < own_count(); ++i)
      scope = scope.with(heading_.parameters[i].name.text, given[i]);
    noise.emplace(program_, values, *noise_, scope);
  }
  return std::make_shared<const Instance>(import_model(
      file_, std::move(title), {&values, &values, noise ? &*noise : nullptr, program_.diagnostics}));
}

Signature ImportedModel::signature(std::span<const Value> arguments) const {
  std::vector<Value> known(arguments.begin(), arguments.end());
  if (takes_list(known.size()) && known.back().is_symbolic()) known.resize(heading_.parameters.size(), 0.0);
  for (auto& value : known)
    if (value.is_symbolic()) value = 0.0;
  return read(known, "")->signature;
}

}  // namespace qpn
