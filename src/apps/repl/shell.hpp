#pragma once

#include "api/workspace.hpp"
#include "apps/repl/factors.hpp"
#include "apps/repl/line_editor.hpp"
#include "proofnet/reduction.hpp"
#include "qpn/context.hpp"
#include "write/emit/stage.hpp"
#include "write/render/progress.hpp"

namespace qpn::repl {

/// Carries out what is entered: declarations, expressions and commands.
class Shell {
 public:
  Shell(SessionOptions options, Context& context);

  /// Reports any error or interruption, and keeps the state.
  void execute(const std::string& entry);
  /// Loads the file of the command line, with its `-D` and `--noise`.
  void start(const std::string& path, const std::string& net, const std::string& evidence);

  [[nodiscard]] static bool is_command(std::string_view line);
  Completions complete(std::string_view before_cursor);

  bool has_quit = false;
  bool has_failed = false;

 private:
  struct Action {
    std::string_view name;
    std::string_view arguments;
    std::string_view help;
    void (*run)(Shell&, const std::string& arguments);
  };
  static std::span<const Action> actions();
  /// The command that a word is, or is the only one to begin.
  static const Action* find_action(std::string_view word);

  // In shell.cpp
  SessionOptions with_reports(SessionOptions options);
  void guarded(const std::function<void()>& step);
  void dispatch(const std::string& entry);
  void evaluate(const std::string& text);
  void print(std::string_view text);
  bool has_current_net() { return !chosen_.empty() || workspace_.session().file().last_net != nullptr; }
  InstancePtr net(const std::string& text = "");
  Factors::Surroundings context();
  /// With text, runs it with the switch on; without, turns the switch.
  void with_switch(bool& setting, std::string_view name, const std::string& entry);

  // In actions.cpp
  void load(const std::string& path, const std::string& noise = "");
  void tell_current_net();
  void list();
  void document(const std::string& name);
  void show_stage(Stage stage, const std::string& net_text);
  void step(const std::string& count_text);
  void draw(const std::string& arguments);
  void help();

  Context& context_;
  const ProgramOptions given_;
  const Terminal terminal_;
  Progress progress_;
  Workspace workspace_;
  Factors factors_;
  /// What `:use` chose; if empty, the last net without parameters.
  std::string chosen_;
  /// The net of the command line's evidence file, and that file.
  std::string evidence_net_, evidence_path_;
  bool explains_ = false;
  bool times_ = false;

  /// What `:draw` draws: the last stage shown, or the reduction under way.
  InstancePtr shown_net_;
  /// The net that was the current one then.
  InstancePtr shown_under_;
  Stage shown_stage_ = Stage::net;
  std::optional<Reduction> reduction_;
  std::size_t steps_taken_ = 0;
};

}  // namespace qpn::repl
