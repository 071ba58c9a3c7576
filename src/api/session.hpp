#pragma once

#include <unordered_map>

#include "api/reporter.hpp"
#include "query/runner.hpp"

namespace qpn {

struct SessionOptions {
  ProgramOptions program;
  tensor::Settings engine;
  std::optional<std::uint64_t> seed;
  Reporter::Listener listener;
};

/// One main file with all that is needed to question it: what a public `Model` and its `Net`s share.
class Session : public Reporter {
 public:
  explicit Session(SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// A call of the public library, in which the engine obeys the context too.
  template <class Step>
  auto work(const Context& context, const Step& step) {
    return call(context, [&] {
      begin_call();
      return step();
    });
  }
  /// Runs a step, and tells the context's `explain` its title and its time.
  static void stage(std::string_view title, const std::function<void()>& step);

  /// Reads and checks the main file. Its errors go to `diagnostics`.
  void open(const std::string& path);
  /// The main file, which is an empty one until `open`.
  File& file();

  /// The net that some text such as `chain(8)` names; for no text, the last one without parameters.
  /// `origin` stands for the text's file in messages.
  InstancePtr net(const std::string& text, const std::string& origin = "<net>");
  /// The tree of some text, which lasts until the end of the call.
  const syntax::Expr& expression(const std::string& text, const std::string& origin = "<query>");
  /// Evaluates the text of a query's expression.
  Result ask(const InstancePtr& subject, const std::string& text);
  /// Makes the observations of a UAI evidence file conditions of every query on a net.
  void observe(const InstancePtr& subject, const std::string& evidence_path);

  Program program;
  Engine engine;
  Runner runner;
  /// The files that have been read.
  std::vector<std::string> inputs;
  /// What `open` found.
  std::vector<Problem> problems;

 private:
  struct Parsed {
    FileId file = FileId::none;
    std::optional<syntax::Expr> expression;
    std::optional<syntax::NetRef> net;
  };

  ProgramOptions noting_inputs(ProgramOptions options);
  void begin_call();
  Parsed& parsed(const std::string& text, const std::string& origin);

  File* file_ = nullptr;
  const unsigned default_threads_;
  const std::size_t default_memory_;
  /// The latest texts of queries and nets, since programs ask the same ones again and again.
  std::unordered_map<std::string, Parsed> parsed_;
  std::size_t parsed_bytes_ = 0;
  /// Places in `sources` whose texts have been dropped.
  std::vector<FileId> spare_files_;
};

}  // namespace qpn
