#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

#include "apps/lsp/checker.hpp"
#include "apps/lsp/client.hpp"
#include "apps/lsp/index.hpp"

namespace qpn::lsp {

using Json = nlohmann::json;

/// What the server knows between messages.
struct State {
  Client client;
  Workspace workspace;
  Checker checker;
  /// Of the document that was last asked about, until any file changes.
  std::optional<Index> index;
};

/// What `initialize` tells the client.
Json capabilities(const Client& client);

/// The result of a request about a document, or nothing if there is no such method. Throws an `Error`
/// if it is refused, or one of the JSON library's if its parameters are malformed.
std::optional<Json> answer(std::string_view method, const Json& parameters, State& state);

/// A text after the `contentChanges` of `textDocument/didChange`.
std::string edited(std::string text, const Json& changes);

/// The parameters of `textDocument/publishDiagnostics`.
Json published(const Findings& findings, const Workspace& workspace, const Client& client);

}  // namespace qpn::lsp
