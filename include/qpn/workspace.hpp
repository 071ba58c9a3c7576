#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "qpn/model.hpp"

namespace qpn {

/// Declarations that are entered one after another, as at the REPL or in a notebook. One replaces an earlier
/// one of its name, and all that used that is checked again. A change takes effect whole, or throws and
/// changes nothing.
class Workspace {
 public:
  /// The options' `constants` and `noise` are for single files, and are not used.
  explicit Workspace(const ModelOptions& options = {});
  Workspace(Workspace&&) noexcept;
  Workspace& operator=(Workspace&&) noexcept;
  ~Workspace();

  /// Whether more lines may complete the text. Comments wait for the declaration that they belong to.
  [[nodiscard]] static bool is_unfinished(const std::string& text);
  /// Takes declarations, and runs their queries; or evaluates an expression, on the current net if it needs
  /// one. A query that fails leaves the declarations beside it in force.
  void enter(const std::string& text, const std::function<void(Answer)>& on_answer,
             const Context& context = {});
  std::vector<Answer> enter(const std::string& text, const Context& context = {});
  /// Adds the declarations of a .qpn file without running its queries, or imports records or another tool's
  /// model.
  void load(const std::string& path, const std::string& noise = "", const Context& context = {});
  /// Reads the loaded files again, and enters again what was typed.
  void reload(const Context& context = {});
  /// Removes a declaration and all that use it, and gives their names.
  std::vector<std::string> forget(const std::string& name);
  /// Writes the declarations in force and the queries asked as a program. Without `overwrite`, it replaces
  /// only a file that it has loaded or written, and that has not changed since.
  void save(const std::string& path, bool overwrite = false, const Context& context = {});

  /// The declarations in force. Ask again after a change.
  [[nodiscard]] Model model(const Context& context = {});
  /// Makes a net, such as `chain(8)`, the current one.
  void use(const std::string& net, const Context& context = {});
  [[nodiscard]] bool has_current_net();
  /// By default the current net: the one chosen with `use`, or else the last one entered without parameters.
  [[nodiscard]] Net net(const std::string& name = "", const Context& context = {});
  /// Makes a UAI evidence file a condition of every query on the net that is now the current one.
  void observe(const std::string& evidence_path);

  /// The heading of each declaration.
  [[nodiscard]] std::vector<std::string> headings();
  /// Every word that means something here, for completion.
  [[nodiscard]] std::vector<std::string> words();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace qpn
