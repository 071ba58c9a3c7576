#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/options.hpp"
#include "qpn/model.hpp"
#include "write/render/progress.hpp"
#include "write/render/terminal.hpp"

namespace qpn {

/// What the options say about a model.
ModelOptions model_options(const Options& options);

/// One run of the command on one file.
class Batch {
 public:
  /// With `plain`, standard output is never taken for a terminal.
  explicit Batch(const Options& options, bool plain = false);

  /// Gives the exit status.
  int run();

  Context context;
  /// If set, is given the model once it is read.
  std::function<void(const Model&)> on_model;
  /// The errors so far.
  std::vector<Problem> errors;

 private:
  void compute();
  void answer(const Model& model);
  Net fitted(const Net& net);
  void emit(const Model& model);
  void take(Answer answer);
  void write();
  void note(Problem problem);
  /// Runs a step whose errors have been told by the time that it throws them.
  static void attempt(const std::function<void()>& step);
  void protect_inputs() const;
  void explain(const std::string& line);
  void show_problems();

  const Options& options_;
  /// Text goes out as it comes, unless it is for a file.
  const bool streams_;
  const Terminal terminal_;
  std::optional<Model> model_;
  Progress progress_;
  std::vector<Answer> answers_;
  std::string emitted_;
  std::vector<Problem> remarks_;
  std::size_t errors_shown_ = 0;
  std::size_t remarks_shown_ = 0;
  /// How many lines the last text result had.
  std::size_t last_lines_ = 0;
};

}  // namespace qpn
