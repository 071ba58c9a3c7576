#include "apps/cli/batch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/output.hpp"
#include "base/sources.hpp"
#include "write/draw/draw.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

/// Leaves a run whose output has nowhere to go, past the handlers that let one failed query be.
struct OutputFailed : std::exception {
  explicit OutputFailed(const Error& error) : why(problem_of(error.diagnostic, {})) {}
  Problem why;
};

/// To standard output if there is no path.
void put_pieces(const std::function<void(const ByteSink&)>& produce, const std::string& path) {
  try {
    path.empty() ? produce(write_standard_output) : write_file_in_pieces(path, produce);
  } catch (const Error& error) {
    throw OutputFailed(error);
  }
}

void put(std::string_view text, const std::string& path = "") {
  put_pieces([&](const ByteSink& sink) { sink(text); }, path);
}

}  // namespace

ModelOptions model_options(const Options& options) {
  return {.constants = options.constants(),
          .noise = options.noise,
          .seed = options.seed,
          .threads = options.threads,
          .memory = options.memory};
}

Batch::Batch(const Options& options, bool plain)
    : options_(options),
      streams_(options.format == "text" && options.output.empty()),
      terminal_(streams_ && !plain ? Terminal::of(STDOUT_FILENO) : Terminal()) {
  context.streams_samples = options.format == "npy" || options.format == "b8";
  if (options.explain) context.explain = [this](const std::string& line) { explain(line); };
  if (isatty(STDERR_FILENO) != 0) {
    context.progress = [this](double share) { progress_.update(share); };
    context.status = [this](const std::string& line) { progress_.update(line); };
  }
}

int Batch::run() {
  try {
    compute();
    progress_.clear();
    write();
  } catch (const OutputFailed& failure) {
    errors.push_back(failure.why);
  } catch (const ModelError& error) {
    errors.insert(errors.end(), error.problems().begin(), error.problems().end());
  } catch (const std::exception& error) {
    errors.push_back({.code = "internal", .message = error.what()});
  }
  show_problems();
  return errors.empty() && !context.cancelled ? 0 : 1;
}

void Batch::compute() {
  auto settings = model_options(options_);
  settings.on_problem = [this](const Problem& problem) { note(problem); };
  try {
    const auto& model = model_.emplace(Model::inspect(options_.files[0], settings, context));
    if (on_model) on_model(model);
    protect_inputs();
    if (!options_.emit.empty())
      emit(model);
    else if (errors.empty())
      attempt([&] { answer(model); });
  } catch (const Interrupted&) {
    // What was found before, such as the best point of a search, is still written.
    progress_.clear();
    std::fputs("interrupted\n", stderr);
  }
}

void Batch::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const ModelError&) {
    return;
  }
}

void Batch::note(Problem problem) {
  const auto name_option = [](std::optional<Place>& place) {
    if (place && place->file == "<query>") place->file = "-q";
    if (place && place->file == "<net>") place->file = "--net";
  };
  name_option(problem.place);
  for (auto& related : problem.related) name_option(related.place);
  (problem.is_error() ? errors : remarks_).push_back(std::move(problem));
}

void Batch::protect_inputs() const {
  const auto& output = options_.learned.empty() ? options_.output : options_.learned;
  if (!model_ || !is_replaced_by_writing(output)) return;
  auto inputs = model_->inputs();
  inputs.push_back(options_.evidence);
  inputs.push_back(options_.data);
  inputs.push_back(options_.fit);
  for (const auto& input : inputs)
    if (is_same_file(input == "-" ? "/dev/stdin" : input, output))
      throw OutputFailed(
          Error(Code::output, fmt::format("`{}` is an input of this run, so it is not replaced", output))
              .hint("write to another file"));
}

Net Batch::fitted(const Net& net) {
  const auto found = net.fit({options_.fit}, {.prior = options_.prior}, context);
  // Tables that are half learned replace no file. Whole ones are saved before a closed pipe can end the run.
  if (!options_.learned.empty() && !context.cancelled)
    attempt([&] { found.net.save(options_.learned, context); });
  // A table or a picture of the queries' answers has no place for the fit's.
  if (options_.queries.empty() || options_.format == "text" || options_.format == "json") take(found.answer);
  if (context.cancelled) throw Interrupted();
  return found.net;
}

