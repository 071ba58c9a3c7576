#pragma once

#include <map>

#include "api/session.hpp"
#include "api/transcript.hpp"
#include "qpn/model.hpp"

namespace qpn::repl {

/// What a workspace holds, and the session in which it is checked. A change takes effect whole, or throws a
/// `ModelError` and changes nothing. All of it runs under the current context.
class Declarations {
 public:
  explicit Declarations(const ModelOptions& options);

  /// Adds an input. With a sink, also runs its commands.
  void add(Input input, const Runner::Sink& sink);
  /// Keeps a query that has been answered, for `program_text`.
  void note_query(std::string text);
  void reload();
  std::vector<std::string> forget(const std::string& name);
  /// Has a file read again when it is next imported.
  void forget_file(const std::string& path) { files_->erase(path); }
  /// All of it as one program, for a file in `folder`.
  std::string program_text(const std::string& folder);

  const std::shared_ptr<Session>& session();
  [[nodiscard]] const std::vector<Entry>& entries() const { return transcript_.declarations(); }

 private:
  using InputPtr = std::shared_ptr<const Input>;
  using Files = std::map<std::string, std::string>;
  /// An input or, with none, a name that was forgotten.
  struct Step {
    InputPtr input;
    std::string forgotten;
    /// The positions of its entries that hide an import.
    std::set<std::size_t> hiding;
  };

  [[nodiscard]] std::vector<Entry> parsed(const InputPtr& input) const;
  /// Marks the entries that hide an import, and gives their positions.
  std::set<std::size_t> mark_hiding(std::span<Entry> entries);
  [[nodiscard]] std::shared_ptr<Session> new_session(const std::shared_ptr<Files>& files) const;

  SessionOptions options_;
  /// Files as they were first read, so that only `reload` changes them. Sessions share this, and may outlive
  /// us.
  std::shared_ptr<Files> files_ = std::make_shared<Files>();
  std::vector<Step> steps_;
  Transcript transcript_;
  std::vector<Entry> commands_;
  /// Inputs whose queries have failed or have not been run as things now stand.
  std::set<InputPtr> unproven_;
  /// Null after a failed change, until it is needed again.
  std::shared_ptr<Session> session_;
};

}  // namespace qpn::repl
