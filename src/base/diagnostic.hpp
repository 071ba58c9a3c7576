#pragma once

#include <exception>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/limits.hpp"
#include "base/span.hpp"

namespace qpn {

enum class Code {
  syntax,
  unbound,
  duplicate,
  sort,
  arity,
  linearity,
  cycle,
  sequent,
  qcpt,
  value,
  control,
  query,
  impossible,
  assert_failed,
  import,
  limit,
  output,
  imprecise,
  /// A fault of qpn's own.
  internal,
};

/// Only an error fails a run.
enum class Severity { error, warning, note };

/// The code as users see it.
std::string_view name_of(Code code);
std::string_view name_of(Severity severity);

/// Another place that explains a diagnostic: the other use, or a step of a cycle.
struct Related {
  Span span;
  std::string message;
};

/// An edit that mends the mistake, where there is only one.
struct Fix {
  std::string title;
  Span span;
  std::string replacement;
};

struct Diagnostic {
  Code code = Code::value;
  Span span;
  std::string message;
  std::vector<Related> related;
  std::vector<std::string> hints;
  std::optional<Fix> fix;
  Severity severity = Severity::error;
};

/// Abandons the work in hand; whoever can go on catches it and reports the diagnostic.
class Error : public std::exception {
 public:
  explicit Error(Diagnostic what) : diagnostic(std::move(what)) {}
  Error(Code code, Span span, std::string message);
  /// For code that does not know the place; a caller adds it with `locate`.
  Error(Code code, std::string message) : Error(code, {}, std::move(message)) {}

  Error&& hint(std::string text) &&;
  Error&& related(Span span, std::string message) &&;
  Error&& fix(std::string title, Span span, std::string replacement) &&;
  /// Sets the place, unless there is one.
  void locate(Span span);

  [[nodiscard]] const char* what() const noexcept override { return diagnostic.message.c_str(); }

  Diagnostic diagnostic;
};

[[noreturn]] void broken_invariant(const char* claim);

/// Throws an `internal` error unless what the code relies on holds. `claim` says it: "each edge has a
/// source".
inline void invariant(bool holds, const char* claim) {
  if (!holds) [[unlikely]]
    broken_invariant(claim);
}

/// Abandons work that depends on a mistake that has been reported already.
struct AlreadyReported : std::exception {};

/// The errors of one run, and apart from them its warnings and notes. What a loop or a second call meets
/// again is kept once.
class Diagnostics {
 public:
  void report(Diagnostic diagnostic);
  void report(const Error& error) { report(error.diagnostic); }
  void warn(Code code, Span span, std::string message);
  void note(Code code, Span span, std::string message);
  /// Counts a failure whose cause has been reported already.
  void repeat() { ++reports_; }

  /// The warnings and notes. The members below know only of errors.
  [[nodiscard]] const std::vector<Diagnostic>& remarks() const { return remarks_; }
  [[nodiscard]] const std::vector<Diagnostic>& all() const { return kept_; }
  [[nodiscard]] bool empty() const { return kept_.empty(); }
  [[nodiscard]] bool ends_with(Code code) const { return !empty() && kept_.back().code == code; }
  /// Whether there are so many that checking should stop.
  [[nodiscard]] bool is_full() const { return kept_.size() >= limits::errors; }
  /// Counts repeats too, so that a change in it shows that some step failed.
  [[nodiscard]] std::size_t reports() const { return reports_; }

 private:
  std::vector<Diagnostic> kept_;
  std::set<std::pair<Span, Code>> seen_;
  std::vector<Diagnostic> remarks_;
  std::set<std::pair<Span, std::string>> remarked_;
  std::size_t reports_ = 0;
};

}  // namespace qpn
