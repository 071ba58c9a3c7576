#include "api/session.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "base/context.hpp"
#include "base/stack.hpp"
#include "language/value/work.hpp"
#include "read/import/import.hpp"
#include "syntax/parse.hpp"
#include "write/render/formats.hpp"
#include "write/render/progress.hpp"
#include "write/render/render.hpp"

namespace qpn {

Session::Session(SessionOptions options)
    : Reporter(std::move(options.listener)),
      program(sources, diagnostics, noting_inputs(std::move(options.program))),
      engine(std::move(options.engine)),
      runner(program, engine, options.seed),
      default_threads_(engine.settings().threads),
      default_memory_(engine.settings().memory) {}

Session::~Session() {
  // Trees are freed by recursion.
  on_deep_stack([this] { parsed_.clear(); });
}

ProgramOptions Session::noting_inputs(ProgramOptions options) {
  options.loader = [this, load = std::move(options.loader)](const std::string& path) {
    if (std::ranges::count(inputs, path) == 0) inputs.push_back(path);
    return load(path);
  };
  return options;
}

void Session::begin_call() {
  const auto& context = current_context();
  auto& settings = engine.settings();
  settings.threads = context.threads != 0 ? context.threads : default_threads_;
  settings.memory = context.memory != 0 ? context.memory : default_memory_;
  settings.explain = nullptr;
  if (context.explain)
    settings.explain = [&context](const std::string& line) { call_back(context.explain, "  " + line); };

  // A tree takes about a hundred times the bytes of its text, so this keeps a few megabytes at most.
  constexpr std::size_t most_bytes = 32'000;
  if (parsed_bytes_ <= most_bytes) return;
  for (const auto& entry : parsed_) {
    sources.replace(entry.second.file, "", "");
    spare_files_.push_back(entry.second.file);
  }
  parsed_.clear();
  parsed_bytes_ = 0;
}

void Session::stage(std::string_view title, const std::function<void()>& step) {
  constexpr std::size_t longest_title = 100;
  const auto& explain = current_context().explain;
  if (!explain) return step();
  call_back(explain, printable(title.substr(0, title.find(' ', longest_title))));
  const auto start = std::chrono::steady_clock::now();
  step();
  call_back(explain, "  " + time_since(start));
}

void Session::open(const std::string& path) {
  file_ = &program.open(path);
  // A program may have any extension. What has an unknown one, and nothing that parses, is some other format.
  const auto extension = extension_of(path.ends_with(".gz") ? path.substr(0, path.size() - 3) : path);
  const auto is_broken = [](const syntax::Declaration& each) {
    return std::holds_alternative<syntax::Broken>(each.node);
  };
  if (diagnostics.empty() || extension.empty() || extension == "qpn" || is_foreign(path) ||
      file_->source == nullptr || !std::ranges::all_of(file_->source->declarations, is_broken))
    return;
  auto known = other_extensions();
  std::erase_if(known, [](const std::string& each) { return !is_foreign("file." + each); });
  const auto first = std::exchange(diagnostics, {}).all().front();
  throw Error(Code::import, fmt::format("`.{}` is the extension of no format that qpnc reads", extension))
      .related(first.span, "nor is the file a .qpn program: " + first.message)
      .hint(fmt::format("the known extensions are .qpn, .{}, each also with .gz", fmt::join(known, ", .")));
}

File& Session::file() {
  if (file_ == nullptr) file_ = &program.new_file("");
  return *file_;
}

Session::Parsed& Session::parsed(const std::string& text, const std::string& origin) {
  auto& entry = parsed_[text];
  if (entry.file != FileId::none) return entry;
  parsed_bytes_ += text.size() + origin.size();
  if (spare_files_.empty()) {
    entry.file = sources.add(origin, text).id();
  } else {
    entry.file = spare_files_.back();
    spare_files_.pop_back();
    sources.replace(entry.file, origin, text);
  }
  return entry;
}

const syntax::Expr& Session::expression(const std::string& text, const std::string& origin) {
  auto& entry = parsed(text, origin);
  if (!entry.expression) entry.expression = syntax::parse_expression(sources.file(entry.file));
  return *entry.expression;
}

InstancePtr Session::net(const std::string& text, const std::string& origin) {
  Work::reset();
  if (!text.empty()) {
    auto& entry = parsed(text, origin);
    if (!entry.net) entry.net = syntax::parse_net_ref(sources.file(entry.file));
    return program.instantiate(*entry.net, file().scope());
  }
  if (file().last_net == nullptr)
    throw Error(Code::unbound, fmt::format("`{}` has no net without parameters", file().path))
        .hint("choose one with its arguments, as in `--net 'chain(8)'`");
  return program.instantiate({file().last_net}, {}, {});
}

Result Session::ask(const InstancePtr& subject, const std::string& text) {
  return runner.ask(subject, expression(text), file().scope());
}

void Session::observe(const InstancePtr& subject, const std::string& evidence_path) {
  std::vector<Question::Observation> evidence;
  for (const auto& [name, value] :
       import_evidence(sources.add(evidence_path, program.options.loader(evidence_path)), subject->sequent()))
    evidence.push_back({name, value});
  runner.set_evidence(subject, std::move(evidence));
}

}  // namespace qpn
