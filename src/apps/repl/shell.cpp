#include "apps/repl/shell.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/output.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "language/elaborate/program.hpp"
#include "read/import/import.hpp"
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

std::vector<std::string> paths_from(const std::string& start) {
  const auto folder = start.substr(0, start.rfind('/') + 1);
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, unreadable))
    paths.push_back(folder + entry.path().filename().string() + (entry.is_directory(unreadable) ? "/" : ""));
  return paths;
}

ModelOptions telling(ModelOptions options, std::function<void(const Problem&)> listener) {
  options.on_problem = std::move(listener);
  return options;
}

}  // namespace

Shell::Shell(const ModelOptions& options, Context& context)
    : context_(context),
      given_(options),
      terminal_(Terminal::of(STDOUT_FILENO)),
      workspace_(telling(options, [this](const Problem& problem) { report(problem); })) {
  if (isatty(STDERR_FILENO) != 0) {
    context_.progress = [this](double share) { progress_.update(share); };
    context_.status = [this](const std::string& line) { progress_.update(line); };
  }
}

void Shell::start(const std::string& path, const std::string& net_text, const std::string& evidence) {
  guarded([&] {
    workspace_.load(path, given_.noise, context_);
    for (const auto& [name, value] : given_.constants)
      workspace_.enter(fmt::format("const {} = {};", name, value), context_);
    if (!net_text.empty())
      workspace_.use(net_text, context_);
    else if (is_circuit(path) && !given_.constants.empty())
      use_circuit(std::string(model_name(path).text()));
    if (!evidence.empty()) workspace_.observe(evidence);
    tell_current_net();
  });
}

void Shell::use_circuit(const std::string& name) {
  const auto parameters = workspace_.model(context_).describe(name).at(0).net_parameters;
  if (parameters.empty()) return;
  std::vector<std::string> arguments;
  for (const auto& parameter : parameters) {
    const bool is_listed = !given_.constants.contains(parameter) && given_.constants.contains("inputs");
    arguments.push_back(is_listed ? "inputs" : syntax::spell_identifier(parameter));
    if (is_listed) break;
  }
  workspace_.use(fmt::format("{}({})", syntax::spell_identifier(name), fmt::join(arguments, ", ")), context_);
}

void Shell::execute(const std::string& entry) {
  const auto start = std::chrono::steady_clock::now();
  const bool timed = times_;
  context_.explain = nullptr;
  if (explains_)
    context_.explain = [this](const std::string& line) {
      print(terminal_.paint(Terminal::Ink::faint, line) + "\n");
    };
  guarded([&] {
    dispatch(trimmed(entry));
    if (timed && times_) print(terminal_.paint(Terminal::Ink::faint, time_since(start)) + "\n");
  });
}

void Shell::guarded(const std::function<void()>& step) {
  progress_.clear();
  has_told_error_ = false;
  try {
    step();
  } catch (const ModelError& error) {
    if (!has_told_error_) report(error.problems().front());
  } catch (const Error& error) {
    report(problem_of(error.diagnostic, {}));
  } catch (const Interrupted&) {
    progress_.clear();
    std::fputs("interrupted\n", stderr);
  } catch (const std::bad_alloc&) {
    report({.code = "limit", .message = "the machine ran out of memory"});
  } catch (const std::exception& error) {
    report({.code = "value", .message = error.what()});
  }
  context_.cancelled = false;
}

void Shell::report(const Problem& problem) {
  if (problem.is_error()) has_failed = has_told_error_ = true;
  progress_.clear();
  std::fputs(problem_text(problem, Terminal::of(STDERR_FILENO)).c_str(), stderr);
}

bool Shell::is_command(std::string_view line) { return find_action(command_word(line)) != nullptr; }

const Shell::Action* Shell::find_action(std::string_view word) {
  const Action* found = nullptr;
  std::size_t count = 0;
  for (const auto& action : actions()) {
    if (action.name == word) return &action;
    if (action.name.starts_with(word) && !action.name.ends_with('!') && ++count == 1) found = &action;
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
    throw unknown_word(fmt::format("there is no command `:{}`", word), ":" + word, names)
        .hint("`:help` lists them");
  }
  workspace_.enter(
      entry, [&](const Answer& answer) { print(answer); }, context_);
}

Error Shell::unknown_word(std::string message, const std::string& word, std::span<const std::string> known) {
  Error error(Code::unbound, std::move(message));
  if (const auto nearest = nearest_word(word, known))
    error.diagnostic.hints.push_back(fmt::format("did you mean `{}`?", *nearest));
  return error;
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
    guarded([&] { words = workspace_.words(); });
    for (const auto& name : factors_.names()) words.push_back(name);
  }
  const auto typed = line.substr(start);
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(typed); });
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return {typed.size(), std::move(words)};
}

}  // namespace qpn::repl
