#pragma once

#include <optional>

#include "engine/method_selector.hpp"
#include "engine/precision/errors.hpp"
#include "engine/precision/settle.hpp"
#include "engine/readout.hpp"

namespace qpn::engine {

/// Finds the numbers of a readout to six digits, going only as far as it must: a bound on the rounding, a
/// measurement of it, a method that cancels less, and then 256 bits. Its results lack the model's own
/// exponent.
class Evaluation {
 public:
  Evaluation(const Model& model, Readout::Kind kind, EngineCaches& caches);

  /// Each number has six digits right, or is exactly zero. If that cannot be had, it throws an `imprecise`
  /// error or, unless it `insists`, gives the best that there is.
  Contraction<double> precise(MethodSelector& selector, bool insists = true);

  struct Rough {
    Contraction<double> values;
    ErrorBound bound;
    /// The error of each value, if it was measured.
    std::vector<Weight> measured;
  };
  /// In doubles. If it `measures`, and terms can cancel, that takes further contractions.
  Rough estimate(MethodSelector& selector, bool measures);
  std::optional<std::vector<BigFloat>> big(const Widening& widening);

  [[nodiscard]] ErrorBound bound(const Rounding& rounding) const;
  [[nodiscard]] const Readout& readout() const { return readout_; }

 private:
  struct Suspect {
    std::size_t at;
    /// The most that it has moved, scaled to the size of rounding; in amplitudes, where only those cancel.
    Weight error;
  };
  struct Attempt {
    Contraction<double> values;
    /// Those that neither have six digits nor were set to zero.
    std::vector<Suspect> unsettled;
    /// Whether wider numbers might find something in what was taken as zero.
    bool doubtful = false;
    bool has_steady_coherence = false;
  };

  Attempt attempt(MethodSelector& selector);
  std::vector<Suspect> suspects_among(Attempt& attempt, const Rounding& rounding,
                                      bool has_computed_zero) const;
  Contraction<double> disturbed(MethodSelector& selector, const Reduction& reduction, unsigned seed);
  /// Drops the suspects that disturbed networks show to be precise or zero.
  void measure(Attempt& attempt, std::vector<Suspect>& suspects, MethodSelector& selector,
               const Reduction& reduction);
  std::optional<Settled> in_big_numbers(double seconds);
  /// Whether a `Leniency` takes the values that lack digits.
  [[nodiscard]] bool is_excused(const Contraction<double>& values, std::span<const Suspect> lacking) const;

  /// Whether the number is a probability, rather than a mean or a part of an entry off the diagonal.
  [[nodiscard]] bool is_probability(std::size_t at) const;
  /// What rounding leaves of an entry off the diagonal, whatever the network.
  [[nodiscard]] Weight coherence_floor(const Contraction<double>& values, std::size_t at) const;
  [[nodiscard]] bool is_about_common_events(const Contraction<double>& values) const;

  const Model& model_;
  Readout readout_;
  EngineCaches& caches_;
  /// The most that the likelihoods can multiply a probability by.
  Weight scale_{1};
};

}  // namespace qpn::engine
