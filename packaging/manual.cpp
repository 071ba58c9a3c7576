// Writes qpnc's man page and shell completions, in the working folder, from its options.

#include <fmt/format.h>
#include <fmt/os.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "apps/cli/options.hpp"

namespace {

struct Option {
  /// With their dashes; none for the positional argument.
  std::vector<std::string> names;
  /// What the help calls its value; empty for a flag.
  std::string value;
  std::vector<std::string> choices;
  std::string help;

  [[nodiscard]] bool takes_file() const { return value == "FILE"; }
};

std::vector<Option> options_of(const CLI::App& app) {
  std::vector<Option> options;
  for (const auto* const defined : app.get_options()) {
    if (defined->get_group().empty()) continue;
    auto& option = options.emplace_back();
    for (const auto& name : defined->get_snames()) option.names.push_back("-" + name);
    for (const auto& name : defined->get_lnames()) option.names.push_back("--" + name);
    option.help = defined->get_description();
    if (defined->get_items_expected_max() == 0) continue;
    // CLI11 describes a value as `NAME`, or as `NAME:{a,b}` where it has a list of choices.
    const auto type = defined->get_type_name();
    option.value = option.names.empty() ? "FILE" : type.substr(0, type.find(':'));
    if (const auto open = type.find('{'); open != std::string::npos)
      option.choices = CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
  }
  return options;
}

/// Puts a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string roff(const std::string& text) {
  // `\&` keeps a line that starts with a dot or a quote from being a request.
  return "\\&" + CLI::detail::find_and_replace(
                     CLI::detail::find_and_replace(escaped(text, "\\-"), "'", "\\(aq"), "\n", "\n\\&");
}

std::string one_line(const std::string& text) { return CLI::detail::find_and_replace(text, "\n", " "); }

void write_man_page(const CLI::App& app, std::string_view version) {
  auto out = fmt::output_file("qpnc.1");
  out.print(".TH QPNC 1 \"\" \"qpn {}\"\n.SH NAME\nqpnc \\- check and query quantum Bayesian networks\n",
            version);
  out.print(".SH SYNOPSIS\n.B qpnc\n.RI [ FILE \"] [\" OPTION ...]\n.SH DESCRIPTION\n{}\n.SH OPTIONS\n",
            roff(app.get_description()));
  for (const auto& [names, value, choices, help] : options_of(app))
    out.print(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(fmt::to_string(fmt::join(names, ", "))),
              names.empty() ? "" : " ", choices.empty() ? value : fmt::to_string(fmt::join(choices, "|")),
              roff(help));
  out.print(".SH NOTES\n.nf\n{}\n.fi\n", roff(app.get_footer()));
  out.print(
      ".SH SEE ALSO\nThe manual is in\n.I share/doc/qpn/docs\nand the examples are in\n.IR "
      "share/qpn/examples .\n");
}

void write_bash(const std::vector<Option>& options) {
  auto out = fmt::output_file("qpnc.bash");
  out.print("_qpnc() {{\n  local words=\n  case $3 in\n");
  std::vector<std::string> all;
  for (const auto& option : options) {
    all.insert(all.end(), option.names.begin(), option.names.end());
    if (!option.choices.empty())
      out.print("    {}) words='{}' ;;\n", fmt::join(option.names, " | "), fmt::join(option.choices, " "));
    else if (!option.value.empty() && !option.takes_file())
      out.print("    {}) compopt +o default ;;\n", fmt::join(option.names, " | "));
  }
  out.print("    *) [[ $2 != -* ]] || words='{}' ;;\n  esac\n", fmt::join(all, " "));
  out.print(
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}}\ncomplete -o default -F _qpnc qpnc\n");
}

void write_zsh(const std::vector<Option>& options) {
  auto out = fmt::output_file("_qpnc");
  out.print("#compdef qpnc\n_arguments");
  for (const auto& option : options) {
    std::string action = option.takes_file() ? "_files" : " ";
    if (!option.choices.empty()) action = fmt::format("({})", fmt::join(option.choices, " "));
    const auto value = option.value.empty() ? "" : fmt::format(":{}:{}", option.value, action);
    for (const auto& name : option.names)
      out.print(" \\\n  \"*{}[{}]{}\"", name, escaped(escaped(one_line(option.help), "\\[]"), "\\\"$`"),
                value);
  }
  out.print(" \\\n  ':FILE:_files'\n");
}

void write_fish(const std::vector<Option>& options) {
  auto out = fmt::output_file("qpnc.fish");
  for (const auto& option : options) {
    if (option.names.empty()) continue;
    out.print("complete -c qpnc");
    for (const auto& name : option.names)
      out.print(" {} {}", name[1] == '-' ? "-l" : "-s", name.substr(name[1] == '-' ? 2 : 1));
    if (!option.value.empty()) out.print(" {}", option.takes_file() ? "-r" : "-x");
    if (!option.choices.empty()) out.print(" -a '{}'", fmt::join(option.choices, " "));
    out.print(" -d '{}'\n", escaped(one_line(option.help), "\\'"));
  }
}

}  // namespace

int main(int count, char** arguments) {
  CLI::App app;
  qpn::Options unused;
  qpn::define_options(app, unused);
  write_man_page(app, count > 1 ? arguments[1] : "");
  write_bash(options_of(app));
  write_zsh(options_of(app));
  write_fish(options_of(app));
}
