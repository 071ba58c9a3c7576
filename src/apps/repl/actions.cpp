// The commands of the REPL.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "apps/repl/shell.hpp"
#include "base/interrupt.hpp"
#include "base/output.hpp"
#include "language/value/builtins.hpp"
#include "language/value/convert.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"
#include "write/draw/draw.hpp"
#include "write/emit/emit.hpp"
#include "write/render/formats.hpp"
#include "write/render/render.hpp"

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

/// A declaration up to its body, on one line.
std::string heading_of(const NetDeclaration& net, const Sources& sources) {
  if (net.syntax == nullptr)
    return fmt::format("net {} : {}", net.name.text.text(), net.plain ? describe(net.plain->sequent()) : "?");
  static constexpr std::array kinds = {"box", "net", "proof"};
  const auto last = net.syntax->where.empty() ? net.syntax->sequent.span : net.syntax->where.back().sort.span;
  return fmt::format("{} {}", kinds.at(net.syntax->body.index()), sources.text(net.name.span.through(last)));
}

std::string heading_of(const Definition& definition, const Sources& sources) {
  const auto name = sources.text(definition.span);
  if (definition.function == nullptr) return fmt::format("const {} = {}", name, value_of(definition).text());
  std::vector<std::string_view> parameters;
  for (const auto& parameter : definition.function->parameters) parameters.push_back(parameter.text.text());
  return fmt::format("fn {}({})", name, fmt::join(parameters, ", "));
}

}  // namespace

