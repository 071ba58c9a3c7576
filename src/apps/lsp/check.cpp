#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/session.hpp"
#include "apps/lsp/checker.hpp"
#include "base/interrupt.hpp"
#include "base/scoped_value.hpp"
#include "language/elaborate/imported_model.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"

namespace qpn::lsp {
namespace {

/// The place of the import that leads to a file. Files are numbered as they are first read, depth first.
Span import_of(FileId file, const Sources& sources, const Index& index) {
  for (; file != FileId::none; file = FileId(static_cast<std::uint32_t>(file) - 1))
    for (const auto& import : index.imports)
      if (import.resolved == sources.file(file).path()) return import.path;
  return {};
}

/// Moves each error of another file to the document's import of it.
void place_in_document(Findings& findings, const Index& index) {
  for (auto& diagnostic : findings.diagnostics) {
    const auto elsewhere = diagnostic.span;
    if (elsewhere.file == findings.file) continue;
    diagnostic.span = {findings.file};
    if (!elsewhere.known()) continue;
    const auto import = import_of(elsewhere.file, findings.sources, index);
    const auto& file = findings.sources.file(elsewhere.file);
    diagnostic.span = {findings.file, import.begin, import.end};
    diagnostic.related.insert(diagnostic.related.begin(), {elsewhere, "it is here"});
    diagnostic.message =
        fmt::format("in {}:{}: {}", file.path(), file.position(elsewhere.begin).line, diagnostic.message);
  }
}

void note_type(Findings& findings, Span span, const std::string& type) {
  // A net that is used with many arguments may have as many sorts at one place.
  constexpr std::size_t most = 4;
  if (span.file != findings.file) return;
  auto& types = findings.types[span.begin];
  if (types.size() > most || std::ranges::count(types, type) != 0) return;
  types.push_back(types.size() < most ? type : "...");
}

/// A circuit with parameters is read with 0 for each, and goes without its names if it cannot take that.
void note_open_model(Findings& findings, const NetDeclaration& net, Program& program) {
  std::vector<std::string_view> parameters;
  for (const auto& parameter : net.syntax->parameters) parameters.push_back(parameter.name.text.text());
  const std::string name(net.name.text.text());
  Diagnostics ignored;
  const ScopedValue quietly(program.diagnostics, &ignored);
  attempt(ignored, {}, [&] {
    const auto instance = net.model->read(std::vector<Value>(parameters.size(), 0.0), name);
    findings.models[name] = {
        fmt::format("{}({})", syntax::spell_identifier(name), fmt::join(parameters, ", ")),
        instance->sequent().names};
  });
}

void note_nets(Findings& findings, const File& file, Program& program) {
  std::vector<std::string> names;
  file.nets.list(SIZE_MAX, names);
  for (const auto& name : names) {
    const auto& net = **file.nets.find(Symbol(name), SIZE_MAX);
    if (net.model) note_open_model(findings, net, program);
    if (net.syntax == nullptr && net.plain)
      findings.models[name] = {syntax::spell_identifier(name), net.plain->sequent().names};
    if (net.syntax != nullptr && net.plain && net.name.span.file == findings.file &&
        std::holds_alternative<syntax::Block>(net.syntax->body))
      findings.nets.emplace_back(net.syntax->sequent.span, net.plain->component);
  }
}

}  // namespace

std::shared_ptr<Findings> check(const Document& document, const Workspace& workspace) {
  auto findings = std::make_shared<Findings>();
  findings->document = document;
  const Loader loader = [&, load = workspace.loader()](const std::string& path) {
    findings->inputs.insert(identity_of(path));
    return load(path);
  };
  const Observer observer = [&](Span span, const std::string& type) { note_type(*findings, span, type); };
  Session session({.program = {.loader = loader, .observer = observer}, .seed = 0});
  const auto& text = session.sources.add(document.path, *document.text);
  findings->file = text.id();
  try {
    session.file().path = document.path;
    session.program.declare(session.file(), syntax::parse_module(text, session.diagnostics),
                            Program::Text::whole_program);
    for (const auto& command : session.file().commands) session.runner.run(command, {});
    note_nets(*findings, session.file(), session.program);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    session.diagnostics.report(
        Error(Code::internal, fmt::format("the check of this file stopped: {}", error.what())));
  }
  findings->sources = std::move(session.sources);
  constexpr std::size_t most_shown = 500;
  auto& all = findings->diagnostics = session.diagnostics.all();
  all.insert(all.end(), session.diagnostics.remarks().begin(), session.diagnostics.remarks().end());
  all.resize(std::min(all.size(), most_shown));
  const Index index(document.path, loader);
  place_in_document(*findings, index);
  return findings;
}

}  // namespace qpn::lsp
