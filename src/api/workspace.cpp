#include "api/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/scoped_value.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"

namespace qpn::repl {

Workspace::Workspace(SessionOptions options, Report report)
    : options_(std::move(options)), report_(std::move(report)) {
  options_.program.loader = [this](const std::string& path) {
    const auto known = files_.find(path);
    return known != files_.end() ? known->second : files_.emplace(path, read_file(path)).first->second;
  };
}

Session& Workspace::session() {
  if (!session_) session_ = build(transcript_);
  return *session_;
}

bool Workspace::flush() { return !session_ || flush(session_->sources, session_->diagnostics); }

bool Workspace::flush(const Sources& sources, Diagnostics& diagnostics) {
  const auto found = std::exchange(diagnostics, {});
  for (const auto& remark : found.remarks()) report_(remark, sources);
  for (const auto& diagnostic : found.all()) report_(diagnostic, sources);
  return found.reports() == 0;
}

void Workspace::declare(Session& session, std::span<const Entry> entries) {
  std::map<const Input*, std::vector<std::optional<syntax::Declaration>>> parsed;
  for (const auto& entry : entries) {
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
    session.file().path = entry.input->path;
    session.program.declare(session.file(), std::move(one));
  }
}

std::unique_ptr<Session> Workspace::build(const Transcript& transcript) {
  auto session = std::make_unique<Session>(options_);
  declare(*session, transcript.entries());
  return session;
}

bool Workspace::add(const std::shared_ptr<const Input>& input) {
  auto next = transcript_;
  Sources sources;
  Diagnostics mistakes;
  const bool replaces = next.add(input, sources, mistakes);
  if (!flush(sources, mistakes)) return false;

  // A file that a failed or interrupted change has read may be mended before the next try.
  std::vector<std::string> known;
  for (const auto& file : files_) known.push_back(file.first);
  std::unique_ptr<Session> changed;
  if (replaces) {
    changed = build(next);
  } else {
    session();
    changed = std::move(session_);
    declare(*changed, std::span(next.entries()).subspan(entries().size()));
  }
  if (!flush(changed->sources, changed->diagnostics)) {
    std::erase_if(files_, [&](const auto& file) { return !std::ranges::binary_search(known, file.first); });
    if (replaces)
      report_(
          {.code = Code::duplicate,
           .message = "nothing was replaced",
           .hints = {"to change what its users rely on, enter them with it on one line, or `:forget` them"}},
          sources);
    return false;
  }
  session_ = std::move(changed);
  transcript_ = std::move(next);
  steps_.push_back({input});
  return true;
}

void Workspace::enter(const std::string& text, const Runner::Sink& sink) {
  const auto input = std::make_shared<const Input>(Input{"<input>", text});
  if (!add(input)) return;
  std::size_t command = 0;
  std::vector<std::size_t> own;
  for (const auto& entry : entries()) {
    if (entry.kind != Entry::Kind::command) continue;
    if (entry.input == input) own.push_back(command);
    ++command;
  }
  for (const auto each : own) {
    unproven_.insert(input);
    session_->runner.run(session_->file().commands[each], sink);
  }
  if (flush()) unproven_.erase(input);
}

void Workspace::note_query(const std::string& text) {
  auto& current = session();
  steps_.push_back({std::make_shared<const Input>(Input{"<input>", text})});
  transcript_.add(steps_.back().input, current.sources, current.diagnostics);
  declare(current, std::span(entries()).last(1));
}

bool Workspace::load(const std::string& path, const std::string& noise) {
  if (!is_foreign(path)) return add(std::make_shared<const Input>(Input{path, read_file(path), true}));
  files_.erase(path);
  const auto name = syntax::spell_identifier(model_name(path).text());
  const bool needs_library = !noise.empty() && !Program::find_net(Symbol(noise.substr(0, noise.find('('))),
                                                                  session().file().scope());
  return add(std::make_shared<const Input>(
      Input{"<input>", fmt::format("{}import {} as {}{};", needs_library ? "import std.noise;\n" : "",
                                   string_literal(path), name, noise.empty() ? "" : " with " + noise)}));
}

bool Workspace::reload() {
  auto steps = steps_;
  Transcript next;
  Sources sources;
  Diagnostics mistakes;
  for (auto& step : steps) {
    if (step.input && step.input->is_file)
      step.input = std::make_shared<const Input>(Input{step.input->path, read_file(step.input->path), true});
    step.input ? void(next.add(step.input, sources, mistakes)) : void(next.forget(step.forgotten));
  }
  if (!flush(sources, mistakes)) return false;
  std::map<std::string, std::string> fresh;
  std::unique_ptr<Session> changed;
  {
    const ScopedValue unread(files_, {});
    changed = build(next);
    fresh = std::move(files_);
  }
  if (!flush(changed->sources, changed->diagnostics)) return false;
  files_ = std::move(fresh);
  session_ = std::move(changed);
  transcript_ = std::move(next);
  steps_ = std::move(steps);
  for (const auto& step : steps_)
    if (step.input && !step.input->is_file) unproven_.insert(step.input);
  return true;
}

std::vector<std::string> Workspace::forget(const std::string& name) {
  auto gone = transcript_.forget(name);
  if (gone.empty()) return gone;
  steps_.push_back({nullptr, name});
  session_.reset();
  return gone;
}

std::string Workspace::program_text(const std::string& folder) {
  auto& current = session();
  std::string text;
  std::size_t command = 0;
  for (const auto& entry : entries()) {
    auto own = text_for(entry, folder);
    if (entry.kind == Entry::Kind::command &&
        (++command, entry.is_stale || unproven_.contains(entry.input))) {
      Diagnostics failures;
      const ScopedValue quietly(current.program.diagnostics, &failures);
      current.runner.run(current.file().commands[command - 1], [](const Result&) {});
      for (std::size_t line = 0; failures.reports() > 0 && line < own.size(); line = own.find('\n', line) + 1)
        own.insert(line, "// fails: ");
    }
    text += own;
  }
  return text;
}

}  // namespace qpn::repl
