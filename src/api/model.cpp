#include "qpn/model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "api/access.hpp"
#include "base/context.hpp"
#include "base/scoped_value.hpp"
#include "base/stack.hpp"
#include "base/text.hpp"
#include "language/value/builtins.hpp"
#include "read/import/import.hpp"
#include "syntax/tokens.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

Model opened(const std::string& path, SessionOptions options, const Context& context, bool keeps_errors) {
  auto session = std::make_shared<Session>(std::move(options));
  try {
    session->work(context, [&] {
      Session::stage("reading and checking",
                     [&] { attempt(session->diagnostics, {}, [&] { session->open(path); }); });
      for (const auto* found : {&session->diagnostics.all(), &session->diagnostics.remarks()})
        for (const auto& diagnostic : *found)
          session->problems.push_back(problem_of(diagnostic, session->sources));
    });
  } catch (const ModelError& error) {
    if (!keeps_errors) throw;
    if (session->problems.empty()) session->problems = error.problems();
  }
  return Access::model(std::move(session));
}

/// A circuit that was loaded without values for its inputs is a net with parameters.
void refuse_open_inputs(const File& file) {
  if (file.last_net != nullptr || !is_circuit(file.path)) return;
  const auto circuit = Program::net({model_name(file.path), {}}, file.scope());
  const auto& input = circuit.declaration->syntax->parameters.at(0).name;
  throw Error(Code::import, input.span, fmt::format("the input `{}` has no value", input.text.text()))
      .hint(fmt::format("give it one with `-D {}=0.5`, or all inputs a list with `-D 'inputs=[...]'`",
                        input.text.text()))
      .hint(fmt::format("or name the net `{}` with its arguments", circuit.declaration->name.text.text()));
}

std::vector<std::string> parameters_of(const NetDeclaration& net) {
  std::vector<std::string> names(net.parameter_count());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = net.syntax->parameters[i].name.text.text();
  return names;
}

void run_commands(Session& session, const Runner::Sink& sink) {
  for (const auto& command : session.file().commands) {
    Session::stage(session.sources.text(command.declaration->span),
                   [&] { session.runner.run(command, sink); });
    session.tell();
  }
}

}  // namespace

SessionOptions session_options_of(const ModelOptions& options) {
  const Loader loader = [files = std::make_shared<const std::map<std::string, std::string>>(options.files)](
                            const std::string& path) {
    const auto given = files->find(path);
    return given != files->end() ? given->second : read_file(path);
  };
  return {.program = {.loader = loader, .constants = options.constants, .noise = options.noise},
          .engine = {.threads = options.threads, .memory = options.memory},
          .seed = options.seed,
          .listener = options.on_problem};
}

void check_arguments(const Callee& callee, std::span<const Value> arguments) {
  const auto& name = callee.declaration->name;
  if (arguments.size() != callee.parameter_count(arguments.size()))
    throw Error(Code::arity, fmt::format("`{}` has {}, but is given {}", name.text.text(),
                                         counted(callee.parameter_count(), "parameter"), arguments.size()))
        .related(name.span, "it is declared here");
  for (std::size_t i = 0; i < arguments.size(); ++i)
    if (callee.takes_net(i) != (arguments[i].object<Instance>() != nullptr))
      throw Error(Code::value, fmt::format("argument {} of `{}` must {}be a net", i + 1, name.text.text(),
                                           callee.takes_net(i) ? "" : "not "))
          .related(name.span, "it is declared here");
}

Model Model::load(const std::string& path, const ModelOptions& options, const Context& context) {
  return opened(path, session_options_of(options), context, false);
}

Model Model::inspect(const std::string& path, const ModelOptions& options, const Context& context) {
  return opened(path, session_options_of(options), context, true);
}

Model Model::parse(const std::string& text, const ModelOptions& options, const Context& context) {
  static constexpr auto origin = "<text>";
  auto with_text = options;
  with_text.files[origin] = text;
  return load(origin, with_text, context);
}

const std::vector<Problem>& Model::problems() const { return session_->problems; }

