#include "apps/repl/shell.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "base/interrupt.hpp"
#include "base/output.hpp"
#include "base/scoped_value.hpp"
#include "language/value/builtins.hpp"
#include "language/value/work.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"
#include "write/render/render.hpp"

namespace qpn::repl {
namespace {

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
}

/// `load` for ` :load file`.
std::string command_word(std::string_view line) {
  const auto text = trimmed(line);
  return text.starts_with(':') ? text.substr(1, text.find_first_of(" \t\n") - 1) : "";
}

/// The `;` goes before any final comment.
std::string with_semicolon(std::string text) {
  std::size_t end = 0;
  for (const auto& token : syntax::tokenize({FileId::none, "", text}))
    if (token.kind != syntax::Lexeme::Kind::comment) end = token.span.end;
  return text.insert(end, ";");
}

std::vector<std::string> paths_from(const std::string& start) {
  const auto folder = start.substr(0, start.rfind('/') + 1);
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, unreadable))
    paths.push_back(folder + entry.path().filename().string() + (entry.is_directory(unreadable) ? "/" : ""));
  return paths;
}

}  // namespace

Shell::Shell(SessionOptions options, Context& context)
    : context_(context),
      given_(std::exchange(options.program, {})),
      terminal_(Terminal::of(STDOUT_FILENO)),
      workspace_(
          with_reports(std::move(options)), [this](const Diagnostic& diagnostic, const Sources& sources) {
            has_failed = has_failed || diagnostic.severity == Severity::error;
            progress_.clear();
            std::fputs(diagnostic_text(diagnostic, sources, Terminal::of(STDERR_FILENO)).c_str(), stderr);
          }) {}

SessionOptions Shell::with_reports(SessionOptions options) {
  options.engine.explain = [this](const std::string& line) {
    if (explains_) print(terminal_.paint(Terminal::Ink::faint, line) + "\n");
  };
  if (isatty(STDERR_FILENO) != 0) context_.progress = [this](double share) { progress_.update(share); };
  return options;
}

void Shell::start(const std::string& path, const std::string& net_text, const std::string& evidence) {
  guarded([&] {
    load(path, given_.noise);
    for (const auto& [name, value] : given_.constants)
      workspace_.enter(fmt::format("const {} = {};", name, value), nullptr);
    if (!net_text.empty()) net(net_text);
    chosen_ = net_text;
    if (!evidence.empty()) evidence_net_ = net()->title();
    evidence_path_ = evidence;
  });
}

void Shell::execute(const std::string& entry) {
  const auto start = std::chrono::steady_clock::now();
  const bool timed = times_;
  guarded([&] {
    dispatch(trimmed(entry));
    if (timed && times_) print(terminal_.paint(Terminal::Ink::faint, time_since(start)) + "\n");
  });
}

void Shell::guarded(const std::function<void()>& step) {
  progress_.clear();
  Work::reset();
  std::optional<Diagnostic> failure;
  try {
    step();
  } catch (const Error& error) {
    failure = error.diagnostic;
  } catch (const AlreadyReported&) {
    if (workspace_.flush())
      failure = Diagnostic{.message = "this net has an error, which was shown when it was first used"};
  } catch (const Interrupted&) {
    progress_.clear();
    std::fputs("interrupted\n", stderr);
  } catch (const std::bad_alloc&) {
    failure = Diagnostic{.code = Code::limit, .message = "the machine ran out of memory"};
  } catch (const std::exception& error) {
    failure = Diagnostic{.message = error.what()};
  }
  context_.cancelled = false;
  workspace_.flush();
  if (failure) workspace_.report(*failure);
}

bool Shell::is_command(std::string_view line) { return find_action(command_word(line)) != nullptr; }

const Shell::Action* Shell::find_action(std::string_view word) {
  const Action* found = nullptr;
  std::size_t count = 0;
  for (const auto& action : actions()) {
    if (action.name == word) return &action;
    if (action.name.starts_with(word) && ++count == 1) found = &action;
  }
  return count == 1 ? found : nullptr;
}

void Shell::dispatch(const std::string& entry) {
  if (entry.starts_with(':')) {
    const auto word = command_word(entry);
    if (const auto* action = find_action(word))
      return action->run(*this, trimmed(entry.substr(word.size() + 1)));
    std::vector<std::string> names;
    for (const auto& action : actions()) names.push_back(":" + std::string(action.name));
    throw with_suggestion({Code::unbound, fmt::format("there is no command `:{}`", word)}, ":" + word, names,
                          {})
        .hint("`:help` lists them");
  }
  const auto kind = syntax::classify_entry(entry);
  if (kind == syntax::Entry::expression || kind == syntax::Entry::wrong_expression) return evaluate(entry);
  workspace_.enter(kind == syntax::Entry::lacks_semicolon ? with_semicolon(entry) : entry,
                   [&](const Result& result) { print(result_text(result, terminal_)); });
}

