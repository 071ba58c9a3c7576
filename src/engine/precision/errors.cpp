// Monte Carlo arithmetic (Parker, 1997): the digits that random changes of the inputs leave alone are right.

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

Settled settle(const BigComputation& compute, std::optional<Weight> sure) {
  struct Suspect {
    std::size_t at;
    /// The most that a variant has moved it, as a share of itself.
    double moved = 0;
  };
  const std::vector<BigFloat> values = compute(0);
  Settled settled;
  std::vector<Suspect> suspects;
  for (const BigFloat& value : values) {
    if (!value.is_zero() && !(sure && *sure < modulus(to_weight(value))))
      suspects.push_back({settled.values.size()});
    settled.values.push_back(to_weight(value));
  }
  // Variants move the tables by over 8 times their rounding. One may move a value little by chance, so the
  // first ones must show a margin.
  constexpr double exaggeration = 8, vanishing = 0.5;
  unsigned variant = 0;
  for (const double margin : {64, 4, 2, 1}) {
    if (suspects.empty()) break;
    const std::vector<BigFloat> others = compute(++variant);
    for (Suspect& suspect : suspects) {
      const Weight share = to_weight(others[suspect.at] - values[suspect.at]) / settled.values[suspect.at];
      suspect.moved = std::max(suspect.moved, std::abs(to_double(share)));
      if (suspect.moved >= vanishing) settled.values[suspect.at] = {};
    }
    std::erase_if(suspects, [&](const Suspect& suspect) {
      return suspect.moved >= vanishing || suspect.moved * margin <= exaggeration * six_digits;
    });
  }
  for (const Suspect& suspect : suspects) {
    settled.imprecise.push_back(suspect.at);
    settled.errors.push_back(suspect.moved / exaggeration * modulus(settled.values[suspect.at]));
  }
  return settled;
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
      .hint(
          "keep a small number apart from a large one: `ry(1e-12, q)` has all its digits, and "
          "`ry(0.7 + 1e-12, q)` has lost most")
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
