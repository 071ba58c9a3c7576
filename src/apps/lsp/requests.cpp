#include "apps/lsp/requests.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "apps/lsp/features.hpp"
#include "base/ids.hpp"
#include "syntax/formatter/format.hpp"

namespace qpn::lsp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, line, character)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, start, end)

namespace {

/// How each role is shown, in the protocol's words and numbers.
struct Look {
  std::string_view token_type;
  int symbol_kind;
  int completion_kind;
};
constexpr auto looks = std::to_array<Look>({
    {"variable", 14, 21},    // value: a constant
    {"function", 12, 3},     // function
    {"class", 5, 7},         // net
    {"type", 10, 13},        // type: an enumeration
    {"enumMember", 22, 20},  // label
    {"property", 13, 6},     // name: a variable
    {"event", 8, 5},         // edge: a field
});
constexpr int keyword_completion = 14;
constexpr std::size_t parameter_token = looks.size();

Json markdown(std::string_view text) { return {{"kind", "markdown"}, {"value", text}}; }

Json location(const Sources& sources, Span span, const Workspace& workspace) {
  const auto& file = sources.file(span.file);
  return {{"uri", workspace.uri_of(file)}, {"range", Positions(file).range(span)}};
}

struct Graded {
  const Diagnostic* diagnostic;
  int severity;
};

std::vector<Graded> graded(const Findings& findings) {
  std::vector<Graded> all;
  all.reserve(findings.diagnostics.size() + findings.unknown_words.size());
  for (const auto& error : findings.diagnostics) all.push_back({&error, 1});
  for (const auto& warning : findings.unknown_words) all.push_back({&warning, 2});
  return all;
}

Json diagnostic_json(Graded graded, const Findings& findings, const Workspace& workspace) {
  const auto& diagnostic = *graded.diagnostic;
  auto message = diagnostic.message;
  for (const auto& hint : diagnostic.hints) message += "\nhint: " + hint;
  auto related = Json::array();
  for (const auto& place : diagnostic.related) {
    try {
      related.push_back(
          {{"location", location(findings.sources, place.span, workspace)}, {"message", place.message}});
    } catch (const std::exception&) {
      // The place is in the standard library, and the cache cannot be written.
      message += "\n" + place.message;
    }
  }
  return {{"range", Positions(findings.sources.file(findings.file)).range(diagnostic.span)},
          {"severity", graded.severity},
          {"code", name_of(diagnostic.code)},
          {"source", "qpnc"},
          {"message", message},
          {"relatedInformation", related}};
}

/// One request about an open document.
class Request {
 public:
  Request(const Json& parameters, State& state, const Document& document, const Index& index)
      : parameters_(parameters), state_(state), document_(document), index_(index), positions_(index.file) {}

  Json hover() {
    const auto* use = index_.use_at(offset());
    const auto text = use != nullptr ? describe(index_, *use, current_findings().get()) : std::nullopt;
    if (!text) return nullptr;
    return {{"contents", markdown(*text)}, {"range", positions_.range(use->span)}};
  }

  Json definition() {
    const auto at = offset();
    for (const auto& import : index_.imports)
      if (import.file != FileId::none && import.path.begin <= at && at <= import.path.end)
        return location(index_.sources, {import.file}, state_.workspace);
    const auto* use = index_.use_at(at);
    return use != nullptr && use->target.known() ? location(index_.sources, use->target, state_.workspace)
                                                 : Json();
  }

  Json references() {
    auto places = Json::array();
    const bool with_definition = parameters_.value("/context/includeDeclaration"_json_pointer, true);
    if (const auto* meant = entity())
      for (const auto& reference : lsp::references(index_, *meant, state_.workspace))
        if (with_definition || !reference.is_definition)
          places.push_back({{"uri", reference.uri}, {"range", reference.range}});
    return places;
  }

  Json highlights() {
    auto places = Json::array();
    const auto* meant = entity();
    for (const auto& use : index_.uses)
      if (meant != nullptr && use.entity == meant)
        places.push_back({{"range", positions_.range(use.span)}, {"kind", use.binds ? 3 : 2}});
    return places;
  }

