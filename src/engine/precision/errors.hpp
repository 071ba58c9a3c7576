#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/rounding.hpp"
#include "engine/precision/rounding.hpp"
#include "engine/weights.hpp"
#include "qbn/table.hpp"

/// Every number that is shown has six digits right. This is how that is judged; docs/precision.md has the
/// method.
namespace qpn {

/// The relative error that one step in doubles is taken to add.
inline constexpr double double_rounding = 0x1p-52;
/// The largest relative error that leaves the sixth digit right.
inline constexpr double six_digits = 0x1p-22;

/// What rounding may leave in a sum over a network of so many steps whose terms have size 1, if all their
/// errors point one way, as those of one table that is used again and again do.
inline double rounding_after(std::size_t steps) { return double_rounding * static_cast<double>(steps + 8); }

inline bool is_precise(double value, double error) { return error <= six_digits * std::abs(value); }
/// Whether a disturbance has moved a number too little for it to be what rounding leaves of a zero.
inline bool is_steady(double value, double moved) { return moved < 1e-3 * std::abs(value); }
inline bool is_precise(Weight value, Weight error) { return !(six_digits * modulus(value) < error); }

/// Bounds the error of each value of one answer.
struct ErrorBound {
  /// As a share of the value.
  double relative = 0;
  /// In each amplitude whose square went into the value.
  Weight amplitude;
  Weight absolute;

  [[nodiscard]] Weight of(Weight value) const {
    const Weight plain = relative * modulus(value) + absolute;
    return is_zero(amplitude) ? plain : plain + amplitude * (2 * root_of(value) + amplitude);
  }
  /// Values above this have six digits.
  [[nodiscard]] Weight least_precise() const {
    const double share = six_digits - relative;
    return 1 / share * absolute + 5 / (share * share) * amplitude * amplitude;
  }
};

/// Whether a table has an amplitude that is not zero but is under `bound`, or a probability under its square.
bool has_entry_under(const Table& table, double bound);

/// The probabilities of some tables, or their matrices' entries in turn, to take the place of their doubles.
using BigEntries = std::unordered_map<const Table*, std::vector<BigComplex>>;

/// How one question is put in 256 bits. It has no answer if that would take over `seconds`.
struct Widening {
  unsigned variant = 0;
  double seconds = 0;
  const BigEntries* entries = nullptr;

  [[nodiscard]] bool has_entries() const { return entries != nullptr && !entries->empty(); }
  [[nodiscard]] bool has_entries_of(const Table* table) const {
    return entries != nullptr && entries->contains(table);
  }
};

/// The most for one contraction in 256 bits where there is no answer without it.
inline constexpr double needed_seconds = 120;
/// How many times longer a contraction takes in 256 bits, at the least.
inline constexpr double big_slowdown = 50;
/// The square of this amplitude is a hundred times the rounding of a long circuit.
inline constexpr double faint_amplitude = 1e-6;

/// The most for one that only looks into a mean or a slope that doubles cannot tell from zero. It is
/// enough for any narrow net, however long, and for most classical ones. Symmetry leaves many zeros in wide
/// circuits, which must not wait for it.
inline double seconds_for_zeros(std::size_t steps, bool is_quantum) {
  return (is_quantum ? 0.25 : 10) + 100e-6 * static_cast<double>(steps);
}

/// A contraction in 256 bits that takes no longer is not worth avoiding.
inline double brief_seconds(std::size_t steps) { return seconds_for_zeros(steps, true); }

/// The stabilizer method merges errors in doubles, which adds roundings that the tables do not have. So a
/// contraction in 256 bits comes before it, if it takes no longer than this.
inline constexpr double seconds_for_unmerged = 0.02;

/// While one lives, an answer on this thread that lacks digits is given all the same, and what it lacks is
/// noted here. This is for numbers that are not shown themselves.
class Leniency {
 public:
  Leniency() : outer_(std::exchange(innermost, this)) {}
  Leniency(const Leniency&) = delete;
  Leniency& operator=(const Leniency&) = delete;
  ~Leniency() { innermost = outer_; }

  /// Notes the error of a value that will be divided by at least `divisor`. False if none lives.
  static bool excuses(Weight value, Weight error, Weight divisor);

  /// Notes where the terms of an answer could cancel.
  static void notes(engine::Rounding::Cancelling place) {
    if (innermost != nullptr) innermost->cancelling = std::max(innermost->cancelling, std::optional(place));
  }

  /// The worst that was noted.
  std::optional<engine::Rounding::Cancelling> cancelling;
  struct Shortfall {
    /// The largest error of any number, as a share of itself and as it is. Each is at most 1.
    double relative = 0, absolute = 0;
  } shortfall;

 private:
  static inline thread_local Leniency* innermost = nullptr;
  Leniency* outer_;
};

/// The errors for an answer whose digits the tables do not determine, and for one that would take too long in
/// 256 bits.
Error tables_are_too_coarse();
Error too_large_to_refine();

}  // namespace qpn
