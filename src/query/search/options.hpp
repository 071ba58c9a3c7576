#pragma once

#include <map>
#include <optional>

#include "language/value/scope.hpp"

namespace qpn {

/// What follows the `with` of a search or a fit.
class SearchOptions {
 public:
  /// Throws unless each option is one of `known`.
  SearchOptions(const syntax::Search& search, Scope scope, std::span<const std::string> known);

  /// A whole number that is at least 1.
  [[nodiscard]] std::optional<std::size_t> count(std::string_view name) const;
  /// A number that is not negative.
  [[nodiscard]] std::optional<double> amount(std::string_view name) const;

 private:
  Scope scope_;
  std::map<std::string_view, const syntax::Expr*> given_;
};

}  // namespace qpn