  Json prepare_rename() {
    const auto* meant = entity();
    if (meant == nullptr) return nullptr;
    require_renamable(index_, *meant);
    return {{"range", positions_.range(index_.use_at(offset())->span)}, {"placeholder", meant->name.text()}};
  }

  Json rename() {
    const auto* meant = entity();
    if (meant == nullptr) return nullptr;
    auto changes = Json::object();
    for (const auto& reference :
         lsp::references(index_, *meant, state_.workspace, parameters_.at("newName").get<std::string>()))
      changes[reference.uri].push_back({{"range", reference.range}, {"newText", reference.replacement}});
    return {{"changes", changes}};
  }

  Json symbols() {
    auto symbols = Json::array();
    for (const auto& entity : index_.entities) {
      if (entity.declaration.file != index_.file.id()) continue;
      symbols.push_back({{"name", entity.name.text()},
                         {"detail", entity.detail.substr(0, entity.detail.find_first_of("\r\n"))},
                         {"kind", looks[index(entity.role)].symbol_kind},
                         {"range", positions_.range(entity.declaration)},
                         {"selectionRange", positions_.range(entity.definition)}});
    }
    return symbols;
  }

  Json completion() {
    const auto completions = complete(index_, offset(), state_.checker.latest(document_.path).get());
    const Json range = positions_.range(completions.word);
    auto items = Json::array();
    for (const auto& item : completions.items) {
      auto& added = items.emplace_back(
          Json{{"label", item.text},
               {"kind", item.role ? looks[index(*item.role)].completion_kind : keyword_completion},
               {"textEdit", {{"range", range}, {"newText", item.text}}}});
      if (!item.detail.empty()) added["detail"] = item.detail;
      if (!item.doc.empty()) added["documentation"] = markdown(item.doc);
    }
    return items;
  }

  Json signature() {
    const auto help = signature_help(index_, offset());
    if (!help) return nullptr;
    const SourceFile label(FileId::none, "", help->label);
    Positions in_label(label);
    auto arguments = Json::array();
    for (const auto& [begin, end] : help->arguments)
      arguments.push_back(
          {{"label", Json::array({in_label.point(begin).character, in_label.point(end).character})}});
    const Json signature = {
        {"label", help->label}, {"documentation", markdown(help->doc)}, {"parameters", arguments}};
    return {
        {"signatures", Json::array({signature})}, {"activeSignature", 0}, {"activeParameter", help->active}};
  }

  Json semantic_tokens() {
    std::vector<std::size_t> data;
    Point last;
    for (const auto& use : index_.uses) {
      if (use.entity == nullptr) continue;
      const auto& entity = *use.entity;
      const auto [start, end] = positions_.range(use.span);
      const bool is_library =
          !entity.definition.known() || (entity.definition.file != use.span.file &&
                                         is_standard(index_.sources.file(entity.definition.file)));
      const std::size_t modifiers = (use.span == entity.definition ? 1U : 0U) |
                                    (entity.role == Role::value ? 2U : 0U) | (is_library ? 4U : 0U);
      data.insert(data.end(),
                  {start.line - last.line, start.character - (start.line == last.line ? last.character : 0),
                   end.character - start.character,
                   entity.is_parameter ? parameter_token : index(entity.role), modifiers});
      last = start;
    }
    return {{"data", data}};
  }

  Json formatting() {
    Diagnostics mistakes;
    const auto text = formatter::format(index_.file, mistakes);
    if (!text) return nullptr;
    if (*text == index_.file.text()) return Json::array();
    auto whole = positions_.range(index_.file.span(0, index_.file.text().size()));
    return Json::array({{{"range", whole}, {"newText", *text}}});
  }

  Json code_actions() {
    auto actions = Json::array();
    const auto asked = parameters_.at("range").get<Range>();
    const auto findings = current_findings();
    if (!findings) return actions;
    for (const auto each : graded(*findings)) {
      const auto place = positions_.range(each.diagnostic->span);
      const auto& fix = each.diagnostic->fix;
      if (!fix || fix->span.file != findings->file || place.end.line < asked.start.line ||
          asked.end.line < place.start.line)
        continue;
      const Json edit = {{"range", positions_.range(fix->span)}, {"newText", fix->replacement}};
      actions.push_back({{"title", fix->title},
                         {"kind", "quickfix"},
                         {"isPreferred", true},
                         {"diagnostics", Json::array({diagnostic_json(each, *findings, state_.workspace)})},
                         {"edit", {{"changes", {{document_.uri, Json::array({edit})}}}}}});
    }
    return actions;
  }

