#pragma once

#include <map>

#include "api/session.hpp"
#include "api/transcript.hpp"

namespace qpn::repl {

/// The declarations in force. A change takes effect whole, or reports its errors and changes nothing.
class Workspace {
 public:
  using Report = std::function<void(const Diagnostic&, const Sources&)>;

  Workspace(SessionOptions options, Report report);

  /// Adds what was typed, and runs its queries and asserts.
  void enter(const std::string& text, const Runner::Sink& sink);
  /// Keeps a query that has been answered, for `program_text`.
  void note_query(const std::string& text);
  /// Adds the declarations of a .qpn file, or another tool's model, without running queries.
  bool load(const std::string& path, const std::string& noise);
  /// Reads the loaded files again, and enters again what was typed.
  bool reload();
  std::vector<std::string> forget(const std::string& name);
  /// All of it as one program, for a file in `folder`.
  std::string program_text(const std::string& folder);

  Session& session();
  void report(const Diagnostic& diagnostic) { report_(diagnostic, session().sources); }
  /// Reports and clears the session's errors. Tells whether there were none.
  bool flush();
  [[nodiscard]] const std::vector<Entry>& entries() const { return transcript_.entries(); }

 private:
  /// An input or, with none, a name that was forgotten.
  struct Step {
    std::shared_ptr<const Input> input;
    std::string forgotten;
  };

  bool add(const std::shared_ptr<const Input>& input);
  std::unique_ptr<Session> build(const Transcript& transcript);
  static void declare(Session& session, std::span<const Entry> entries);
  bool flush(const Sources& sources, Diagnostics& diagnostics);

  SessionOptions options_;
  Report report_;
  /// Files as they were first read, so that only `reload` changes them.
  std::map<std::string, std::string> files_;
  std::vector<Step> steps_;
  Transcript transcript_;
  /// Inputs whose queries have failed or have not been run as things now stand.
  std::set<std::shared_ptr<const Input>> unproven_;
  /// Null after a failed change, until it is needed again.
  std::unique_ptr<Session> session_;
};

}  // namespace qpn::repl
