#pragma once

#include <span>
#include <vector>

#include "qbn/table.hpp"
#include "qpn/qfactor.hpp"

// The compiler's own ways in and out of the public `QFactor`.

namespace qpn {

/// Makes factors from entries that are known to be right.
struct QFactorAccess {
  static QFactor make(FactorScope scope, std::vector<Complex> entries);
};

/// The classical names and the quantum ones, each in the order given.
FactorScope scope_of(std::span<const Variable> names);

/// From a positive matrix for each value, such as those of `Engine::operators`.
QFactor qfactor_of(FactorScope scope, const std::vector<Matrix>& matrices);

/// The Q-cpt of a box, with its inputs before its outputs.
QFactor qfactor_of(const Table& table, const FactorScope& inputs, const FactorScope& outputs);

/// The shape of a box with these names.
Shape shape_of(const FactorScope& inputs, const FactorScope& outputs);

/// The matrix at the value with this number.
Matrix matrix_at(const QFactor& factor, std::size_t value);

/// The variables and systems with these names, in that order. Throws if one is missing or repeated.
FactorScope select(const FactorScope& scope, const std::vector<std::string>& names);
/// The other variables and systems, in their own order.
FactorScope without(FactorScope scope, const std::vector<std::string>& names);
/// The names of `first` and then those of `second`.
FactorScope joined(FactorScope first, const FactorScope& second);
/// Throws if a name is repeated or has no value, or if a factor on this scope would be too large.
void check_scope(const FactorScope& scope);

}  // namespace qpn