 private:
  [[nodiscard]] std::size_t offset() const {
    return positions_.offset(parameters_.at("position").get<Point>());
  }

  [[nodiscard]] const Entity* entity() const {
    const auto* use = index_.use_at(offset());
    return use != nullptr ? use->entity : nullptr;
  }

  /// Null if the check of this text is taking long.
  std::shared_ptr<const Findings> current_findings() {
    state_.checker.wait(std::chrono::milliseconds(500));
    auto findings = state_.checker.latest(document_.path);
    return findings && findings->document.text == document_.text ? findings : nullptr;
  }

  const Json& parameters_;
  State& state_;
  const Document& document_;
  const Index& index_;
  Positions positions_;
};

struct Method {
  std::string_view name;
  Json (Request::*answer)();
};
constexpr auto methods = std::to_array<Method>({
    {"textDocument/hover", &Request::hover},
    {"textDocument/definition", &Request::definition},
    {"textDocument/references", &Request::references},
    {"textDocument/documentHighlight", &Request::highlights},
    {"textDocument/prepareRename", &Request::prepare_rename},
    {"textDocument/rename", &Request::rename},
    {"textDocument/documentSymbol", &Request::symbols},
    {"textDocument/completion", &Request::completion},
    {"textDocument/signatureHelp", &Request::signature},
    {"textDocument/semanticTokens/full", &Request::semantic_tokens},
    {"textDocument/formatting", &Request::formatting},
    {"textDocument/codeAction", &Request::code_actions},
});

}  // namespace

Json capabilities() {
  auto all = Json::parse(R"({
    "positionEncoding": "utf-16",
    "textDocumentSync": {"openClose": true, "change": 2},
    "hoverProvider": true,
    "definitionProvider": true,
    "referencesProvider": true,
    "documentHighlightProvider": true,
    "renameProvider": {"prepareProvider": true},
    "documentSymbolProvider": true,
    "completionProvider": {"triggerCharacters": ["~"]},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","], "retriggerCharacters": ["|", ";"]},
    "semanticTokensProvider": {"full": true, "legend": {"tokenModifiers": ["declaration", "readonly", "defaultLibrary"]}},
    "documentFormattingProvider": true,
    "codeActionProvider": {"codeActionKinds": ["quickfix"]}
  })");
  auto& types = all["semanticTokensProvider"]["legend"]["tokenTypes"];
  for (const auto& look : looks) types.push_back(look.token_type);
  types.push_back("parameter");
  return all;
}

std::optional<Json> answer(std::string_view method, const Json& parameters, State& state) {
  const auto* const found = std::ranges::find(methods, method, &Method::name);
  if (found == methods.end()) return std::nullopt;
  const auto* document =
      state.workspace.find(path_of(parameters.at("textDocument").at("uri").get<std::string>()));
  if (document == nullptr) return Json();
  if (!state.index || state.index->file.path() != document->path)
    state.index.emplace(document->path, state.workspace.loader());
  return (Request(parameters, state, *document, *state.index).*found->answer)();
}

std::string edited(std::string text, const Json& changes) {
  for (const auto& change : changes) {
    auto inserted = change.at("text").get<std::string>();
    if (!change.contains("range") || change["range"].is_null()) {
      text = std::move(inserted);
      continue;
    }
    const auto range = change["range"].get<Range>();
    const SourceFile file(FileId::none, "", std::move(text));
    const auto begin = Positions(file).offset(range.start);
    const auto end = std::max(begin, Positions(file).offset(range.end));
    text = std::string(file.text()).replace(begin, end - begin, inserted);
  }
  return text;
}

Json published(const Findings& findings, const Workspace& workspace) {
  auto diagnostics = Json::array();
  for (const auto each : graded(findings)) diagnostics.push_back(diagnostic_json(each, findings, workspace));
  return {
      {"uri", findings.document.uri}, {"version", findings.document.version}, {"diagnostics", diagnostics}};
}

}  // namespace qpn::lsp
