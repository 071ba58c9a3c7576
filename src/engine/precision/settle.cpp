// Monte Carlo arithmetic (Parker, 1997): the digits that random changes of the inputs leave alone are right.

#include "engine/precision/settle.hpp"

#include <algorithm>
#include <array>

#include "engine/precision/exact_tables.hpp"

namespace qpn {
namespace {

/// Variants move the tables by over so many times their rounding.
constexpr double exaggeration = 8;
/// One variant may move a value little by chance, so the first ones must show a margin.
constexpr std::array<double, 4> margins{64, 4, 2, 1};

/// How far `other` is from a value that is not zero, as a share of that.
double change_from(const BigFloat& value, const BigFloat& other) {
  return std::abs(to_double(to_weight(other - value) / to_weight(value)));
}

class Settling {
 public:
  Settling(const BigComputation& compute, const Suspicion& suspicion)
      : compute_(compute), values_(compute(0)) {
    for (const BigFloat& value : values_) {
      const bool is_sure = suspicion.sure && *suspicion.sure < modulus(to_weight(value));
      if (value.is_zero() ? suspicion.covers_zeros && ExactTables::are_in_force() : !is_sure)
        suspects_.push_back({settled_.values.size()});
      settled_.values.push_back(to_weight(value));
    }
  }

  Settled finish() && {
    std::size_t round = 0;
    if (!suspects_.empty() && ExactTables::are_in_force()) {
      const std::size_t uses = ExactTables::uses();
      const std::vector<BigFloat> first = compute_(ExactTables::first_variant);
      ExactTables::uses() > uses ? take_exact(first) : compare(first, margins[round++]);
    }
    for (; round < margins.size() && !suspects_.empty(); ++round)
      compare(compute_(round + 1), margins.at(round));
    for (const Suspect& suspect : suspects_) {
      settled_.imprecise.push_back(suspect.at);
      settled_.errors.push_back(suspect.moved / exaggeration * modulus(settled_.values[suspect.at]));
    }
    return std::move(settled_);
  }

 private:
  struct Suspect {
    std::size_t at;
    /// The most that a variant has moved it, as a share of itself.
    double moved = 0;
  };

  /// With a variant whose tables are moved.
  void compare(const std::vector<BigFloat>& others, double margin) {
    constexpr double vanishing = 0.5;
    std::erase_if(suspects_, [&](Suspect& suspect) {
      if (values_[suspect.at].is_zero()) return true;
      suspect.moved = std::max(suspect.moved, change_from(values_[suspect.at], others[suspect.at]));
      if (suspect.moved >= vanishing) settled_.values[suspect.at] = {};
      return suspect.moved >= vanishing || suspect.moved * margin <= exaggeration * six_digits;
    });
  }

  /// What exact tables leave open comes from a constant that was rounded before the program saw it. The
  /// doubles may yet have a symmetry which that lacks.
  void take_exact(const std::vector<BigFloat>& first) {
    const auto agree = [](const BigFloat& a, const BigFloat& b) {
      return a.is_zero() ? b.is_zero() : change_from(a, b) * margins[0] <= exaggeration * six_digits;
    };
    std::erase_if(suspects_,
                  [&](const Suspect& suspect) { return agree(values_[suspect.at], first[suspect.at]); });
    if (suspects_.empty()) return;
    const std::vector<BigFloat> second = compute_(ExactTables::first_variant + 1);
    std::erase_if(suspects_, [&](const Suspect& suspect) {
      const BigFloat &exact = first[suspect.at], &other = second[suspect.at];
      const BigFloat rounding = magnitude(values_[suspect.at] - exact);
      // What is left of a zero may be a few last bits, and alike in both by chance.
      constexpr int above_last_bits = -140, far_below_rounding = -40;
      const bool is_precise = agree(exact, other) && magnitude(exact) > shifted(rounding, above_last_bits);
      const bool vanishes = values_[suspect.at].is_zero() || std::max(magnitude(exact), magnitude(other)) <
                                                                 shifted(rounding, far_below_rounding);
      if (is_precise || vanishes) settled_.values[suspect.at] = is_precise ? to_weight(exact) : Weight{};
      return is_precise || vanishes;
    });
  }

  const BigComputation& compute_;
  const std::vector<BigFloat> values_;
  Settled settled_;
  std::vector<Suspect> suspects_;
};

}  // namespace

Settled settle(const BigComputation& compute, const Suspicion& suspicion) {
  return Settling(compute, suspicion).finish();
}

}  // namespace qpn
