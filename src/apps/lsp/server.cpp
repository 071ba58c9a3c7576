#include "apps/lsp/server.hpp"

#include <istream>
#include <nlohmann/json.hpp>

#include "apps/lsp/requests.hpp"
#include "apps/lsp/transport.hpp"

namespace qpn::lsp {
namespace {

enum class Failure : int {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_parameters = -32602,
  not_initialized = -32002,
  request_failed = -32803,
};

struct Refusal {
  Failure failure;
  std::string message;
};

/// How long a check that is under way may delay the end, so that a script gets its diagnostics.
constexpr std::chrono::seconds parting_patience(2);

class Server {
 public:
  explicit Server(std::ostream& output)
      : output_(output),
        state_{.checker = Checker([this](const Findings& findings, const Workspace& workspace) {
                 publish(published(findings, workspace, state_.client));
               })} {}

  int run(std::istream& input) {
    while (stage_ != Stage::exited) {
      const auto body = read_message(input);
      if (!body) break;
      receive(Json::parse(*body, nullptr, false));
    }
    if (stage_ == Stage::running) state_.checker.wait(parting_patience);
    return was_shut_down_ ? 0 : 1;
  }

 private:
  enum class Stage : std::uint8_t { fresh, running, shut_down, exited };

  void send(Json message) {
    message["jsonrpc"] = "2.0";
    const auto body = message.dump(-1, ' ', false, Json::error_handler_t::replace);
    const std::lock_guard lock(writing_);
    write_message(output_, body);
  }

  void publish(Json parameters) {
    send({{"method", "textDocument/publishDiagnostics"}, {"params", std::move(parameters)}});
  }

  void receive(const Json& message) {
    static const Json null;
    const auto field = [&](const char* name) -> const Json& {
      return message.contains(name) ? message[name] : null;
    };
    const auto& id = field("id").is_number() || field("id").is_string() ? field("id") : null;
    Refusal refusal;
    try {
      if (message.is_discarded()) throw Refusal{Failure::parse_error, "the message is not JSON"};
      if (!message.contains("method") && (message.contains("result") || message.contains("error"))) return;
      if (!field("method").is_string()) throw Refusal{Failure::invalid_request, "the message has no method"};
      const auto& method = field("method").get_ref<const std::string&>();
      if (id.is_null()) return notify(method, field("params"));
      return send({{"id", id}, {"result", request(method, field("params"))}});
    } catch (Refusal& given) {
      refusal = std::move(given);
    } catch (const Json::exception& error) {
      refusal = {Failure::invalid_parameters, error.what()};
    } catch (const std::exception& error) {
      refusal = {Failure::request_failed, error.what()};
    }
    // A notification gets no reply.
    if (id.is_null() && field("method").is_string())
      return send({{"method", "window/logMessage"}, {"params", {{"type", 1}, {"message", refusal.message}}}});
    send({{"id", id}, {"error", {{"code", refusal.failure}, {"message", refusal.message}}}});
  }

  Json request(const std::string& method, const Json& parameters) {
    if (stage_ == Stage::fresh) {
      if (method != "initialize") throw Refusal{Failure::not_initialized, "`initialize` must come first"};
      return initialize(parameters);
    }
    if (stage_ != Stage::running || method == "initialize")
      throw Refusal{Failure::invalid_request, "`" + method + "` comes too late"};
    if (method == "shutdown") {
      state_.checker.wait(parting_patience);
      stage_ = Stage::shut_down;
      was_shut_down_ = true;
      return nullptr;
    }
    if (auto result = answer(method, parameters, state_)) return *std::move(result);
    throw Refusal{Failure::method_not_found, "there is no method `" + method + "`"};
  }

  Json initialize(const Json& parameters) {
    if (parameters.contains("workspaceFolders") && parameters["workspaceFolders"].is_array()) {
      for (const auto& folder : parameters["workspaceFolders"])
        state_.workspace.folders.push_back(path_of(uri_in(folder)));
    } else if (parameters.contains("rootUri") && parameters["rootUri"].is_string()) {
      state_.workspace.folders.push_back(path_of(parameters["rootUri"].get<std::string>()));
    }
    state_.client = Client(parameters);
    stage_ = Stage::running;
    return {{"capabilities", capabilities(state_.client)},
            {"serverInfo", {{"name", "qpnc"}, {"version", QPN_VERSION}}}};
  }

  void notify(const std::string& method, const Json& parameters) {
    if (method == "exit") stage_ = Stage::exited;
    if (stage_ != Stage::running) return;
    if (method == "textDocument/didOpen") {
      put(parameters.at("textDocument"), parameters.at("textDocument").at("text").get<std::string>());
    } else if (method == "textDocument/didChange") {
      const auto* document = state_.workspace.find(path_of(uri_in(parameters.at("textDocument"))));
      if (document != nullptr)
        put(parameters.at("textDocument"), edited(*document->text, parameters.at("contentChanges")));
    } else if (method == "textDocument/didClose") {
      const auto uri = uri_in(parameters.at("textDocument"));
      state_.workspace.close(uri);
      changed(uri);
      publish({{"uri", uri}, {"diagnostics", Json::array()}});
    } else if (method == "workspace/didChangeWatchedFiles") {
      for (const auto& change : parameters.at("changes")) changed(uri_in(change));
    }
  }

  static std::string uri_in(const Json& object) { return object.at("uri").get<std::string>(); }

  void put(const Json& document, std::string text) {
    state_.workspace.put(uri_in(document), document.value("version", std::int64_t{0}), std::move(text));
    changed(uri_in(document));
  }

  void changed(const std::string& uri) {
    state_.index.reset();
    state_.checker.changed(path_of(uri), state_.workspace);
  }

  std::ostream& output_;
  std::mutex writing_;
  Stage stage_ = Stage::fresh;
  bool was_shut_down_ = false;
  /// Last, so that its thread ends first.
  State state_;
};

}  // namespace

int serve(std::istream& input, std::ostream& output) {
  // Reading must not flush the output, which another thread writes.
  input.tie(nullptr);
  return Server(output).run(input);
}

}  // namespace qpn::lsp
