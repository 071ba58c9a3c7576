#pragma once

#include <optional>
#include <span>

#include "apps/repl/factors.hpp"
#include "apps/repl/line_editor.hpp"
#include "base/diagnostic.hpp"
#include "qpn/workspace.hpp"
#include "write/render/progress.hpp"
#include "write/render/terminal.hpp"

namespace qpn::repl {

/// Carries out what is entered: declarations, expressions and commands.
class Shell {
 public:
  Shell(const ModelOptions& options, Context& context);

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
  /// Makes it the current net, with the constants of `-D` for its parameters.
  void use_circuit(const std::string& name);
  void guarded(const std::function<void()>& step);
  void report(const Problem& problem);
  static Error unknown_word(std::string message, const std::string& word, std::span<const std::string> known);
  void dispatch(const std::string& entry);
  void print(std::string_view text);
  void print(const Answer& answer) { print(answer.text({terminal_.has_colour, terminal_.has_bars})); }
  void say(const std::string& line) { print(printable(line) + "\n"); }
  Net net(const std::string& text = "") { return workspace_.net(text, context_); }
  /// With text, runs it with the switch on; without, turns the switch.
  void with_switch(bool& setting, std::string_view name, const std::string& entry);

  // In actions.cpp
  void tell_current_net();
  void save(const std::string& path, bool overwrite);
  void type(const std::string& net_text);
  void document(const std::string& name);
  void show_stage(const std::string& stage, const std::string& net_text);
  void step(const std::string& count_text);
  void draw(const std::string& arguments);
  void kraus(const std::string& net_text);
  void help();

  Context& context_;
  const ModelOptions given_;
  const Terminal terminal_;
  Progress progress_;
  Workspace workspace_;
  Factors factors_{workspace_, context_};
  bool explains_ = false;
  bool times_ = false;
  /// Whether the entry in hand has had an error shown.
  bool has_told_error_ = false;

  /// What `:draw` draws: the last stage shown, or the reduction under way.
  std::optional<Net> shown_net_;
  /// The net that was the current one then.
  std::optional<Net> shown_under_;
  std::string shown_stage_ = "net";
  std::optional<Stepper> stepper_;
  std::size_t steps_taken_ = 0;
};

}  // namespace qpn::repl
