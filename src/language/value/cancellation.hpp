#pragma once

#include <cstdint>

#include "language/value/builtins.hpp"
#include "syntax/tree.hpp"

/// Tells when arithmetic on constants may have lost digits that `tails` do not keep: its result is far below
/// its operands, or is so near 1 that its complement will be.
namespace qpn {

enum class Loss : std::uint8_t {
  none,
  /// Fewer than six digits, which only an answer that cancels again can show.
  mild,
  grave,
};

/// `after_function` says that a function has rounded some part of the operands, and so may have made them
/// equal.
Loss loss_of(syntax::Operator op, const Value& left, const Value& right, const Value& result,
             bool after_function);
Loss loss_of(const Builtin& function, Arguments arguments, const Value& result, bool after_function);

}  // namespace qpn
