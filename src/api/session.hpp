#pragma once

#include "query/runner.hpp"

namespace qpn {

struct SessionOptions {
  ProgramOptions program;
  tensor::Settings engine;
  std::optional<std::uint64_t> seed;
};

/// One main file with all that is needed to question it. The command, the REPL and the C++ API each
/// work through one.
class Session {
 public:
  explicit Session(SessionOptions options);

  /// Reads and checks the main file. Its errors go to `diagnostics`.
  void open(const std::string& path);
  /// The main file, which is an empty one until `open`.
  File& file();

  /// The net that some text such as `chain(8)` names; for no text, the last one without parameters.
  /// `origin` stands for the text's file in messages.
  InstancePtr net(const std::string& text, const std::string& origin = "--net");
  /// Evaluates the text of a query's expression.
  Result ask(const InstancePtr& subject, const std::string& text, const std::string& origin = "-q");
  /// Throws if `ask` could not parse the text.
  void check_syntax(const std::string& text, const std::string& origin = "-q");
  /// Makes the observations of a UAI evidence file conditions of every query on a net.
  void observe(const InstancePtr& subject, const std::string& evidence_path);

  Sources sources;
  Diagnostics diagnostics;
  Program program;
  Engine engine;
  Runner runner;

 private:
  File* file_ = nullptr;
};

}  // namespace qpn
