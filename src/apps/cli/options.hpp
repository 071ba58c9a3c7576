#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace qpn {

/// The command line.
struct Options {
  /// One, except for `--fmt`.
  std::vector<std::string> files;
  std::vector<std::string> queries;
  std::string net;
  std::vector<std::string> definitions;
  std::string noise;
  std::string evidence;
  std::string data;
  std::string fit;
  double prior = 0;
  /// What `-o` gives if it names a file for the net that `--fit` finds.
  std::string learned;
  bool check = false;
  bool explain = false;
  bool interactive = false;
  bool language_server = false;
  bool reformat = false;
  std::string emit;
  std::string format;
  std::string output;
  std::optional<std::uint64_t> seed;
  unsigned threads = 0;
  std::size_t memory = 0;

  /// What each `-D` gives.
  [[nodiscard]] std::map<std::string, std::string> constants() const;
};

void define_options(CLI::App& app, Options& options);

/// The options; or, after printing the help, the version or what is wrong, the exit status.
std::variant<Options, int> parse_options(int count, const char* const* words);

}  // namespace qpn
