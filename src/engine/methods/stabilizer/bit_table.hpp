#pragma once

#include <memory>
#include <string>

#include "base/big_float.hpp"
#include "engine/methods/stabilizer/characters.hpp"
#include "engine/methods/stabilizer/sweep/sweep.hpp"
#include "engine/precision/errors.hpp"
#include "engine/precision/settle.hpp"

namespace qpn::engine::stabilizer {

/// For each value of a few of a part's bits, its probability together with the evidence, times the mean of a
/// product of signs. That takes a sweep, or with gadgets a sum over characters; for a product, the cheaper.
class BitTable {
 public:
  /// Only plans. `memory` is as in the settings. The part must outlive this.
  BitTable(const StabilizerPart& part, std::span<const Wire> open, StabilizerPart::Product product,
           std::size_t memory);

  /// Roughly the nanoseconds that it will take; infinite if it cannot be had.
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] bool sweeps() const { return plan_ && !characters_; }
  [[nodiscard]] std::string figures() const;

  struct Values {
    tensor::Contraction<double> entries;
    /// A bound on the error of each, in roundings of itself.
    double roundings = 0;
  };
  /// Nothing if the tables' own rounding leaves an entry without six digits. Call it once.
  std::optional<Values> values();

  struct BigValues {
    std::vector<BigFloat> entries;
    /// About the most by which rounding in doubles has moved one.
    BigFloat error;
  };
  /// In 256 bits, for `settle`. A sweep is run in doubles, unless this `widens` it too.
  BigValues big_values(unsigned variant, bool widens = false);
  /// The nanoseconds that it then takes.
  [[nodiscard]] double widened_cost() const;

  /// The network for a sweep that asks for the open bits and then for whether the product is negative.
  static ParityNetwork signed_network(const StabilizerPart& part, std::span<const Wire> open,
                                      StabilizerPart::Product product);

 private:
  std::vector<BigFloat> sweep_roughly(unsigned variant);
  [[nodiscard]] std::vector<BigFloat> sweep_widely(unsigned variant) const;

  std::size_t open_;
  std::size_t gadgets_;
  bool has_product_;
  double cost_;
  std::size_t roundings_ = 0;
  /// One of these.
  std::optional<Characters> characters_;
  std::optional<SweepPlan> plan_;
  /// Kept for the variants.
  tensor::Contraction<double> swept_;
};

/// `effect_of` in 256 bits, for `settle`.
std::vector<BigFloat> big_effect(const Gadget& gadget, unsigned variant);

/// Nothing unless each has six digits or is zero. `first` is variant 0, which is given to `compute` no more.
std::optional<BitTable::Values> settled_values(BitTable::BigValues first, const BigComputation& compute);

}  // namespace qpn::engine::stabilizer
