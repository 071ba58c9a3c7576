#pragma once

namespace qpn {

/// A shared library that is loaded when it is first needed, and then stays. Each that is linked adds to the
/// time that a program takes to start: the solvers, which bring a second BLAS, would double it.
class LazyLibrary {
 public:
  /// Throws an `import` error if the file cannot be loaded.
  explicit LazyLibrary(const char* path);
  [[nodiscard]] void* symbol(const char* name) const;

 private:
  void* handle_;
};

/// In a struct with the member `library`, declares the library's function `name` as a member.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name that is declared.
#define QPN_LAZY_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace qpn
