#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "apps/lsp/index.hpp"
#include "apps/lsp/workspace.hpp"
#include "base/diagnostic.hpp"
#include "base/sort.hpp"
#include "proofnet/component.hpp"
#include "qpn/context.hpp"

namespace qpn::lsp {

/// What checking one version of a document found.
struct Findings {
  Document document;
  Sources sources;
  /// All are placed in the document: an error in an imported file is shown at its import.
  std::vector<Diagnostic> diagnostics;
  FileId file = FileId::none;
  /// The sorts of the name, or the formulas of the edge, that starts at each offset.
  std::map<std::uint32_t, std::vector<std::string>> types;
  /// Another tool's file. The title has its parameters.
  struct Model {
    std::string title;
    std::vector<Variable> names;
  };
  std::map<std::string, Model, std::less<>> models;
  /// The document's own nets that have statements and no parameters, each with the place of its sequent.
  std::vector<std::pair<Span, ComponentPtr>> nets;
  /// The identities of the files that it asked for.
  std::set<std::string> inputs;
};

/// Checks a document as `--check` does. It runs no query.
std::shared_ptr<Findings> check(const Document& document, const Workspace& workspace);

/// Checks documents on a thread of its own, so that requests are answered meanwhile.
class Checker {
 public:
  /// `publish` is called on that thread.
  explicit Checker(std::function<void(const Findings&, const Workspace&)> publish);
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker();

  /// Abandons the check in hand, and checks again each open document that is this file or reads it.
  void changed(const std::string& path, const Workspace& workspace);
  /// Waits until nothing is left to check, but no longer than this.
  void wait(std::chrono::milliseconds patience);
  /// The latest findings for a document, which may be of an older text; or null.
  std::shared_ptr<const Findings> latest(const std::string& path);

 private:
  void work();
  void interrupt(std::unique_lock<std::mutex>& lock);

  std::function<void(const Findings&, const Workspace&)> publish_;
  Context context_;
  std::mutex mutex_;
  std::condition_variable progress_;
  Workspace workspace_;
  /// Identities, the one in hand first.
  std::deque<std::string> pending_;
  std::map<std::string, std::shared_ptr<const Findings>> findings_;
  bool is_busy_ = false;
  bool is_held_ = false;
  bool is_over_ = false;
  /// Last, so that all else is there when it starts.
  std::thread thread_;
};

}  // namespace qpn::lsp
