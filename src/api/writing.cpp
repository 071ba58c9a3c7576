// Answers as the bytes of a file.

#include <fmt/format.h>

#include <algorithm>

#include "api/access.hpp"
#include "qpn/answer.hpp"
#include "write/draw/chart.hpp"
#include "write/render/render.hpp"
#include "write/render/samples.hpp"
#include "write/tex/tex.hpp"

namespace qpn {
namespace {

/// Calls a writer with the results side by side, as it needs them.
template <class Write>
void with_results(std::span<const Answer> answers, const Context& context, const Write& write) {
  const auto step = [&] {
    if (answers.size() == 1) return write(std::span(&Access::result(answers[0]), 1));
    std::vector<Result> results;
    results.reserve(answers.size());
    for (const auto& answer : answers) results.push_back(Access::result(answer));
    write(results);
  };
  checked(step, context);
}

}  // namespace

void write_formatted(std::span<const Answer> answers, const std::string& format, const ByteSink& put,
                     const Context& context) {
  if (format == "text") {
    for (const auto& answer : answers) put(answer.text());
    return;
  }
  with_results(answers, context, [&](std::span<const Result> results) {
    if (format == "json") return write_report({}, results, "", put);
    if (format == "csv") return write_csv(results, put);
    if (format == "npy") return write_npy(results, put);
    if (std::ranges::any_of(results, [](const Result& result) { return result.records.has_value(); }))
      throw Error(Code::output, "answers for each record are written as `text`, `json`, `csv` or `npy`");
    if (format == "b8") return write_b8(results, put);
    if (format == "latex") return put(results_latex(results));
    if (format == "svg" || format == "tikz") return put(chart(results, picture_named(format)));
    throw Error(Code::output, fmt::format("answers are not written as `{}`", format));
  });
}

std::string formatted(std::span<const Answer> answers, const std::string& format) {
  return gathered([&](const ByteSink& put) { write_formatted(answers, format, put); });
}

void write_json_report(std::span<const Answer> answers, std::span<const Problem> problems,
                       const std::string& emitted, const ByteSink& put) {
  const auto members = emitted.size() < 2 ? "" : ",\n " + emitted.substr(1, emitted.size() - 2);
  with_results(answers, {},
               [&](std::span<const Result> results) { write_report(problems, results, members, put); });
}

std::string json_report(std::span<const Answer> answers, std::span<const Problem> problems,
                        const std::string& emitted) {
  return gathered([&](const ByteSink& put) { write_json_report(answers, problems, emitted, put); });
}

}  // namespace qpn