std::span<const Shell::Action> Shell::actions() {
  // clang-format off
  static constexpr Action all[] = {
    {"load", "FILE", "add a program's declarations, or another tool's model", [](Shell& shell, Text path) { shell.load(path_of(path)); }},
    {"reload", "", "read the loaded files again", [](Shell& shell, Text) { if (shell.workspace_.reload()) shell.tell_current_net(); }},
    {"save", "FILE", "write the declarations and queries so far as a program", [](Shell& shell, Text text) {
       const auto path = path_of(text);
       if (is_foreign(path)) throw Error(Code::output, "`:save` writes a .qpn program, and would replace this model with one");
       write_file(path, shell.workspace_.program_text(std::filesystem::path(path).parent_path()));
       shell.print(printable("saved " + path) + "\n");
     }},
    {"forget", "NAME", "remove a declaration, and all that use it", [](Shell& shell, Text name) {
       const auto gone = shell.workspace_.forget(name);
       if (gone.empty()) throw Error(Code::unbound, fmt::format("nothing called `{}` has been declared here", name));
       shell.print(printable(fmt::format("forgot {}", fmt::join(gone, ", "))) + "\n");
     }},
    {"use", "NET", "make a net the current one", [](Shell& shell, Text net) {
       shell.net(net);
       if (!net.empty()) shell.chosen_ = net;
       shell.tell_current_net();
     }},
    {"list", "", "list the declarations", [](Shell& shell, Text) { shell.list(); }},
    {"type", "[NET]", "show a net's sequent", [](Shell& shell, Text text) {
       const auto callee = Program::find_net(Symbol(text), shell.workspace_.session().file().scope());
       if (callee && callee->parameter_count() > 0)
         return shell.print(printable(heading_of(*callee->declaration, shell.workspace_.session().sources)) + "\n");
       const auto net = shell.net(text);
       shell.print(printable(net->title() + " : " + describe(net->sequent(), 4000)) + "\n");
     }},
    {"doc", "NAME", "show what a net, constant or function is for", [](Shell& shell, Text name) { shell.document(name); }},
    {"net", "[NET]", "show the proof-net, and start `:step` again", [](Shell& shell, Text net) { shell.show_stage(Stage::net, net); }},
    {"normal", "[NET]", "show the normal form", [](Shell& shell, Text net) { shell.show_stage(Stage::normal, net); }},
    {"core", "[NET]", "show the polarized core", [](Shell& shell, Text net) { shell.show_stage(Stage::core, net); }},
    {"qbn", "[NET]", "show the quantum Bayesian network", [](Shell& shell, Text net) { shell.show_stage(Stage::qbn, net); }},
    {"step", "[N]", "reduce the current net's next cut, or the next N", [](Shell& shell, Text count) { shell.step(count); }},
    {"draw", "FILE", "draw the stage or step last shown, as .svg, .dot or .tex; .html has every step", [](Shell& shell, Text path) { shell.draw(path); }},
    {"factor", "[FACTOR]", "show a Q-factor; by default the current net's", [](Shell& shell, Text text) { shell.print(shell.factors_.show(shell.context(), text)); }},
    {"kraus", "[NET]", "show a net as a family of instruments", [](Shell& shell, Text net) { shell.print(shell.factors_.kraus(shell.context(), net)); }},
    {"let", "NAME = FACTOR", "name a Q-factor; `:let NAME : X, q = TABLE` types one in", [](Shell& shell, Text text) { shell.print(shell.factors_.let(shell.context(), text)); }},
    {"product", "F, G, ...", "multiply Q-factors", [](Shell& shell, Text text) { shell.print(shell.factors_.show(shell.context(), "product " + text)); }},
    {"sum", "F over NAMES", "sum or trace names out of a Q-factor", [](Shell& shell, Text text) { shell.print(shell.factors_.show(shell.context(), "sum " + text)); }},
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

void Shell::load(const std::string& path, const std::string& noise) {
  if (!workspace_.load(path, noise)) return;
  chosen_.clear();
  tell_current_net();
}

void Shell::tell_current_net() {
  if (!has_current_net()) return;
  const auto current = net();
  print(printable(fmt::format("the current net is {} : {}", current->title(), describe(current->sequent()))) +
        "\n");
}

void Shell::list() {
  auto& session = workspace_.session();
  const auto& file = session.file();
  for (const auto& entry : workspace_.entries()) {
    const Symbol name(entry.names.empty() ? "" : entry.names[0]);
    if (entry.kind == Entry::Kind::net)
      print(printable(heading_of(**file.nets.find(name, SIZE_MAX), session.sources)) + "\n");
    else if (entry.kind == Entry::Kind::value)
      print(printable(heading_of(**file.values.find(name, SIZE_MAX), session.sources)) + "\n");
    else if (entry.kind != Entry::Kind::command)
      print(printable(entry.text.substr(entry.begin, entry.length - 1)) + "\n");
  }
  for (const auto& name : factors_.names()) print(printable("factor " + name) + "\n");
}

void Shell::document(const std::string& name) {
  auto& session = workspace_.session();
  const auto& file = session.file();
  const Symbol word(name.empty() ? name : syntax::identifier_text(name));
  std::string text;
  const auto add = [&](const std::string& heading, std::string_view doc) {
    text += terminal_.paint(Terminal::Ink::bold, printable(heading)) + "\n" +
            (doc.empty() ? "" : "  " + printable(doc) + "\n");
  };
  if (const auto* declared = file.nets.find(word, SIZE_MAX))
    add(heading_of(**declared, session.sources), (*declared)->doc);
  if (const auto* definition = file.values.find(word, SIZE_MAX))
    add(heading_of(**definition, session.sources), (*definition)->doc);
  else if (const auto* builtin = find_builtin(word))
    add(std::string(builtin->signature), builtin->help);
  if (!text.empty()) return print(text);
  std::vector<std::string> words;
  file.nets.list(SIZE_MAX, words);
  file.values.list(SIZE_MAX, words);
  throw with_suggestion({Code::unbound, fmt::format("there is no net, constant or function `{}`", name)},
                        name, words, {});
}

void Shell::show_stage(Stage stage, const std::string& net_text) {
  shown_net_ = net(net_text);
  shown_under_ = has_current_net() ? net() : nullptr;
  shown_stage_ = stage;
  reduction_.reset();
  print(program_text(*shown_net_->component, stage));
}

void Shell::step(const std::string& count_text) {
  auto& session = workspace_.session();
  auto count =
      count_text.empty()
          ? 1
          : Evaluator().evaluate(syntax::parse_expression(session.sources.add("<input>", count_text)),
                                 session.file().scope(), [](const Value& value) { return as_count(value); });
  if (const auto current = net(); !reduction_ || shown_net_ != current) {
    reduction_.emplace(net_at(*current->component, Stage::net));
    shown_net_ = shown_under_ = current;
    steps_taken_ = 0;
  }
  for (; count > 0; --count) {
    check_interrupt();
    const auto redex = reduction_->next();
    if (!redex) break;
    print(printable(fmt::format("{}. {}", ++steps_taken_, describe(reduction_->net(), *redex))) + "\n");
    reduction_->step();
  }
  print(terminal_.paint(Terminal::Ink::faint,
                        (reduction_->next() ? "now " : "the normal form has ") + census(reduction_->net())) +
        "\n");
}

void Shell::draw(const std::string& arguments) {
  const auto path = path_of(arguments);
  const auto format = format_of_path(path);
  if (format != "svg" && format != "dot" && format != "tikz" && format != "html")
    throw Error(Code::output, "a picture is a .svg, .dot, .tex or .html file");
  const auto picture = format == "svg"   ? PictureFormat::svg
                       : format == "dot" ? PictureFormat::dot
                                         : PictureFormat::tikz;
  const auto subject = shown_net_ && (!has_current_net() || shown_under_ == net()) ? shown_net_ : net();
  if (format == "html")
    write_file(path, steps_page(*subject->component));
  else
    write_file(path, reduction_ && subject == shown_net_
                         ? qpn::draw(reduction_->net(), picture)
                         : qpn::draw(*subject->component, shown_stage_, picture));
  print(printable("drew " + path) + "\n");
}

}  // namespace qpn::repl
