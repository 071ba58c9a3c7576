#include "api/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "api/access.hpp"
#include "base/context.hpp"
#include "base/scoped_value.hpp"
#include "syntax/parse.hpp"

namespace qpn::repl {
namespace {

using Placed = Transcript::Placed;

/// Checks entries at the end of a session's file.
void declare(Session& session, std::span<const Placed> entries) {
  auto& file = session.file();
  std::map<const Input*, std::vector<std::optional<syntax::Declaration>>> parsed;
  // Nets that have only moved to the end must not become the current one.
  std::pair<std::size_t, const NetDeclaration*> latest(0, file.last_net);
  for (const auto& each : entries) {
    const auto& entry = *each.entry;
    auto& declarations = parsed[entry.input.get()];
    if (declarations.empty() || !declarations[entry.position]) {
      auto module = syntax::parse_module(session.sources.add(entry.input->path, entry.input->text),
                                         session.diagnostics);
      declarations.assign(std::make_move_iterator(module.declarations.begin()),
                          std::make_move_iterator(module.declarations.end()));
    }
    syntax::Module one;
    if (auto declaration = std::exchange(declarations[entry.position], std::nullopt))
      one.declarations.push_back(std::move(*declaration));
    file.path = entry.input->path;
    session.program.declare(file, std::move(one));
    if (file.last_net != latest.second && entry.entered >= latest.first)
      latest = {entry.entered, file.last_net};
    file.last_net = latest.second;
  }
}

void keep_commands(std::vector<Entry> entries, std::vector<Entry>& commands) {
  for (auto& entry : entries)
    if (entry.kind == Entry::Kind::command) commands.push_back(std::move(entry));
}

std::vector<std::string> remove_with_users(const std::string& name, Transcript& transcript,
                                           std::vector<Entry>& commands) {
  auto gone = transcript.forget(name);
  std::erase_if(commands, [&](const Entry& command) { return command.uses_any(gone); });
  return gone;
}

/// The file of the user's own from which the session has imported what an entry would declare; or null.
const File* imported_from(Session& session, const Entry& entry) {
  if (entry.kind != Entry::Kind::value && entry.kind != Entry::Kind::net) return nullptr;
  const Symbol name(entry.names[0]);
  const auto& file = session.file();
  const Globals* home = nullptr;
  if (const auto* value = file.values.find(name, SIZE_MAX);
      value != nullptr && entry.kind == Entry::Kind::value)
    home = (*value)->scope.globals;
  if (const auto* net = file.nets.find(name, SIZE_MAX); net != nullptr && entry.kind == Entry::Kind::net)
    home = (*net)->scope.globals;
  if (home == nullptr || home == &file) return nullptr;
  const Scope at_home{home};
  const auto& other = file_of(at_home);
  return other.is_standard ? nullptr : &other;
}

}  // namespace

Declarations::Declarations(const ModelOptions& options) : options_(session_options_of(options)) {
  options_.program = {};
}

std::shared_ptr<Session> Declarations::new_session(const std::shared_ptr<Files>& files) const {
  auto options = options_;
  options.program.loader = [files](const std::string& path) {
    const auto known = files->find(path);
    return known != files->end() ? known->second : files->emplace(path, read_file(path)).first->second;
  };
  return std::make_shared<Session>(std::move(options));
}

const std::shared_ptr<Session>& Declarations::session() {
  if (session_) return session_;
  auto built = new_session(files_);
  built->work(current_context(), [&] {
    declare(*built, transcript_.with_commands({}));
    // Its warnings were told when it was entered.
    if (built->diagnostics.empty()) built->diagnostics = {};
  });
  return session_ = std::move(built);
}

std::vector<Entry> Declarations::parsed(const InputPtr& input) const {
  Reporter reporter(options_.listener);
  return reporter.call(current_context(),
                       [&] { return entries_of(input, reporter.sources, reporter.diagnostics); });
}

std::set<std::size_t> Declarations::mark_hiding(std::span<Entry> entries) {
  std::set<std::size_t> positions;
  for (auto& entry : entries) {
    const auto* home = entry.input->is_file ? nullptr : imported_from(*session(), entry);
    if (home == nullptr) continue;
    entry.hides_import = true;
    positions.insert(entry.position);
    if (!options_.listener) continue;
    options_.listener(
        {.severity = "warning",
         .code = "duplicate",
         .message = fmt::format(
             "what `{}` declares still uses its own `{}`; only what was entered here gets the new one",
             home->path, entry.names[0]),
         .hints = {"to change it for all, `:load` that file instead of importing it"}});
  }
  return positions;
}

void Declarations::add(Input given, const Runner::Sink& sink) {
  const auto input = std::make_shared<const Input>(std::move(given));
  auto entries = parsed(input);
  auto hiding = mark_hiding(entries);
  const bool replaces = transcript_.is_changed_by(entries);

  // What only adds to the end is checked in the session as it is, so that it costs nothing for what came
  // before.
  std::optional<Transcript> next;
  std::vector<Placed> order;
  std::shared_ptr<Session> changed;
  if (replaces) {
    next.emplace(transcript_).add(entries);
    order = next->with_commands(entries);
    changed = new_session(files_);
  } else {
    for (const auto& entry : entries) order.push_back({&entry});
    changed = session();
    session_.reset();
  }
  const auto known = changed->inputs.size();
  std::vector<std::string> files_before;
  for (const auto& file : *files_) files_before.push_back(file.first);
  try {
    changed->work(current_context(), [&] {
      declare(*changed, order);
      if (replaces && changed->diagnostics.reports() > 0)
        throw Error(Code::duplicate, "nothing was replaced")
            .hint("to change what its users rely on, enter them with it on one line, or `:forget` them");
    });
  } catch (...) {
    // A file that a failed or interrupted change has read may be mended before the next try.
    for (const auto& path : std::span(changed->inputs).subspan(known))
      if (!std::ranges::binary_search(files_before, path)) files_->erase(path);
    throw;
  }
  replaces ? void(transcript_ = std::move(*next)) : transcript_.add(entries);
  session_ = changed;
  steps_.push_back({input, "", std::move(hiding)});
  keep_commands(std::move(entries), commands_);

  const auto commands = std::exchange(changed->file().commands, {});
  if (!sink || commands.empty()) return;
  unproven_.insert(input);
  changed->work(current_context(), [&] {
    for (const auto& command : commands) {
      changed->runner.run(command, sink);
      changed->tell();
    }
  });
  unproven_.erase(input);
}

void Declarations::note_query(std::string text) {
  const auto input = std::make_shared<const Input>(Input{"<input>", std::move(text)});
  auto entries = parsed(input);
  transcript_.add(entries);
  steps_.push_back({input});
  keep_commands(std::move(entries), commands_);
}

void Declarations::reload() {
  auto steps = steps_;
  Transcript next;
  std::vector<Entry> commands;
  for (auto& step : steps) {
    if (!step.input) {
      remove_with_users(step.forgotten, next, commands);
      continue;
    }
    if (step.input->is_file)
      step.input = std::make_shared<const Input>(Input{step.input->path, read_file(step.input->path), true});
    auto entries = parsed(step.input);
    for (const auto position : step.hiding) entries[position].hides_import = true;
    next.add(entries);
    keep_commands(std::move(entries), commands);
  }
  auto fresh = std::make_shared<Files>();
  auto changed = new_session(fresh);
  changed->work(current_context(), [&] { declare(*changed, next.with_commands({})); });
  files_ = std::move(fresh);
  session_ = std::move(changed);
  transcript_ = std::move(next);
  commands_ = std::move(commands);
  steps_ = std::move(steps);
  for (const auto& step : steps_)
    if (step.input && !step.input->is_file) unproven_.insert(step.input);
}

std::vector<std::string> Declarations::forget(const std::string& name) {
  auto gone = remove_with_users(name, transcript_, commands_);
  if (gone.empty()) return gone;
  steps_.push_back({nullptr, name});
  session_.reset();
  return gone;
}

std::string Declarations::program_text(const std::string& folder) {
  const auto order = transcript_.with_commands(commands_);
  const auto whole = new_session(files_);
  return whole->work(current_context(), [&] {
    std::string text;
    Diagnostics failures;
    const ScopedValue quietly(whole->program.diagnostics, &failures);
    declare(*whole, order);
    auto command = whole->file().commands.begin();
    for (const auto& [entry, is_stale] : order) {
      auto own = text_for(*entry, folder);
      failures = {};
      if (entry->kind == Entry::Kind::command) {
        invariant(command != whole->file().commands.end(), "each command of a workspace is declared");
        if (is_stale || unproven_.contains(entry->input)) whole->runner.run(*command, [](const Result&) {});
        ++command;
      }
      for (std::size_t line = 0; failures.reports() > 0 && line < own.size(); line = own.find('\n', line) + 1)
        own.insert(line, "// fails: ");
      text += own;
    }
    return text;
  });
}

}  // namespace qpn::repl
