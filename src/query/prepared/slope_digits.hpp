#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/precision/errors.hpp"
#include "query/prepared/traced_function.hpp"

namespace qpn {

/// The digits of a Jacobian. An entry that is far above the rounding of its terms has them. Any other is
/// found again with other roundings, and if that moves it, as a difference quotient in 256 bits.
class TracedFunction::SlopeDigits {
 public:
  SlopeDigits(TracedFunction& function, std::vector<Complex>& jacobian, const std::vector<bool>& is_kink)
      : function_(function), jacobian_(jacobian), is_kink_(is_kink), count_(is_kink.size()) {}

  void settle(double noise);

 private:
  /// A zero that has been found at so many points is taken to be one at all points.
  static constexpr std::uint8_t enough_points = 2;

  /// What it takes to set up a contraction in 256 bits.
  static constexpr double least_replay_seconds = 1e-3;
  /// A look takes three replays, and most need a second variant.
  static constexpr double replays_per_look = 6;
  static constexpr double seconds_for_steady_slopes = 0.1;

  /// The real or the imaginary part of the slope of one output by one input.
  struct SlopePart {
    std::size_t output;
    bool is_imaginary;
    friend auto operator<=>(const SlopePart&, const SlopePart&) = default;

    [[nodiscard]] double of(Complex z) const { return is_imaginary ? z.imag() : z.real(); }
    void set(Complex& z, double part) const { is_imaginary ? z.imag(part) : z.real(part); }
  };

  struct Doubt {
    std::size_t input;
    SlopePart part;
    double error;
    /// The size of the output and its other slopes, and whether the error is more than rounding beside that.
    double largest;
    bool is_large = false;
    /// Whether other roundings left it alone, which they may do by chance to a difference of a few last bits.
    bool is_steady = false;

    [[nodiscard]] double scale() const { return std::max(largest, 1.0); }
  };
  /// Inputs with the same parts in doubt, and those doubts, for one input after another.
  struct Group {
    std::vector<std::size_t> inputs;
    std::vector<const Doubt*> doubts;
    bool is_needed = false;
  };

  [[nodiscard]] std::size_t place_of(const Doubt& doubt) const {
    return doubt.part.output * count_ + doubt.input;
  }
  [[nodiscard]] double part_in(const std::vector<Complex>& slopes, const Doubt& doubt) const {
    return doubt.part.of(slopes[place_of(doubt)]);
  }
  [[nodiscard]] double value_of(const Doubt& doubt) const { return part_in(jacobian_, doubt); }
  std::uint8_t& times_zero(const Doubt& doubt) {
    auto& counts = function_.trace_.times_zero;
    counts.resize(2 * jacobian_.size());
    return counts[2 * place_of(doubt) + (doubt.part.is_imaginary ? 1 : 0)];
  }

  // In slope_doubts.cpp
  [[nodiscard]] bool has_tails() const;
  [[nodiscard]] bool has_faint_input() const;
  void find_doubts(double noise);
  /// The slopes with the last bit of the point and of each result moved one way; none if the tape does not
  /// hold then.
  std::vector<Complex> rounded_slopes(int direction, tracing::Replay replay);
  /// Raises `moved` to what a shaken replay shows. False if the tape does not hold then.
  bool add_shaking(tracing::Replay replay, std::span<double> moved);
  /// Replaces the bounds by how far the slopes move with those last bits.
  void measure();
  /// A slope that is a product of many factors is far below the bound on its error, and has all its digits.
  /// It stays as it is when roundings change and tables are disturbed, which the remains of a zero do not.
  void restore_steady();

  // In slope_digits.cpp
  /// The slopes of the doubtful parts along one direction, in which the first input moves at unit speed.
  std::optional<std::vector<BigFloat>> along(const Group& group, double side, unsigned variant,
                                             double seconds);
  [[nodiscard]] double seconds_per_replay() const { return function_.tape().cost() * 1e-9 * big_slowdown; }
  [[nodiscard]] double seconds_per_look() const {
    return replays_per_look * std::max(seconds_per_replay(), least_replay_seconds);
  }

  void look_into(const Group& group, double seconds, bool is_needed);
  void split(const Group& group, double seconds, bool is_needed);
  void lose(const Doubt& doubt);
  void give_up(const Group& group, bool is_needed);
  void set_to_zero(const Group& group);
  void set_to_zero(const Doubt& doubt);

  TracedFunction& function_;
  std::vector<Complex>& jacobian_;
  const std::vector<bool>& is_kink_;
  std::size_t count_;
  const double loss_ = function_.tape().loss_in_tables();
  /// The bound on errors is only for tables and expressions that have all their digits.
  bool doubts_all_ = false;
  /// Whether slopes that the bound passes are looked into all the same, as far as there is time.
  bool suspects_all_ = false;
  std::vector<Doubt> doubts_, suspicions_;
  /// Those that were set to zero without a look in 256 bits.
  std::vector<const Doubt*> unconfirmed_;
  /// The slopes rounded downward, if they have been measured.
  std::vector<Complex> rounded_;
  std::optional<double> seconds_left_ = function_.seconds_for_digits;
};

}  // namespace qpn
