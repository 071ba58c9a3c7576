#include "apps/lsp/client.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace qpn::lsp {

Client::Client(const nlohmann::json& parameters) {
  const auto at = [&](const std::string& path) {
    const nlohmann::json::json_pointer pointer("/capabilities/" + path);
    return parameters.contains(pointer) ? parameters[pointer] : nlohmann::json();
  };
  const auto has = [&](const std::string& path) { return at("textDocument/" + path) == true; };
  // The formats are in the client's order of preference.
  const auto prefers_markdown = [&](const std::string& path) {
    const auto formats = at("textDocument/" + path);
    return std::find(formats.begin(), formats.end(), "markdown") <
           std::find(formats.begin(), formats.end(), "plaintext");
  };
  const auto kinds = [&](const std::string& path) {
    std::set<int> listed;
    for (const auto& kind : at("textDocument/" + path + "/valueSet"))
      if (kind.is_number_integer()) listed.insert(kind.get<int>());
    return listed;
  };
  markdown_in_hover = prefers_markdown("hover/contentFormat");
  markdown_in_completion = prefers_markdown("completion/completionItem/documentationFormat");
  markdown_in_signature = prefers_markdown("signatureHelp/signatureInformation/documentationFormat");
  label_offsets = has("signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport");
  nested_symbols = has("documentSymbol/hierarchicalDocumentSymbolSupport");
  action_literals = at("textDocument/codeAction/codeActionLiteralSupport").is_object();
  preferred_actions = has("codeAction/isPreferredSupport");
  prepares_rename = has("rename/prepareSupport");
  related_information = has("publishDiagnostics/relatedInformation");
  symbol_kinds = kinds("documentSymbol/symbolKind");
  completion_kinds = kinds("completion/completionItemKind");
}

}  // namespace qpn::lsp
