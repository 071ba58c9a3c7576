#include "language/elaborate/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/scoped_value.hpp"
#include "base/stack.hpp"
#include "language/elaborate/any_sorts.hpp"
#include "language/elaborate/sequents.hpp"
#include "language/value/work.hpp"
#include "syntax/parse.hpp"

namespace qpn {
namespace {

using namespace syntax;

Error declared_twice(const Identifier& name, Span first) {
  return Error(Code::duplicate, name.span, fmt::format("`{}` is declared twice", name.text.text()))
      .related(first, "it is first declared here");
}

void check_distinct(std::span<const Identifier> names) {
  std::unordered_map<Symbol, Span, Hash> seen;
  for (const auto& name : names)
    if (const auto [first, is_new] = seen.emplace(name.text, name.span); !is_new)
      throw declared_twice(name, first->second);
}

void check_distinct_names(const Net& net) {
  std::vector<Identifier> parameters, typed;
  for (const auto& parameter : net.parameters) parameters.push_back(parameter.name);
  for (const auto& each : net.where) typed.insert(typed.end(), each.names.begin(), each.names.end());
  check_distinct(parameters);
  check_distinct(typed);
}

std::uint32_t start_of(const Declaration& declaration, const Sources& sources) {
  if (declaration.doc.empty()) return declaration.span.begin;
  const auto before = sources.file(declaration.span.file).text().substr(0, declaration.span.begin);
  auto start = before.size();
  for (auto lines = std::ranges::count(declaration.doc, '\n') + 1; lines > 0 && start > 0; --lines)
    start = std::min(before.rfind("///", start - 1), start);
  return start;
}

void note_labels(File& file, const SortExpr& sort) {
  for (const auto& pattern : sort.labels)
    if (pattern.label && !pattern.label->is_integer() &&
        file.labels.find(pattern.label->word(), SIZE_MAX) == nullptr)
      file.labels.add(pattern.label->word(), file.declared, pattern.span);
}

}  // namespace

Program::Program(Sources& program_sources, Diagnostics& program_diagnostics, ProgramOptions program_options)
    : sources(program_sources), diagnostics(&program_diagnostics), options(std::move(program_options)) {}

Program::~Program() {
  on_deep_stack([this] {
    // Callers go before their callees, so that a long line of nets is not freed by recursion.
    instances_.clear();
    while (!nets_.empty()) nets_.pop_back();
    definitions_.clear();
    replacements_.clear();
    modules_.clear();
  });
}

void Program::declare(File& file, Module module, Text text) {
  declare(file, std::make_shared<const Module>(std::move(module)), text);
}

void Program::declare(File& file, std::shared_ptr<const Module> module, Text text) {
  const bool is_outermost = !is_declaring_ && !file.is_standard;
  const ScopedValue declaring(is_declaring_, true);
  if (is_outermost) unknown_words_.start();
  file.source = modules_.emplace_back(std::move(module)).get();
  for (const auto& declaration : file.source->declarations) {
    if (!file.is_standard) {
      if (diagnostics->is_full()) return;
      Work::reset();
      unknown_words_.scan(declaration, file);
    }
    attempt(*diagnostics, declaration.span, [&] { declare(file, declaration); });
    ++file.declared;
  }
  if (is_outermost) unknown_words_.finish(file, text == Text::whole_program, *diagnostics);
}

void Program::declare(File& file, const Declaration& declaration) {
  const auto evaluated = [&](const SortExpr& written) {
    note_labels(file, written);
    std::optional<Sort> sort;
    attempt(*diagnostics, written.span, [&] { sort = sort_of(written, file.scope()); });
    return sort;
  };
  const auto& node = declaration.node;
  if (const auto* imported = std::get_if<Import>(&node)) {
    import(file, *imported);
  } else if (const auto* constant = std::get_if<Const>(&node)) {
    declare_constant(file, *constant, declaration.doc);
  } else if (const auto* function = std::get_if<Function>(&node)) {
    declare_value(file, function->name, {.doc = declaration.doc, .function = function});
    check_distinct(function->parameters);
  } else if (const auto* type = std::get_if<Type>(&node)) {
    if (file.types.find(type->name.text, SIZE_MAX, true) != nullptr) throw declared_twice(type->name, {});
    file.types.add(type->name.text, file.declared, evaluated(type->sort));
  } else if (const auto* typing = std::get_if<Typing>(&node)) {
    const auto sort = evaluated(typing->sort);
    for (const auto& name : typing->names) file.vars.add(name.text, file.declared, sort);
    check_distinct(typing->names);
  } else if (const auto* net = std::get_if<Net>(&node)) {
    for (const auto& each : net->where) note_labels(file, each.sort);
    // The labels of its own `where` are in scope, and the net itself is not.
    ++file.declared;
    declare_net(file, {.name = net->name, .doc = declaration.doc, .syntax = net});
    if (file.is_standard) return;
    nets_.back().start = start_of(declaration, sources);
    check_distinct_names(*net);
    if (net->parameters.empty() && !takes_any_sort(nets_.back())) instantiate({&nets_.back()}, {}, {});
  } else if (const auto* noise = std::get_if<Noise>(&node)) {
    if (const auto* first = file.noises.find(noise->name.text, SIZE_MAX, true))
      throw declared_twice(noise->name, first->syntax->name.span);
    file.noises.add(noise->name.text, file.declared, {noise, file.scope()});
    file.last_noise = noise;
    check_distinct(noise->parameters);
  } else if (const auto* broken = std::get_if<Broken>(&node)) {
    for (const auto& name : broken->names) declare_broken(file, name);
  } else {
    file.commands.push_back({&declaration, file.scope()});
  }
}

void Program::declare_value(File& file, const Identifier& name, Definition definition) {
  if (const auto* first = file.values.find(name.text, SIZE_MAX, true))
    throw declared_twice(name, (*first)->span);
  definition.span = name.span;
  definition.scope = file.scope();
  file.values.add(name.text, file.declared, &definitions_.emplace_back(std::move(definition)));
}

void Program::declare_constant(File& file, const Const& constant, std::string_view doc) {
  declare_value(file, constant.name, {.doc = doc});
  auto& definition = definitions_.back();
  const auto* expr = &constant.value;
  if (const auto given = options.constants.find(std::string(constant.name.text.text()));
      &file == main_ && given != options.constants.end())
    expr = &replacements_.emplace_back(parse_expression(sources.add("-D " + given->first, given->second)));
  if (!file.is_standard) definition.value = Evaluator().evaluate(*expr, definition.scope);
  definition.constant = expr;
}

void Program::declare_net(File& file, NetDeclaration net) {
  if (const auto* first = file.nets.find(net.name.text, SIZE_MAX, true))
    throw declared_twice(net.name, (*first)->name.span);
  net.scope = file.scope();
  const auto& kept = nets_.emplace_back(std::move(net));
  if (kept.plain && kept.plain->declaration == nullptr) kept.plain->declaration = &kept;
  file.nets.add(kept.name.text, file.declared, &kept);
  if (kept.parameter_count() == 0 && !takes_any_sort(kept)) file.last_net = &kept;
}

void Program::declare_broken(File& file, const Identifier& name) {
  // Whatever it was meant to be, a use of it is no further mistake, and nor is a later declaration.
  constexpr bool as_if_imported = true;
  file.values.add(name.text, file.declared, &definitions_.emplace_back(Definition{.span = name.span}),
                  as_if_imported);
  file.nets.add(name.text, file.declared, &nets_.emplace_back(NetDeclaration{.name = name}), as_if_imported);
  file.types.add(name.text, file.declared, std::nullopt, as_if_imported);
  file.vars.add(name.text, file.declared, std::nullopt, as_if_imported);
}

}  // namespace qpn
