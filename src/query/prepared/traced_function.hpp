#pragma once

#include <functional>
#include <string>

#include "language/elaborate/program.hpp"
#include "language/trace/recording.hpp"

namespace qpn {

/// A function of real numbers that is traced once, and again only at a point where its tape does not hold.
class TracedFunction {
 public:
  /// Computes the outputs from the inputs of a new tape.
  using Record = std::function<std::vector<Value>(const tracing::Recording&)>;
  /// How an error speaks of an input.
  using Describe = std::function<std::string(std::size_t input)>;

  TracedFunction(Program& program, Record record) : program_(&program), record_(std::move(record)) {}

  /// The numbers of all outputs. An error is thrown, and not reported.
  std::span<const Complex> evaluate(std::span<const double> point);
  /// The same, but with none where the tape shows that a table is no Q-cpt, which spares a trace.
  std::span<const Complex> evaluate_unless_invalid(std::span<const double> point);
  /// The same without a new trace.
  tracing::Verdict replay(std::span<const double> point);
  [[nodiscard]] std::vector<Value> outputs() const;
  /// What a value of the last trace is at this point.
  [[nodiscard]] Value value_now(const Value& traced) const;
  /// Whether the outputs keep six digits when the numbers that the engine gave move by their rounding.
  bool has_six_digits();
  [[nodiscard]] const tracing::Tape& tape() const { return *trace_.tape; }

  /// As `Tape::pull_back`. It always gives something: see `PreparedQuery::gradient`.
  void gradient(std::span<const Complex> weights, std::span<double> result);
  /// See `PreparedQuery::jacobian`. With `needs_digits`, each entry has six digits, or there is an error.
  std::vector<Complex> jacobian(std::size_t count, const Describe& describe, bool needs_digits);
  /// If set, `jacobian` spends about so many seconds in 256 bits, and gives NaN for an entry that then has
  /// some digits but not six.
  std::optional<double> seconds_for_digits;
  /// For the first inputs, their parts as `tails::apart` has them.
  std::vector<std::pair<double, double>> input_parts;
  /// `jacobian` in 256 bits, at a point that rounds to the present one. False as for `replay_big`.
  bool big_jacobian(std::span<const BigFloat> point, std::span<BigComplex> jacobian, tracing::BigPass pass);

 private:
  struct Trace {
    std::shared_ptr<tracing::Tape> tape;
    std::vector<Value> shapes;
    /// For how many of the first inputs it is known that a change keeps the tables normalized.
    std::size_t free_inputs = 0;
    /// For each part of each entry of the Jacobian, at how many points it was found to be zero.
    std::vector<std::uint8_t> times_zero;
    /// The same function with its constants held, once that has been tried; null if it cannot be had.
    std::optional<std::shared_ptr<tracing::Tape>> held_tape;
  };
  struct Side;
  class SlopeDigits;

  Trace trace(std::span<const double> point, bool holds_constants = false);
  static tracing::Verdict run(const Trace& trace, std::span<const double> point, tracing::Replay replay);
  void return_to_point();
  void trace_point();

  // In jacobian.cpp
  /// Whether an eigenvalue may be a power of a small input, which doubles take for 0.
  [[nodiscard]] bool may_lose_eigenvalues() const;
  bool keeps_normalization(std::size_t count, const std::vector<bool>& is_skipped);
  Side side(std::size_t input, double sign);
  std::vector<Complex> at_kink(std::size_t input, const Describe& describe);
  /// Gives about the most that rounding moves a slope by, if it `needs_digits`.
  double fill_smooth(std::vector<Complex>& jacobian, const std::vector<bool>& is_kink, bool needs_digits);

  // In slope_digits.cpp
  void settle_digits(std::vector<Complex>& jacobian, const std::vector<bool>& is_kink, double noise);

  // In big_slopes.cpp
  [[nodiscard]] std::vector<BigFloat> big_point(unsigned variant) const;
  /// The tape with its constants held, at the present point; or null.
  const tracing::Tape* held_tape();
  /// 1 or -1 for a side on which the tape holds as these inputs move together, or else 0.
  double open_side(std::span<const std::size_t> inputs);
  /// The slopes of the outputs as they do, for each unit that the first of them moves.
  [[nodiscard]] std::optional<std::vector<BigComplex>> big_slopes(const tracing::Tape& tape,
                                                                  std::span<const BigFloat> point,
                                                                  std::span<const std::size_t> inputs,
                                                                  double side, bool is_kink,
                                                                  const tracing::BigPass& pass) const;

  Program* program_;
  Record record_;
  Trace trace_;
  std::vector<double> point_;
  std::vector<Complex> numbers_;
  /// Whether the tape's registers are those of `point_`.
  bool is_at_point_ = false;
  /// The last Jacobian before what looked like rounding was dropped from it; empty if that is not known.
  std::vector<Complex> undropped_;
};

/// How far to move a number in order to see what happens beside it.
double probing_step(double number);

}  // namespace qpn
