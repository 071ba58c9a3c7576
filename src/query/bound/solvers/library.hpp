#pragma once

namespace qpn::bound {

/// A solver's shared library, which stays loaded once it has been needed. conda-forge has no archives of the
/// solvers, and their shared libraries bring a second BLAS, which would double the time that a program takes
/// to start.
class SolverLibrary {
 public:
  /// Throws an `import` error if the file cannot be loaded.
  explicit SolverLibrary(const char* path);
  [[nodiscard]] void* symbol(const char* name) const;

 private:
  void* handle_;
};

/// In a struct with the member `library`, declares the library's function `name` as a member.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name that is declared.
#define QPN_SOLVER_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)

/// Tells the caller's context what share of a bound is done. Throws if it asks to stop.
void report_progress(double share);

}  // namespace qpn::bound
