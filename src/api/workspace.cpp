#include "qpn/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "api/access.hpp"
#include "api/declarations.hpp"
#include "base/context.hpp"
#include "base/identity.hpp"
#include "base/output.hpp"
#include "base/stack.hpp"
#include "language/value/builtins.hpp"
#include "qbn/table_text.hpp"
#include "read/import/import.hpp"
#include "read/records/reader.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"
#include "write/render/formats.hpp"

namespace qpn {
namespace {

constexpr auto typed_origin = "<input>";

/// The `;` goes before any final comment.
std::string with_semicolon(std::string text) {
  std::size_t end = 0;
  for (const auto& token : syntax::tokenize({FileId::none, "", text}))
    if (token.kind != syntax::Lexeme::Kind::comment) end = token.span.end;
  return text.insert(end, ";");
}

}  // namespace

class Workspace::State : public Reporter {
 public:
  explicit State(const ModelOptions& options) : Reporter(options.on_problem), declarations(options) {}

  /// Runs a step on the session of the declarations in force.
  template <class Step>
  auto inside(const Step& step) {
    const auto session = declarations.session();
    return session->work(current_context(), [&] { return step(*session); });
  }

  [[nodiscard]] bool has_current_net(Session& session) const {
    return !chosen.empty() || session.file().last_net != nullptr;
  }

  InstancePtr net(Session& session, const std::string& text) {
    if (text.empty() && !has_current_net(session))
      throw Error(Code::unbound, "there is no current net")
          .hint("declare one, `:load` a file, or choose one with `:use NET(arguments)`");
    auto instance = session.net(text.empty() ? chosen : text, typed_origin);
    if (!evidence_path.empty() && instance->title() == evidence_net && observed.lock() != instance) {
      session.observe(instance, evidence_path);
      observed = instance;
    }
    return instance;
  }

  /// A constant, a net, or else a query on the current net, which is then given as a command in `asked`.
  Result evaluate(Session& session, const std::string& text, std::string& asked) {
    const auto scope = session.file().scope();
    const auto& expr = session.expression(text, typed_origin);
    const std::string written(session.sources.text(expr.span));
    try {
      auto result = plain_result(Evaluator().evaluate(expr, scope));
      result.query = written;
      return result;
    } catch (const Error& error) {
      const auto code = error.diagnostic.code;
      if (code != Code::query && code != Code::unbound) throw;
      const auto* call = expr.as<syntax::Call>();
      const auto* word = expr.as<syntax::Word>();
      if (code == Code::unbound && (call != nullptr || word != nullptr) &&
          Program::find_net(call != nullptr ? call->callee.text : word->text, scope))
        return session.runner.show(net(session, written));
      if (code == Code::unbound && !has_current_net(session)) throw;
    }
    auto result = session.runner.ask(net(session, ""), expr, scope);
    asked = fmt::format(
        "query {} : {};",
        chosen.empty() ? syntax::spell_identifier(session.file().last_net->name.text.text()) : chosen,
        written);
    return result;
  }

  /// What imports records, or another tool's model: with a channel, or with the last noise model of a .qpn
  /// file.
  std::string noisy_import(const std::string& path, const std::string& noise) {
    const auto import = fmt::format("import {} as {}", string_literal(path),
                                    syntax::spell_identifier(model_name(path).text()));
    if (noise.empty()) return import + ";";
    if (extension_of(noise) != "qpn") {
      const bool is_known =
          Program::find_net(Symbol(noise.substr(0, noise.find('('))), declarations.session()->file().scope())
              .has_value();
      return fmt::format("{}{} with {};", is_known ? "" : "import std.noise;\n", import, noise);
    }
    declarations.add({noise, read_file(noise), true}, nullptr);
    const auto* model = declarations.session()->file().last_noise;
    if (model == nullptr) throw Error(Code::import, fmt::format("`{}` declares no noise model", noise));
    std::string parameters;
    for (const auto& parameter : model->parameters)
      parameters += (parameters.empty() ? "(" : ", ") + syntax::spell_identifier(parameter.text.text());
    if (!parameters.empty()) parameters += ")";
    return fmt::format("{0}{1} with {2}{1};", import, parameters,
                       syntax::spell_identifier(model->name.text.text()));
  }

