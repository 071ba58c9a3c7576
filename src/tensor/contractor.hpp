#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "tensor/network.hpp"
#include "tensor/results.hpp"
#include "tensor/settings.hpp"
#include "tensor/tuning.hpp"

namespace qpn::tensor {

/// Plans and contracts networks, keeping plans and buffers from one to the next. The indices asked for are
/// distinct. A job that could not finish is a `limit` error. For one thread at a time.
class Contractor {
 public:
  /// `settings` is read at each call, and must outlive this.
  explicit Contractor(const Settings& settings, const Tuning& tuning = {});
  Contractor(const Contractor&) = delete;
  Contractor& operator=(const Contractor&) = delete;
  ~Contractor();

  /// The cost of the best of the cheap orders, in near-linear time and with no regard to memory.
  Cost estimate(const Shape& shape, Task task, std::span<const Index> asked);
  /// The cost after a search whose effort is a small part of the lesser of that cost and `rival`, the work
  /// of another way to the answer. It includes slicing, and the work is infinite if no plan fits.
  /// Running the same shape next continues from this plan.
  Cost plan(const Shape& shape, Task task, std::span<const Index> asked,
            double rival = std::numeric_limits<double>::infinity());

  /// Until this is called with 0, sums in doubles change each entry of each intermediate tensor at random by
  /// up to this share of itself, as rounding does by less. They are then several times slower.
  void disturb(double share, std::uint64_t seed = 0);

  Contraction<double> contract(const Network<double>& network, std::span<const Index> open);
  Contraction<Complex> contract(const Network<Complex>& network, std::span<const Index> open);
  Contraction<BigFloat> contract(const Network<BigFloat>& network, std::span<const Index> open);
  Contraction<BigComplex> contract(const Network<BigComplex>& network, std::span<const Index> open);

  /// For each value of `open`, the sum over `hidden` of the squared modulus of the contraction with both
  /// open, which is never held whole if it does not fit.
  Contraction<double> squares(const Network<Complex>& network, std::span<const Index> open,
                              std::span<const Index> hidden);

  /// The total, and after it the sum at each value of each index asked for, by one pass up the tree and one
  /// down.
  Contraction<double> marginals(const Network<double>& network, std::span<const Index> asked);
  Contraction<BigFloat> marginals(const Network<BigFloat>& network, std::span<const Index> asked);

  /// Entries may be negative here and in `sample`, so long as each connected component that is left by fixing
  /// the indices asked for sums to a number that is not, rounding apart.
  Maximum maximize(const Network<double>& network, std::span<const Index> asked);
  Draws sample(const Network<double>& network, std::span<const Index> asked, std::size_t count,
               std::uint64_t seed);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace qpn::tensor