void Batch::answer(const Model& model) {
  const bool fits = !options_.fit.empty();
  const bool asks_nothing = !fits && options_.queries.empty() && !model.has_commands();
  const bool shows_net = asks_nothing && (model.has_net() || !options_.net.empty());
  if (streams_ && !options_.check && asks_nothing && !shows_net)
    std::fputs("There is nothing to show: the file has no query, and no net without parameters.\n", stderr);
  if (shows_net || fits || !options_.queries.empty() || !options_.net.empty() || !options_.evidence.empty()) {
    auto net = model.net(options_.net, context);
    if (fits && !options_.check) net = fitted(net);
    if (!options_.evidence.empty()) net.observe(options_.evidence);
    if (shows_net) options_.check ? net.check("", context) : take(net.overview(context));
    if (!options_.data.empty() && !options_.check)
      return net.score(
          {options_.data}, options_.queries, [&](Answer answer) { take(std::move(answer)); }, context);
    for (const auto& query : options_.queries)
      attempt([&] { options_.check ? net.check(query, context) : take(net.query(query, context)); });
  }
  if (fits || !options_.queries.empty() || asks_nothing) return;
  if (options_.check) return model.check(context);
  model.run([&](Answer answer) { take(std::move(answer)); }, context);
  // Without this, a file of asserts would seem to have done nothing.
  if (terminal_.has_bars && last_lines_ == 0) put("All asserts hold.\n");
}

void Batch::emit(const Model& model) {
  if (errors.empty())
    attempt(
        [&] { emitted_ = model.net(options_.net, context).emit(options_.emit, options_.format, context); });
  if (!errors.empty() && picture_format(options_.format) && options_.emit != "sequent")
    attempt([&] { emitted_ = model.draw_cycle(options_.format, options_.net, context).value_or(""); });
}

void Batch::take(Answer answer) {
  progress_.clear();
  if (options_.format != "text") return answers_.push_back(std::move(answer));
  auto text = answer.text({terminal_.has_colour, terminal_.has_bars});
  const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  if (last_lines_ > 0 && std::max(lines, last_lines_) > 1) text.insert(0, "\n");
  last_lines_ = lines;
  show_problems();
  streams_ ? put(text) : void(emitted_ += text);
}

void Batch::write() {
  const auto& format = options_.format;
  const auto& path = options_.output;
  protect_inputs();
  if (!errors.empty() || context.cancelled) {
    // An array that lacks points would pass for a whole one. A drawn cycle is whole.
    const bool has_something = (!answers_.empty() && !context.streams_samples) || !emitted_.empty();
    if (!has_something && (format != "json" || !path.empty())) return;
    if (options_.emit.empty() && is_replaced_by_writing(path)) {
      remarks_.push_back(
          {.severity = "note",
           .code = "output",
           .message = fmt::format("`{}` is left as it was, since not every query was answered", path)});
      if (context.cancelled) put(emitted_ + formatted(answers_, "text"));
      return;
    }
  }
  if (context.streams_samples) {
    try {
      return put_pieces([&](const ByteSink& sink) { write_formatted(answers_, format, sink, context); },
                        path);
    } catch (const Interrupted&) {
      return void(std::fputs("interrupted\n", stderr));
    }
  }
  if (format != "json" && (format == "text" || !options_.emit.empty())) return put(emitted_, path);
  if (format != "json")
    return put_pieces([&](const ByteSink& sink) { write_formatted(answers_, format, sink); }, path);
  auto problems = errors;
  problems.insert(problems.end(), remarks_.begin(), remarks_.end());
  put_pieces([&](const ByteSink& sink) { write_json_report(answers_, problems, emitted_, sink); }, path);
  if (!path.empty()) return;
  errors_shown_ = errors.size();
  // What was skipped in a file of records is easy to miss in a long report.
  if (options_.data.empty()) remarks_shown_ = remarks_.size();
}

void Batch::explain(const std::string& line) {
  progress_.clear();
  if (streams_ && options_.emit.empty())
    put(terminal_.paint(Terminal::Ink::faint, line) + "\n");
  else
    std::fputs((line + "\n").c_str(), stderr);
}

void Batch::show_problems() {
  constexpr std::size_t most_shown = 100;
  const auto show = [](const Problem& problem, const char* gap) {
    std::fputs((gap + problem_text(problem, Terminal::of(STDERR_FILENO))).c_str(), stderr);
  };
  for (; errors_shown_ < errors.size(); ++errors_shown_) {
    if (errors_shown_ == most_shown)
      std::fputs("\nThere are further errors; `--format json` lists more.\n", stderr);
    if (errors_shown_ < most_shown) show(errors[errors_shown_], errors_shown_ > 0 ? "\n" : "");
  }
  for (; remarks_shown_ < remarks_.size(); ++remarks_shown_) show(remarks_[remarks_shown_], "");
}

}  // namespace qpn
