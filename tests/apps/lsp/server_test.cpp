#include "apps/lsp/server.hpp"

#include <doctest/doctest.h>

#include <sstream>
#include <vector>

#include "apps/lsp/transport.hpp"

namespace qpn::lsp {
namespace {

std::string framed(std::string_view body) {
  std::ostringstream text;
  write_message(text, body);
  return text.str();
}

bool holds(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

struct Exchange {
  explicit Exchange(const std::string& sent) {
    std::istringstream input(sent);
    std::stringstream output;
    status = serve(input, output);
    while (const auto reply = read_message(output)) replies.push_back(*reply);
  }
  int status;
  std::vector<std::string> replies;
};

const auto initialize = framed(R"({"id": 1, "method": "initialize", "params": {}})");
const auto finish = framed(R"({"id": "last", "method": "shutdown"})") + framed(R"({"method": "exit"})");

}  // namespace

TEST_CASE("each malformed message gets its error, and the server goes on") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {framed("{"), "-32700"},
      {framed("\"\xFF\""), "-32700"},
      {"Content-Length: 3\r\n\r\n{\"id\": 2}", "-32700"},
      {"Content-Length: 99999999999\r\n\r\n", "-32700"},
      {"noise\r\n\r\nContent-Length: x\r\n\r\ncontent-length:2\nContent-Type: a\n\n[]", "-32600"},
      {framed(std::string(100000, '[') + std::string(100000, ']')), "-32600"},
      {framed(R"({"id": 2, "method": 3})"), "-32600"},
      {framed(R"({"id": 2, "method": "none"})"), "-32601"},
      {framed(R"({"id": 2, "method": "textDocument/hover", "params": 7})"), "-32602"},
      {framed(R"({"method": "textDocument/didOpen", "params": {"textDocument": {}}})"), "logMessage"},
  };
  for (const auto& each : cases) {
    const Exchange exchange(std::string(initialize).append(each.first).append(finish));
    REQUIRE(exchange.replies.size() == 3);
    CHECK_MESSAGE(holds(exchange.replies[1], each.second), exchange.replies[1]);
    CHECK(exchange.status == 0);
  }
}

TEST_CASE("the server's life") {
  CHECK(holds(Exchange(finish).replies.at(0), "-32002"));
  CHECK(Exchange(initialize + "Content-Length: 50\r\n\r\n{").status == 1);
  const auto open = framed(
      R"({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:a", "text": "const"}}})");
  CHECK(holds(Exchange(initialize + open + finish).replies.at(1), R"("code":"syntax")"));
}

TEST_CASE("answers keep to what the client understands") {
  const auto session = [](const std::string& capabilities) {
    const auto request = [](const std::string& method, int character) {
      const auto place = R"({"line": 0, "character": )" + std::to_string(character) + "}";
      return framed(R"({"id": 2, "method": "textDocument/)" + method +
                    R"(", "params": {"textDocument": {"uri": "untitled:a"}, "position": )" + place +
                    R"(, "range": {"start": )" + place + R"(, "end": )" + place + "}}}");
    };
    const Exchange exchange(
        framed(R"({"id": 1, "method": "initialize", "params": {"capabilities": {"textDocument": )" +
               capabilities + "}}}") +
        framed(R"({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:a",
               "text": "const c = sqrt(pii); const c = 1;"}}})") +
        request("hover", 11) + request("signatureHelp", 15) + request("documentSymbol", 0) +
        request("codeAction", 16) + finish);
    std::string all;
    for (const auto& reply : exchange.replies) all += reply;
    return all;
  };
  const auto plain = session("{}"), rich = session(R"({
      "hover": {"contentFormat": ["markdown", "plaintext"]}, "rename": {"prepareSupport": true},
      "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": true}}},
      "documentSymbol": {"hierarchicalDocumentSymbolSupport": true}, "codeAction": {"codeActionLiteralSupport": {}},
      "publishDiagnostics": {"relatedInformation": true}})");
  for (const auto* part :
       {"````", R"("label":[5,6])", "selectionRange", "quickfix", "relatedInformation", "prepareProvider"}) {
    CHECK_MESSAGE(holds(rich, part), part);
    CHECK_MESSAGE(!holds(plain, part), part);
  }
  for (const auto* part : {"plaintext", R"("label":"z")", "location", "first declared here"})
    CHECK_MESSAGE(holds(plain, part), part);
}

TEST_CASE("a byte order mark counts as a character of the first line") {
  const auto open = framed(R"({"method": "textDocument/didOpen", "params": {"textDocument":
      {"uri": "untitled:a", "text": "\ufeffconst c = 12;"}}})");
  const auto change =
      framed(R"({"method": "textDocument/didChange", "params": {"textDocument": {"uri": "untitled:a"},
      "contentChanges": [{"text": "x", "range": {"start": {"line": 0, "character": 11}, "end": {"line": 0, "character": 13}}}]}})");
  const Exchange exchange(initialize + open + change + finish);
  CHECK(holds(exchange.replies.at(exchange.replies.size() - 2),
              R"("range":{"end":{"character":12,"line":0},"start":{"character":11,"line":0}})"));
}

}  // namespace qpn::lsp