std::vector<std::string> Model::inputs() const {
  return session_->call({}, [&] { return session_->inputs; });
}

bool Model::has_net() const {
  return session_->call(
      {}, [&] { return session_->file().last_net != nullptr || is_circuit(session_->file().path); });
}

bool Model::has_commands() const {
  return session_->call({}, [&] { return !session_->file().commands.empty(); });
}

Net Model::net(const std::string& name, const Context& context) const {
  InstancePtr instance;
  session_->work(context, [&] {
    if (name.empty()) refuse_open_inputs(session_->file());
    Session::stage("building the net", [&] { instance = session_->net(name); });
  });
  return Access::net(session_, std::move(instance));
}

Net Model::net(const std::string& name, std::span<const NetArgument> arguments,
               const Context& context) const {
  if (arguments.empty()) return net(name, context);
  return session_->work(context, [&] {
    const auto callee = Program::net({Symbol(name), {}}, session_->file().scope());
    std::vector<Value> values;
    for (const auto& argument : arguments) values.push_back(Access::value(argument));
    check_arguments(callee, values);
    return Access::net(session_, session_->program.instantiate(callee, values, {}));
  });
}

void Model::run(const std::function<void(Answer)>& on_answer, const Context& context) const {
  session_->work(context, [&] {
    run_commands(*session_, [&](Result result) {
      session_->tell();
      if (on_answer) on_callers_stack([&] { on_answer(Answer(std::move(result))); });
    });
  });
}

std::vector<Answer> Model::run(const Context& context) const {
  std::vector<Answer> answers;
  run([&](Answer answer) { answers.push_back(std::move(answer)); }, context);
  return answers;
}

void Model::check(const Context& context) const {
  session_->work(context, [&] { run_commands(*session_, nullptr); });
}

Answer Model::evaluate(const std::string& expression, const Context& context) const {
  return session_->work(context, [&] {
    auto result =
        plain_result(Evaluator().evaluate(session_->expression(expression), session_->file().scope()));
    result.query = expression;
    return Answer(std::move(result));
  });
}

std::optional<std::string> Model::draw_cycle(const std::string& format, const std::string& name,
                                             const Context& context) const {
  return session_->work(context, [&]() -> std::optional<std::string> {
    const auto& cyclic = session_->program.cyclic_nets();
    if (cyclic.empty()) return std::nullopt;
    if (!name.empty()) {
      Diagnostics ignored;
      const ScopedValue quietly(session_->program.diagnostics, &ignored);
      if (attempt(ignored, {}, [&] { session_->net(name); })) return std::nullopt;
    }
    // The net that was asked for has the cycle itself, or else one that it calls has.
    const auto named = std::ranges::find(cyclic, name, &Component::title);
    return draw(named != cyclic.end() ? **named : *cyclic.front(), Stage::net, picture_named(format));
  });
}

std::string heading_of(const NetDeclaration& net, const Sources& sources) {
  if (net.model) return fmt::format("net {}({})", net.name.text.text(), fmt::join(parameters_of(net), ", "));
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

std::vector<Description> Model::describe(const std::string& name) const {
  return session_->work({}, [&] {
    const auto& file = session_->file();
    const Symbol word(name.size() < 2 ? name : syntax::identifier_text(name));
    std::vector<Description> found;
    if (const auto* declared = file.nets.find(word, SIZE_MAX))
      found.push_back({heading_of(**declared, session_->sources), std::string((*declared)->doc),
                       parameters_of(**declared)});
    if (const auto* definition = file.values.find(word, SIZE_MAX))
      found.push_back({heading_of(**definition, session_->sources), std::string((*definition)->doc)});
    else if (const auto* builtin = find_builtin(word))
      found.push_back({std::string(builtin->signature), std::string(builtin->help)});
    for (const auto& form : syntax::form_helps())
      if (form.signature.substr(0, form.signature.find('(')) == word.text())
        found.push_back({std::string(form.signature), std::string(form.help)});
    return found;
  });
}

}  // namespace qpn