  void check_replaceable(const std::string& path, bool overwrite) {
    const auto format = format_of_path(path);
    if (format != "qpn" && format != "text")
      throw Error(Code::output,
                  fmt::format("this writes a .qpn program, and `{}` names another format", path));
    if (!is_replaced_by_writing(path)) return;
    for (const auto& input : declarations.session()->inputs)
      if (is_same_file(input, path))
        throw Error(Code::output,
                    fmt::format("`{}` is imported here, so it cannot also hold the whole program", path));
    if (overwrite) return;
    const auto own = own_files.find(identity_of(path));
    if (own != own_files.end() && own->second == read_file(path)) return;
    throw Error(Code::output,
                fmt::format(fmt::runtime(own == own_files.end()
                                             ? "`{}` exists, and was neither loaded nor saved here"
                                             : "`{}` has changed since it was loaded or saved here"),
                            path))
        .hint("choose another name, or replace it with `:save!`");
  }

  repl::Declarations declarations;
  /// What `use` chose; if empty, the last net without parameters.
  std::string chosen;
  /// The title of the net that has an evidence file, that file, and the instance that has been given it.
  std::string evidence_net, evidence_path;
  std::weak_ptr<const Instance> observed;
  /// The text of each program that has been loaded or saved, by its identity.
  std::map<std::string, std::string> own_files;
  std::vector<std::string> loaded_paths;
};

Workspace::Workspace(const ModelOptions& options) : state_(std::make_unique<State>(options)) {}
Workspace::Workspace(Workspace&&) noexcept = default;
Workspace& Workspace::operator=(Workspace&&) noexcept = default;
Workspace::~Workspace() = default;

bool Workspace::is_unfinished(const std::string& text) {
  const auto tokens = syntax::tokenize({FileId::none, "", text});
  const auto is_comment = [](const syntax::Lexeme& token) {
    return token.kind == syntax::Lexeme::Kind::comment;
  };
  return (!tokens.empty() && std::ranges::all_of(tokens, is_comment)) ||
         syntax::classify_entry(text) == syntax::Entry::unfinished;
}

void Workspace::enter(const std::string& text, const std::function<void(Answer)>& on_answer,
                      const Context& context) {
  const Runner::Sink sink = [&](Result result) {
    if (on_answer) on_callers_stack([&] { on_answer(Answer(std::move(result))); });
  };
  state_->call(context, [&] {
    const auto kind = syntax::classify_entry(text);
    if (kind != syntax::Entry::expression && kind != syntax::Entry::wrong_expression)
      return state_->declarations.add(
          {typed_origin, kind == syntax::Entry::lacks_semicolon ? with_semicolon(text) : text}, sink);
    std::string asked;
    sink(state_->inside([&](Session& session) { return state_->evaluate(session, text, asked); }));
    if (!asked.empty()) state_->declarations.note_query(std::move(asked));
  });
}

std::vector<Answer> Workspace::enter(const std::string& text, const Context& context) {
  std::vector<Answer> answers;
  enter(
      text, [&](Answer answer) { answers.push_back(std::move(answer)); }, context);
  return answers;
}

void Workspace::load(const std::string& path, const std::string& noise, const Context& context) {
  state_->call(context, [&] {
    auto& declarations = state_->declarations;
    // A program, too, may be in a .txt file.
    const bool are_records = holds_records(path) && extension_of(path) != "txt";
    if (is_foreign(path) || are_records) {
      declarations.forget_file(path);
      declarations.add({typed_origin, state_->noisy_import(path, noise)}, nullptr);
    } else {
      auto text = read_file(path);
      declarations.add({path, text, true}, nullptr);
      state_->own_files[identity_of(path)] = std::move(text);
      state_->loaded_paths.push_back(path);
    }
    if (!are_records) state_->chosen.clear();
  });
}

void Workspace::reload(const Context& context) {
  state_->call(context, [&] {
    state_->declarations.reload();
    for (const auto& path : state_->loaded_paths) state_->own_files[identity_of(path)] = read_file(path);
  });
}

std::vector<std::string> Workspace::forget(const std::string& name) {
  return state_->call({}, [&] {
    auto gone = state_->declarations.forget(name);
    if (gone.empty())
      throw Error(Code::unbound, fmt::format("nothing called `{}` has been declared here", name));
    const auto is_gone = [&](const syntax::Lexeme& token) {
      return token.kind == syntax::Lexeme::Kind::word &&
             std::ranges::count(gone, syntax::identifier_text(token.text)) > 0;
    };
    if (std::ranges::any_of(syntax::tokenize({FileId::none, "", state_->chosen}), is_gone))
      state_->chosen.clear();
    return gone;
  });
}

void Workspace::save(const std::string& path, bool overwrite, const Context& context) {
  state_->call(context, [&] {
    state_->check_replaceable(path, overwrite);
    auto text = state_->declarations.program_text(std::filesystem::path(path).parent_path());
    write_file(path, text);
    state_->own_files[identity_of(path)] = std::move(text);
  });
}

Model Workspace::model(const Context& context) {
  return state_->call(context, [&] { return Access::model(state_->declarations.session()); });
}

Net Workspace::net(const std::string& name, const Context& context) {
  return state_->call(context, [&] {
    auto instance = state_->inside([&](Session& session) { return state_->net(session, name); });
    return Access::net(state_->declarations.session(), std::move(instance));
  });
}

void Workspace::use(const std::string& net, const Context& context) {
  state_->call(context, [&] {
    state_->inside([&](Session& session) { state_->net(session, net); });
    if (!net.empty()) state_->chosen = net;
  });
}

bool Workspace::has_current_net() {
  return state_->call(
      {}, [&] { return state_->inside([&](Session& session) { return state_->has_current_net(session); }); });
}

void Workspace::observe(const std::string& evidence_path) {
  state_->call({}, [&] {
    state_->inside([&](Session& session) {
      const auto current = state_->net(session, "");
      session.observe(current, evidence_path);
      state_->evidence_net = current->title();
      state_->evidence_path = evidence_path;
      state_->observed = current;
    });
  });
}

std::vector<std::string> Workspace::headings() {
  using Kind = repl::Entry::Kind;
  return state_->call({}, [&] {
    return state_->inside([&](Session& session) {
      std::vector<std::string> lines;
      for (const auto& entry : state_->declarations.entries()) {
        const Symbol name(entry.names.empty() ? "" : entry.names[0]);
        if (entry.kind == Kind::net && session.file().nets.find(name, SIZE_MAX) != nullptr)
          lines.push_back(heading_of(**session.file().nets.find(name, SIZE_MAX), session.sources));
        else if (entry.kind == Kind::value && entry.imported.empty())
          lines.push_back(heading_of(**session.file().values.find(name, SIZE_MAX), session.sources));
        else if (entry.kind == Kind::noise)
          lines.push_back("noise " + entry.names[0]);
        else
          lines.push_back(entry.text.substr(entry.begin, entry.length - 1));
      }
      return lines;
    });
  });
}

std::vector<std::string> Workspace::words() {
  auto words = syntax::reserved_words();
  for (const auto& builtin : builtins()) words.emplace_back(builtin.name);
  for (const auto group : {syntax::box_kinds(), syntax::query_forms(), syntax::goal_words()})
    words.insert(words.end(), group.begin(), group.end());
  state_->call({}, [&] {
    state_->inside([&](Session& session) {
      const auto& file = session.file();
      file.values.list(SIZE_MAX, words);
      file.nets.list(SIZE_MAX, words);
      file.types.list(SIZE_MAX, words);
      file.vars.list(SIZE_MAX, words);
      if (!state_->has_current_net(session)) return;
      const auto current = state_->net(session, "");
      for (const auto& variable : current->sequent().names) {
        words.emplace_back(variable.name.base().text());
        for (std::uint32_t i = 0;
             !variable.sort.is_range() && !variable.sort.is_quantum() && i < variable.sort.size(); ++i)
          words.push_back(variable.sort.label(i).text());
      }
    });
  });
  return words;
}

}  // namespace qpn
