#include "engine/precision/errors.hpp"

#include <algorithm>

namespace qpn {

bool has_entry_under(const Table& table, double bound) {
  const auto is_under = [](double x, double least) { return x != 0 && std::abs(x) < least; };
  const auto has_under = [&](const Matrix& matrix, double least) {
    return std::ranges::any_of(
        matrix.entries, [&](Complex z) { return is_under(z.real(), least) || is_under(z.imag(), least); });
  };
  if (const auto* probabilities = std::get_if<Probabilities>(&table.entries))
    return std::ranges::any_of(probabilities->values, [&](double p) { return is_under(p, bound * bound); });
  const auto* operations = std::get_if<Operations>(&table.entries);
  return operations && std::ranges::any_of(operations->maps, [&](const Operation& operation) {
           if (const auto* choi = std::get_if<Choi>(&operation))
             return has_under(choi->matrix, bound * bound);
           return std::ranges::any_of(std::get<Kraus>(operation),
                                      [&](const Matrix& k) { return has_under(k, bound); });
         });
}

bool Leniency::excuses(Weight value, Weight error, Weight divisor) {
  if (innermost == nullptr) return false;
  const auto share_of = [&](Weight whole) {
    return is_zero(whole) ? 1 : std::min(to_double(error / modulus(whole)), 1.0);
  };
  Shortfall& noted = innermost->shortfall;
  noted = {std::max(noted.relative, share_of(value)), std::max(noted.absolute, share_of(divisor))};
  return true;
}

Error tables_are_too_coarse() {
  return Error(Code::imprecise,
               "this answer is what is left of terms that nearly cancel, and the 16 digits of the net's "
               "tables do "
               "not determine six of its own")
      .hint("write each constant exactly, as `pi / 4`, and give a small angle a gate of its own")
      .hint("write weak noise with `kraus`, in which its probability stands alone");
}

Error too_large_to_refine() {
  return Error(Code::imprecise,
               "this answer is what is left of terms that nearly cancel, so doubles do not give six digits "
               "of it, "
               "and the net is too large for wider numbers")
      .hint("ask about fewer names at once, or leave out the rarest events");
}

}  // namespace qpn
