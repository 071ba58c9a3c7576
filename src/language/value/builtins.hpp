#pragma once

#include <span>
#include <string_view>

#include "language/value/value.hpp"

namespace qpn {

using Arguments = std::span<const Value>;

/// All that is known of a built-in function, for evaluation, help and editors alike.
struct Builtin {
  std::string_view name;
  /// As it is called: `linspace(a, b, n)`.
  std::string_view signature;
  std::string_view help;
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  Value (*compute)(Arguments);
  /// Whether it takes lists of random values apart itself.
  bool takes_random = false;
};

std::span<const Builtin> builtins();
const Builtin* find_builtin(Symbol name);
Value call(const Builtin& builtin, Arguments arguments);

/// The entropy in bits of eigenvalues or probabilities, of which those not above zero add nothing.
double entropy_of(std::span<const double> probabilities);

}  // namespace qpn
