#include "apps/cli/options.hpp"

#include <CLI/CLI.hpp>
#include <utility>

#include "write/render/formats.hpp"

namespace qpn {
namespace {

/// Whether the text of a stage is a .qpn program.
bool is_program(const std::string& stage) {
  return stage == "net" || stage == "normal" || stage == "core" || stage == "qbn";
}

/// Fills in the format, and refuses combinations that CLI11 cannot express.
void settle(Options& options) {
  const auto saved_as = format_of_path(options.output);
  const bool saves_fit = !options.fit.empty() && (saved_as == "qpn" || saved_as == "bif");
  if (saves_fit && options.format.empty()) options.format = "text";
  if (options.format.empty()) {
    options.format = format_of_path(options.output);
    if (options.format == "qpn") options.format = is_program(options.emit) ? "text" : "";
    if (options.format.empty())
      throw CLI::ValidationError("-o", "qpnc does not write this output in a ." +
                                           extension_of(options.output) + " file; see --format");
    if (options.check) options.format = "text";
  }
  if (saves_fit) options.learned = std::exchange(options.output, "");
  if (options.output == "-" || options.check) options.output.clear();
  const auto refuse_if = [](bool is_wrong, const std::string& why) {
    if (is_wrong) throw CLI::ValidationError(why);
  };
  const auto& format = options.format;
  const bool needs_file = options.reformat || options.check || !options.fit.empty() ||
                          !options.queries.empty() || !options.emit.empty() || !options.output.empty() ||
                          format != "text";
  refuse_if(options.files.empty() && needs_file, "a FILE is needed");
  refuse_if(options.files.size() > 1 && !options.reformat, "one FILE is enough, except with --fmt");
  refuse_if(options.emit.empty() && format == "dot", "--format dot draws a net, so it needs --emit");
  refuse_if(!options.emit.empty() && (format == "csv" || format == "npy" || format == "b8"),
            "--format " + format + " is for results, not for --emit");
  refuse_if(
      !options.data.empty() && format != "text" && format != "json" && format != "csv" && format != "npy",
      "--data is written as text, json, csv or npy");
  refuse_if(format == "bif" && options.emit != "qbn", "--format bif needs --emit qbn");
  refuse_if(format == "html" && options.emit != "steps", "--format html needs --emit steps");
  refuse_if(options.emit == "steps" && format != "text" && format != "html",
            "--emit steps is written as text or html");
  refuse_if(options.emit == "type" && format != "text" && format != "json",
            "--emit type is written as text or json");
  refuse_if(options.emit == "sequent" && (format == "svg" || format == "dot"),
            "--emit sequent is written as text, json or latex");
  refuse_if(format == "latex" && !options.emit.empty() && options.emit != "sequent",
            "--format latex is for results and for --emit sequent; a picture is --format tikz");
  refuse_if(options.check && format != "text" && format != "json",
            "--check has no result to write as " + format);
  if (options.files.empty() && !options.language_server) options.interactive = true;
}

}  // namespace

std::map<std::string, std::string> Options::constants() const {
  std::map<std::string, std::string> result;
  for (const auto& definition : definitions) {
    const auto equals = definition.find('=');
    result[CLI::detail::trim_copy(definition.substr(0, equals))] = definition.substr(equals + 1);
  }
  return result;
}

void define_options(CLI::App& app, Options& options) {
  app.name("qpnc");
  app.description(
      "Checks typed models that mix random variables and qubits, and answers questions on them exactly.");
  app.footer(
      "With no FILE, qpnc starts its REPL. The exit status is 0, 1 after an error or a failed assert, or "
      "2 for a wrong command line.");
  app.set_version_flag("--version", "qpnc " QPN_VERSION);
  const auto is_definition = [](const std::string& text) {
    return text.find('=') != std::string::npos ? "" : "write NAME=VALUE";
  };

  app.add_option(
         "FILE", options.files,
         "A .qpn program (- for standard input), a Bayesian network, or a circuit of OpenQASM or Stim")
      ->type_name("FILE");
  // Into a list of strings, CLI11 would split `[a, b]`.
  auto* query = app.add_option_function<std::string>(
                       "-q,--query", [&options](const std::string& text) { options.queries.push_back(text); },
                       "Run this query instead of the file's; may be repeated")
                    ->type_name("EXPR")
                    ->trigger_on_parse();
  app.add_option("--net", options.net,
                 "The net that -q and --emit mean; by default the last one without parameters")
      ->type_name("NET");
  app.add_option("-D,--define", options.definitions, "Replace the value of a constant of FILE")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->check(is_definition);
  app.add_option("--noise", options.noise,
                 "A circuit's noise: a channel such as depolarize(0.01), or a .qpn file's noise model")
      ->type_name("CHANNEL");
  app.add_option("--evidence", options.evidence, "Condition every query on a UAI evidence file")
      ->type_name("FILE");
  app.add_option("--data", options.data, "Run the -q queries for each `record` of a CSV file")
      ->type_name("FILE")
      ->needs(query);
  auto* fit = app.add_option("--fit", options.fit,
                             "Learn the net's tables from some records; -o saves it as .bif or .qpn")
                  ->type_name("FILE");
  app.add_option("--prior", options.prior, "Add this count to every entry that --fit learns")
      ->type_name("COUNT")
      ->check(CLI::Range(0.0, 1e15).description(""))
      ->needs(fit);
  auto* check =
      app.add_flag("--check", options.check, "Check only, without running queries or writing files");
  auto* emit = app.add_option("--emit", options.emit, "Print a stage of the net instead of running queries")
                   ->transform(CLI::IsMember({"net", "normal", "core", "qbn", "steps", "type", "sequent"},
                                             CLI::ignore_case))
                   ->excludes(query, check, fit);
  auto* format = app.add_option("--format", options.format,
                                "How to write the output; by default as -o's extension says, or as text")
                     ->transform(CLI::IsMember(output_formats(), CLI::ignore_case));
  auto* output = app.add_option("-o,--output", options.output, "Write to this file, whole or not at all")
                     ->type_name("FILE");
  app.add_flag("--explain", options.explain, "Tell what was pruned and planned, and the time of each stage");
  app.add_option("--seed", options.seed, "Make samples repeatable, and vary where searches restart")
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{0}, INT64_MAX).description(""));
  app.add_option("--threads", options.threads, "How many threads to use; by default all")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  const std::map<std::string, double> units{{"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10},
                                            {"m", 0x1p20},  {"mb", 0x1p20},  {"mib", 0x1p20}, {"g", 0x1p30},
                                            {"gb", 0x1p30}, {"gib", 0x1p30}, {"t", 0x1p40},   {"tb", 0x1p40},
                                            {"tib", 0x1p40}};
  app.add_option_function<double>(
         "--memory", [&options](double bytes) { options.memory = static_cast<std::size_t>(bytes); },
         "The most that a contraction may hold, such as 4G; by default most of what is available")
      ->type_name("SIZE")
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->check(CLI::Range(1.0, 0x1p60).description(""));
  auto* interactive =
      app.add_flag("-i,--interactive", options.interactive, "Start the REPL, with FILE loaded")
          ->excludes(query, check, emit, format, output, fit);
  auto* reformat = app.add_flag("--fmt", options.reformat, "Lay out each FILE in the canonical way")
                       ->excludes(query, emit, format, output, interactive);
  app.add_flag("--lsp", options.language_server,
               "Serve the Language Server Protocol on standard input and output")
      ->excludes(query, check, emit, interactive, reformat);
  // Otherwise the help lists, for each option, all the others that it excludes.
  for (auto* option : app.get_options()) {
    const auto type = option->get_type_name();
    option->option_text(type.empty() ? " " : type.substr(type.find(':') + 1));
  }
}

std::variant<Options, int> parse_options(int count, const char* const* words) {
  Options options;
  CLI::App app;
  define_options(app, options);
  try {
    app.parse(count, words);
    settle(options);
  } catch (const CLI::ParseError& error) {
    constexpr int wrong_command_line = 2;
    return app.exit(error) == 0 ? 0 : wrong_command_line;
  }
  return options;
}

}  // namespace qpn
