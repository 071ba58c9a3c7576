#include "apps/cli/batch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/context.hpp"
#include "base/output.hpp"
#include "write/draw/chart.hpp"
#include "write/emit/emit.hpp"

namespace qpn {
namespace {

/// Leaves a run whose output has nowhere to go, past the handlers that let one failed query be.
struct OutputFailed : std::exception {
  explicit OutputFailed(Diagnostic cause) : why(std::move(cause)) {}
  Diagnostic why;
};

void print(std::string_view text) {
  try {
    write_standard_output(text);
  } catch (const Error& error) {
    throw OutputFailed(error.diagnostic);
  }
}

Stage stage_named(std::string_view name) {
  return name == "normal" ? Stage::normal
         : name == "core" ? Stage::core
         : name == "qbn"  ? Stage::qbn
                          : Stage::net;
}

}  // namespace

SessionOptions session_options(const Options& options) {
  return {.program = {.constants = options.constants(), .noise = options.noise},
          .engine = {.threads = options.threads, .memory = options.memory},
          .seed = options.seed};
}

Batch::Batch(const Options& options, bool plain)
    : options_(options),
      streams_(options.format == "text" && options.output.empty()),
      terminal_(streams_ && !plain ? Terminal::of(STDOUT_FILENO) : Terminal()),
      session_(session_options(options)) {
  auto& settings = session_.engine.settings();
  settings.plan_only = options.check;
  if (options.explain) settings.explain = [this](const std::string& line) { explain("  " + line); };
  if (isatty(STDERR_FILENO) != 0) context_.progress = [this](double share) { progress_.update(share); };
}

int Batch::run() {
  const ContextScope scope(context_);
  const bool is_json = options_.format == "json";
  try {
    stage("reading and checking", [&] { session_.open(options_.files[0]); });
    if (!options_.emit.empty())
      stage("emitting", [&] { emit(); });
    else if (session_.diagnostics.empty())
      answer();
    // After an error, an existing file is worth more than a partial one. A drawn cycle is whole.
    if (session_.diagnostics.empty() ||
        (is_json ? options_.output.empty() : !options_.emit.empty() && !emitted_.empty()))
      stage("writing",
            [&] { options_.output.empty() ? print(output()) : write_file(options_.output, output()); });
    if (is_json && options_.output.empty()) {
      diagnostics_shown_ = session_.diagnostics.all().size();
      remarks_shown_ = session_.diagnostics.remarks().size();
    }
  } catch (const OutputFailed& failure) {
    session_.diagnostics.report(failure.why);
  }
  show_diagnostics();
  return session_.diagnostics.empty() ? 0 : 1;
}

void Batch::answer() {
  const auto& commands = session_.file().commands;
  const bool shows_net = options_.queries.empty() && commands.empty() &&
                         (session_.file().last_net != nullptr || !options_.net.empty());
  if (streams_ && !options_.check && !shows_net && options_.queries.empty() && commands.empty())
    std::fputs("There is nothing to show: the file has no query, and no net without parameters.\n", stderr);
  const bool evaluates = !options_.check || options_.explain;
  InstancePtr net;
  if (shows_net || !options_.queries.empty() || !options_.net.empty() || !options_.evidence.empty()) {
    stage("building the net", [&] {
      net = session_.net(options_.net);
      if (!options_.evidence.empty()) session_.observe(net, options_.evidence);
      if (evaluates && options_.explain) (void)net->qbn();
    });
    if (!session_.diagnostics.empty()) return;
  }
  if (shows_net && evaluates) stage("the net's semantics", [&] { take(session_.runner.show(net)); });
  for (const auto& query : options_.queries)
    stage(query, [&] { evaluates ? take(session_.ask(net, query)) : session_.check_syntax(query); });
  if (!options_.queries.empty()) return;
  const Runner::Sink sink = [&](Result result) { take(std::move(result)); };
  for (const auto& command : commands)
    stage(session_.sources.text(command.declaration->span),
          [&] { session_.runner.run(command, evaluates ? sink : nullptr); });
  // Without this, a file of asserts would seem to have done nothing.
  if (terminal_.has_bars && !options_.check && !commands.empty() && last_lines_ == 0 &&
      session_.diagnostics.empty())
    print("All asserts hold.\n");
}

void Batch::emit() {
  if (const auto format = picture_format(options_.format)) return draw_net(*format);
  if (!session_.diagnostics.empty()) return;
  const auto& component = *session_.net(options_.net)->component;
  const auto stage = stage_named(options_.emit);
  if (options_.emit == "steps")
    emitted_ = options_.format == "html" ? steps_page(component) : steps_text(component);
  else if (options_.format == "json")
    emitted_ = fmt::format(",\n \"{}\": {}", json_key(stage), json_text(component, stage));
  else
    emitted_ = options_.format == "bif" ? bif_text(component) : program_text(component, stage);
}

void Batch::draw_net(PictureFormat format) {
  InstancePtr net;
  const auto& cyclic = session_.program.cyclic_nets();
  if (session_.diagnostics.empty() || (!cyclic.empty() && !options_.net.empty()))
    attempt(session_.diagnostics, {}, [&] { net = session_.net(options_.net); });
  if (net && session_.diagnostics.empty())
    emitted_ = draw(*net->component, stage_named(options_.emit), format);
  if (net || cyclic.empty()) return;
  // The net that was asked for has the cycle itself, or else one that it calls has.
  const auto named = std::ranges::find(cyclic, options_.net, &Component::title);
  emitted_ = draw(named != cyclic.end() ? **named : *cyclic.front(), Stage::net, format);
}

void Batch::take(Result result) {
  progress_.clear();
  if (options_.check) return;
  if (options_.format != "text") return results_.push_back(std::move(result));
  auto text = result_text(result, terminal_);
  const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  if (last_lines_ > 0 && std::max(lines, last_lines_) > 1) text.insert(0, "\n");
  last_lines_ = lines;
  show_diagnostics();
  streams_ ? print(text) : void(emitted_ += text);
}

void Batch::stage(std::string_view name, const std::function<void()>& step) {
  constexpr std::size_t longest_name = 100;
  const auto start = std::chrono::steady_clock::now();
  if (options_.explain) explain(printable(name.substr(0, name.find(' ', longest_name))));
  attempt(session_.diagnostics, {}, [&] {
    try {
      step();
    } catch (const std::bad_alloc&) {
      throw Error(Code::limit, "the machine ran out of memory")
          .hint("`--memory` makes contractions use less");
    }
  });
  progress_.clear();
  if (options_.explain) explain("  " + time_since(start));
}

void Batch::explain(const std::string& line) {
  progress_.clear();
  if (streams_ && options_.emit.empty())
    print(terminal_.paint(Terminal::Ink::faint, line) + "\n");
  else
    std::fputs((line + "\n").c_str(), stderr);
}

void Batch::show_diagnostics() {
  constexpr std::size_t most_shown = 100;
  for (const auto& remarks = session_.diagnostics.remarks(); remarks_shown_ < remarks.size();
       ++remarks_shown_)
    std::fputs(
        diagnostic_text(remarks[remarks_shown_], session_.sources, Terminal::of(STDERR_FILENO)).c_str(),
        stderr);
  const auto& all = session_.diagnostics.all();
  for (; diagnostics_shown_ < all.size(); ++diagnostics_shown_) {
    if (diagnostics_shown_ == most_shown)
      std::fputs("\nThere are further errors; `--format json` lists more.\n", stderr);
    if (diagnostics_shown_ >= most_shown) continue;
    const auto text = diagnostic_text(all[diagnostics_shown_], session_.sources, Terminal::of(STDERR_FILENO));
    std::fputs((diagnostics_shown_ > 0 ? "\n" + text : text).c_str(), stderr);
  }
}

std::string Batch::output() {
  if (options_.format == "json") {
    auto all = session_.diagnostics.all();
    all.insert(all.end(), session_.diagnostics.remarks().begin(), session_.diagnostics.remarks().end());
    return report_json(all, session_.sources, results_, emitted_);
  }
  if (options_.format == "csv") return results_csv(results_);
  if (options_.format == "npy") return results_npy(results_);
  if (const auto format = picture_format(options_.format); format && options_.emit.empty())
    return chart(results_, *format);
  return std::move(emitted_);
}

}  // namespace qpn