void Shell::evaluate(const std::string& text) {
  auto& session = workspace_.session();
  const auto scope = session.file().scope();
  const auto expr = syntax::parse_expression(session.sources.add("<input>", text));
  const std::string written(session.sources.text(expr.span));
  try {
    return print(value_text(Evaluator().evaluate(expr, scope)));
  } catch (const Error& error) {
    const auto code = error.diagnostic.code;
    if (code != Code::query && code != Code::unbound) throw;
    const auto* call = expr.as<syntax::Call>();
    const auto* word = expr.as<syntax::Word>();
    if (code == Code::unbound && (call != nullptr || word != nullptr) &&
        Program::find_net(call != nullptr ? call->callee.text : word->text, scope))
      return print(result_text(session.runner.show(net(written)), terminal_));
    if (code == Code::unbound && !has_current_net()) throw;
  }
  print(result_text(session.runner.ask(net(), expr, scope), terminal_));
  const auto subject =
      chosen_.empty() ? syntax::spell_identifier(session.file().last_net->name.text.text()) : chosen_;
  workspace_.note_query(fmt::format("query {} : {};", subject, written));
}

void Shell::print(std::string_view text) {
  progress_.clear();
  try {
    write_standard_output(text);
  } catch (const Error&) {
    has_quit = true;
    throw;
  }
}

InstancePtr Shell::net(const std::string& text) {
  auto& session = workspace_.session();
  if (text.empty() && !has_current_net())
    throw Error(Code::unbound, "there is no current net")
        .hint("declare one, `:load` a file, or choose one with `:use NET(arguments)`");
  auto instance = session.net(text.empty() ? chosen_ : text, "<input>");
  if (!evidence_path_.empty() && instance->title() == evidence_net_)
    session.observe(instance, evidence_path_);
  return instance;
}

Factors::Surroundings Shell::context() {
  return {workspace_.session(), [this] { return net(); }, terminal_};
}

void Shell::with_switch(bool& setting, std::string_view name, const std::string& entry) {
  if (!entry.empty() && entry != "on" && entry != "off") {
    const ScopedValue on(setting, true);
    return execute(entry);
  }
  setting = entry.empty() ? !setting : entry == "on";
  print(fmt::format("{} is {}\n", name, setting ? "on" : "off"));
}

Completions Shell::complete(std::string_view before_cursor) {
  const std::string line(before_cursor);
  const auto* action = find_action(command_word(line));
  const auto is_letter = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '\'' || byte >= 0x80;
  };
  auto start = line.rend() - std::find_if_not(line.rbegin(), line.rend(), is_letter);
  std::vector<std::string> words;
  if (line.starts_with(':') && line.find(' ') == std::string::npos) {
    for (const auto& each : actions()) words.emplace_back(each.name);
  } else if (const bool in_string = std::ranges::count(line, '"') % 2 == 1;
             in_string || (action != nullptr && action->arguments.starts_with("FILE"))) {
    start = static_cast<std::ptrdiff_t>((in_string ? line.rfind('"') : line.find(' ')) + 1);
    words = paths_from(line.substr(start));
  } else {
    words = syntax::reserved_words();
    for (const auto& name : factors_.names()) words.push_back(name);
    for (const auto& builtin : builtins()) words.emplace_back(builtin.name);
    for (const auto group : {syntax::box_kinds(), syntax::query_forms()})
      words.insert(words.end(), group.begin(), group.end());
    guarded([&] {
      const auto& file = workspace_.session().file();
      file.values.list(SIZE_MAX, words);
      file.nets.list(SIZE_MAX, words);
      file.types.list(SIZE_MAX, words);
      file.vars.list(SIZE_MAX, words);
      if (!has_current_net()) return;
      const auto current = net();
      for (const auto& variable : current->sequent().names) {
        words.emplace_back(variable.name.base().text());
        for (std::uint32_t i = 0;
             !variable.sort.is_range() && !variable.sort.is_quantum() && i < variable.sort.size(); ++i)
          words.push_back(variable.sort.label(i).text());
      }
    });
  }
  const auto typed = line.substr(start);
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(typed); });
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return {typed.size(), std::move(words)};
}

}  // namespace qpn::repl
