#include "apps/lsp/requests.hpp"

#include <fmt/format.h>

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
constexpr int keyword_completion = 14, value_completion = 12, constant_symbol = 14;
constexpr std::size_t parameter_token = looks.size();

Json markup(const std::string& text, bool as_markdown) {
  return {{"kind", as_markdown ? "markdown" : "plaintext"}, {"value", as_markdown ? text : plain_text(text)}};
}

/// A bare string is what the oldest clients take.
Json documentation(const std::string& text, bool as_markdown) {
  return as_markdown ? markup(text, true) : Json(plain_text(text));
}

int known_kind(int kind, const std::set<int>& listed, int otherwise) {
  return kind <= Client::last_basic_kind || listed.contains(kind) ? kind : otherwise;
}

Json location(const Sources& sources, Span span, const Workspace& workspace) {
  const auto& file = sources.file(span.file);
  return {{"uri", workspace.uri_of(file)}, {"range", workspace.positions(file).range(span)}};
}

Json diagnostic_json(const Diagnostic& diagnostic, const Findings& findings, const Workspace& workspace,
                     const Client& client) {
  auto message = diagnostic.message;
  for (const auto& hint : diagnostic.hints) message += "\nhint: " + hint;
  auto related = Json::array();
  for (const auto& place : diagnostic.related) {
    if (!client.related_information) {
      const auto& file = findings.sources.file(place.span.file);
      message += fmt::format("\n{}:{}: {}", file.path(), file.position(place.span.begin).line, place.message);
      continue;
    }
    try {
      related.push_back(
          {{"location", location(findings.sources, place.span, workspace)}, {"message", place.message}});
    } catch (const std::exception&) {
      // The place is in the standard library, and the cache cannot be written.
      message += "\n" + place.message;
    }
  }
  Json shown = {{"range", workspace.positions(findings.sources.file(findings.file)).range(diagnostic.span)},
                {"severity", index(diagnostic.severity) + 1},
                {"code", name_of(diagnostic.code)},
                {"source", "qpnc"},
                {"message", message}};
  if (client.related_information) shown["relatedInformation"] = related;
  return shown;
}

/// One request about an open document.
class Request {
 public:
  Request(const Json& parameters, State& state, const Document& document, const Index& index)
      : parameters_(parameters),
        state_(state),
        document_(document),
        index_(index),
        positions_(state.workspace.positions(index.file)) {}

  Json hover() {
    const auto* use = index_.use_at(offset());
    const auto text = use != nullptr ? describe(index_, *use, current_findings().get()) : std::nullopt;
    const auto help = text ? std::pair(use->span, *text) : describe_keyword(index_, offset());
    if (!help) return nullptr;
    return {{"contents", markup(help->second, state_.client.markdown_in_hover)},
            {"range", positions_.range(help->first)}};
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
      auto& symbol =
          symbols.emplace_back(Json{{"name", entity.name.text()},
                                    {"kind", known_kind(looks[index(entity.role)].symbol_kind,
                                                        state_.client.symbol_kinds, constant_symbol)}});
      const Json range = positions_.range(entity.declaration);
      if (!state_.client.nested_symbols) {
        symbol["location"] = {{"uri", document_.uri}, {"range", range}};
        continue;
      }
      symbol["detail"] = entity.detail.substr(0, entity.detail.find_first_of("\r\n"));
      symbol["range"] = range;
      symbol["selectionRange"] = positions_.range(entity.definition);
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
               {"kind", item.role ? known_kind(looks[index(*item.role)].completion_kind,
                                               state_.client.completion_kinds, value_completion)
                                  : keyword_completion},
               {"textEdit", {{"range", range}, {"newText", item.text}}}});
      if (!item.detail.empty()) added["detail"] = item.detail;
      if (!item.doc.empty())
        added["documentation"] = documentation(item.doc, state_.client.markdown_in_completion);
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
          {{"label", state_.client.label_offsets
                         ? Json::array({in_label.point(begin).character, in_label.point(end).character})
                         : Json(help->label.substr(begin, end - begin))}});
    const Json signature = {{"label", help->label},
                            {"documentation", documentation(help->doc, state_.client.markdown_in_signature)},
                            {"parameters", arguments}};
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
    const auto only = parameters_.value("/context/only"_json_pointer, Json());
    const auto wants = [&](const char* kind) {
      return !only.is_array() || std::count(only.begin(), only.end(), kind) > 0;
    };
    if (!findings || !state_.client.action_literals) return actions;
    const auto action = [&](const Fix& fix, const char* kind) {
      const Json edit = {{"range", positions_.range(fix.span)}, {"newText", fix.replacement}};
      return Json{{"title", fix.title},
                  {"kind", kind},
                  {"edit", {{"changes", {{document_.uri, Json::array({edit})}}}}}};
    };
    for (const auto& each : findings->diagnostics) {
      const auto place = positions_.range(each.span);
      const auto& fix = each.fix;
      if (!wants("quickfix") || !fix || fix->span.file != findings->file ||
          place.end.line < asked.start.line || asked.end.line < place.start.line)
        continue;
      actions.push_back(action(*fix, "quickfix"));
      actions.back()["diagnostics"] =
          Json::array({diagnostic_json(each, *findings, state_.workspace, state_.client)});
      if (state_.client.preferred_actions) actions.back()["isPreferred"] = true;
    }
    if (wants("refactor") || wants("refactor.rewrite"))
      for (const auto& fix : strengthenings(*findings, asked.start.line + 1, asked.end.line + 1))
        actions.push_back(action(fix, "refactor.rewrite"));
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

Json capabilities(const Client& client) {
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
    "codeActionProvider": {"codeActionKinds": ["quickfix", "refactor.rewrite"]}
  })");
  if (!client.prepares_rename) all["renameProvider"] = true;
  if (!client.action_literals) all["codeActionProvider"] = false;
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
    const bool has_mark = text.starts_with(byte_order_mark);
    const SourceFile file(FileId::none, "", text);
    const auto offset = [&](Point point) {
      return Positions(file, has_mark).offset(point) +
             (has_mark && point != Point() ? byte_order_mark.size() : 0);
    };
    const auto begin = offset(range.start);
    text.replace(begin, std::max(begin, offset(range.end)) - begin, inserted);
  }
  return text;
}

Json published(const Findings& findings, const Workspace& workspace, const Client& client) {
  auto diagnostics = Json::array();
  for (const auto& each : findings.diagnostics)
    diagnostics.push_back(diagnostic_json(each, findings, workspace, client));
  return {
      {"uri", findings.document.uri}, {"version", findings.document.version}, {"diagnostics", diagnostics}};
}

}  // namespace qpn::lsp
