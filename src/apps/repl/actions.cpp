// The commands of the REPL.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstdlib>

#include "apps/lsp/keywords.hpp"
#include "apps/repl/shell.hpp"
#include "base/interrupt.hpp"
#include "base/output.hpp"
#include "write/render/formats.hpp"

namespace qpn::repl {
namespace {

using Text = const std::string&;

/// A path as people type one: perhaps in quotes, perhaps from `~`.
std::string path_of(std::string text) {
  if (text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front())
    text = text.substr(1, text.size() - 2);
  if (text.empty()) throw Error(Code::arity, "this command needs a file");
  const char* home = std::getenv("HOME");
  return text.starts_with("~/") && home != nullptr ? home + text.substr(1) : text;
}

/// Characters of a sequent that are shown when it is asked for, and when it is not.
constexpr std::size_t whole_sequent = 4000, short_sequent = 200;

}  // namespace

std::span<const Shell::Action> Shell::actions() {
  // clang-format off
  static constexpr Action all[] = {
    {"load", "FILE", "add a program's declarations, another tool's model, or records", [](Shell& shell, Text path) { shell.workspace_.load(path_of(path), "", shell.context_); shell.tell_current_net(); }},
    {"reload", "", "read the loaded files again", [](Shell& shell, Text) { shell.workspace_.reload(shell.context_); shell.tell_current_net(); }},
    {"save", "FILE", "write the declarations and queries so far as a program", [](Shell& shell, Text path) { shell.save(path_of(path), false); }},
    {"save!", "FILE", "the same, even over a file that was not loaded or saved here", [](Shell& shell, Text path) { shell.save(path_of(path), true); }},
    {"forget", "NAME", "remove a declaration, and all that use it", [](Shell& shell, Text name) { shell.say(fmt::format("forgot {}", fmt::join(shell.workspace_.forget(name), ", "))); }},
    {"use", "NET", "make a net the current one", [](Shell& shell, Text net) { shell.workspace_.use(net, shell.context_); shell.tell_current_net(); }},
    {"list", "", "list the declarations", [](Shell& shell, Text) {
       for (const auto& heading : shell.workspace_.headings()) shell.say(heading);
       for (const auto& name : shell.factors_.names()) shell.say("factor " + name);
     }},
    {"type", "[NET]", "show a net's sequent, and the strongest that it has", [](Shell& shell, Text net) { shell.type(net); }},
    {"doc", "NAME", "show what a net, constant, function, query form or keyword is for", [](Shell& shell, Text name) { shell.document(name); }},
    {"net", "[NET]", "show the proof-net, and start `:step` again", [](Shell& shell, Text net) { shell.show_stage("net", net); }},
    {"normal", "[NET]", "show the normal form", [](Shell& shell, Text net) { shell.show_stage("normal", net); }},
    {"core", "[NET]", "show the polarized core", [](Shell& shell, Text net) { shell.show_stage("core", net); }},
    {"qbn", "[NET]", "show the quantum Bayesian network", [](Shell& shell, Text net) { shell.show_stage("qbn", net); }},
    {"sequent", "[NET]", "show a derivation of the net's sequent", [](Shell& shell, Text net) { shell.show_stage("sequent", net); }},
    {"step", "[N]", "reduce the current net's next cut, or the next N", [](Shell& shell, Text count) { shell.step(count); }},
    {"draw", "FILE", "draw the stage or step last shown, as .svg, .dot or .tex; .html has every step", [](Shell& shell, Text path) { shell.draw(path); }},
    {"factor", "[FACTOR]", "show a Q-factor; by default the current net's", [](Shell& shell, Text text) { shell.print(shell.factors_.show(text)); }},
    {"kraus", "[NET]", "show a net as a family of instruments", [](Shell& shell, Text net) { shell.kraus(net); }},
    {"let", "NAME = FACTOR", "name a Q-factor; `:let NAME : X, q = TABLE` types one in", [](Shell& shell, Text text) { shell.print(shell.factors_.let(text)); }},
    {"product", "F, G, ...", "multiply Q-factors", [](Shell& shell, Text text) { shell.print(shell.factors_.show("product " + text)); }},
    {"sum", "F over NAMES", "sum or trace names out of a Q-factor", [](Shell& shell, Text text) { shell.print(shell.factors_.show("sum " + text)); }},
    {"explain", "[ENTRY]", "tell how an entry is answered, or turn that on or off for all", [](Shell& shell, Text entry) { shell.with_switch(shell.explains_, "explaining", entry); }},
    {"time", "[ENTRY]", "tell how long an entry takes, or turn that on or off for all", [](Shell& shell, Text entry) { shell.with_switch(shell.times_, "timing", entry); }},
    {"help", "", "show this", [](Shell& shell, Text) { shell.help(); }},
    {"quit", "", "leave; so does Ctrl-D", [](Shell& shell, Text) { shell.has_quit = true; }},
  };
  // clang-format on
  return all;
}

void Shell::help() {
  std::string text =
      "Enter a declaration, a query, or an expression such as `P(A | B = 1)` on the current net.\n\n";
  for (const auto& action : actions())
    text += fmt::format("  {:22}{}\n", fmt::format(":{} {}", action.name, action.arguments), action.help);
  print(text +
        "\nA FACTOR is a net, a name from `:let`, `it` (the last one shown), `product F, G`, `sum F over "
        "NAMES`,\n"
        "or `boxes NAMES`: the part of the current net's `:qbn` that produces those names.\n");
}

void Shell::tell_current_net() {
  if (!workspace_.has_current_net()) return;
  const auto current = net();
  say(fmt::format("the current net is {} : {}", current.title(), current.sequent(short_sequent)));
}

void Shell::save(const std::string& path, bool overwrite) {
  workspace_.save(path, overwrite, context_);
  say("saved " + path);
}

void Shell::type(const std::string& net_text) {
  for (const auto& description : workspace_.model(context_).describe(net_text))
    if (!description.net_parameters.empty()) return say(description.heading);
  const auto subject = net(net_text);
  say(subject.title() + " : " + subject.sequent(whole_sequent));
  const auto strongest = subject.emit("type", "text", context_);
  if (strongest != subject.sequent(SIZE_MAX) + "\n")
    say("  at its strongest: " + strongest.substr(0, strongest.size() - 1));
}

void Shell::document(const std::string& name) {
  auto descriptions = workspace_.model(context_).describe(name);
  if (const auto* keyword = lsp::find_keyword(name))
    descriptions.push_back({std::string(keyword->form), std::string(keyword->help)});
  if (descriptions.empty())
    throw unknown_word(fmt::format("there is no net, constant or function `{}`", name), name,
                       workspace_.words());
  for (const auto& description : descriptions) {
    print(terminal_.paint(Terminal::Ink::bold, printable(description.heading)) + "\n");
    if (!description.doc.empty()) say("  " + description.doc);
  }
}

void Shell::kraus(const std::string& net_text) {
  const auto subject = net(net_text);
  const auto operators = text_of(subject.instrument(context_));
  print(terminal_.paint(Terminal::Ink::bold,
                        printable(subject.title() + " : " + subject.sequent(short_sequent))) +
        "\n" + operators);
}

void Shell::show_stage(const std::string& stage, const std::string& net_text) {
  const auto subject = net(net_text);
  shown_net_ = subject;
  shown_under_ = workspace_.has_current_net() ? std::optional(net()) : std::nullopt;
  shown_stage_ = stage;
  stepper_.reset();
  print(subject.emit(stage, "text", context_));
}

void Shell::step(const std::string& count_text) {
  const double count =
      count_text.empty() ? 1 : workspace_.model(context_).evaluate(count_text, context_).number();
  if (count < 0 || count != std::floor(count))
    throw Error(Code::value, "`:step` takes a whole number of steps");
  if (const auto current = net(); !stepper_ || shown_net_ != current) {
    stepper_ = current.stepper(context_);
    shown_net_ = shown_under_ = current;
    steps_taken_ = 0;
  }
  for (std::size_t taken = 0; static_cast<double>(taken) < count; ++taken) {
    check_interrupt();
    const auto rule = stepper_->step();
    if (!rule) break;
    say(fmt::format("{}. {}", ++steps_taken_, *rule));
  }
  print(terminal_.paint(Terminal::Ink::faint,
                        (stepper_->is_normal() ? "the normal form has " : "now ") + stepper_->census()) +
        "\n");
}

void Shell::draw(const std::string& arguments) {
  const auto path = path_of(arguments);
  const auto format = format_of_path(path);
  if (format != "svg" && format != "dot" && format != "tikz" && format != "html")
    throw Error(Code::output, "a picture is a .svg, .dot, .tex or .html file");
  const auto subject =
      shown_net_ && (!workspace_.has_current_net() || shown_under_ == net()) ? *shown_net_ : net();
  if (format != "html" && stepper_ && subject == shown_net_)
    write_file(path, stepper_->draw(format, context_));
  else
    write_file(path, subject.emit(format == "html" ? "steps" : shown_stage_, format, context_));
  say("drew " + path);
}

}  // namespace qpn::repl
