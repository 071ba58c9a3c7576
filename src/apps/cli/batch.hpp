#pragma once

#include "api/session.hpp"
#include "apps/cli/options.hpp"
#include "qpn/context.hpp"
#include "write/draw/draw.hpp"
#include "write/render/progress.hpp"
#include "write/render/render.hpp"

namespace qpn {

/// What the options say about a session.
SessionOptions session_options(const Options& options);

/// One run of the command on one file.
class Batch {
 public:
  /// With `plain`, standard output is never taken for a terminal.
  explicit Batch(const Options& options, bool plain = false);

  /// Gives the exit status.
  int run();
  Session& session() { return session_; }

 private:
  void answer();
  void emit();
  void draw_net(PictureFormat format);
  void take(Result result);
  /// Runs a step, reporting its error, and timing it for `--explain`.
  void stage(std::string_view name, const std::function<void()>& step);
  void explain(const std::string& line);
  void show_diagnostics();
  [[nodiscard]] std::string output();

  const Options& options_;
  /// Text goes out as it comes, unless it is for a file.
  const bool streams_;
  const Terminal terminal_;
  Context context_;
  Session session_;
  Progress progress_;
  std::vector<Result> results_;
  std::string emitted_;
  std::size_t diagnostics_shown_ = 0;
  std::size_t remarks_shown_ = 0;
  /// How many lines the last text result had.
  std::size_t last_lines_ = 0;
};

}  // namespace qpn
