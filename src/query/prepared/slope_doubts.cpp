// What doubles can tell of the digits of slopes: a bound, and how far other roundings move them.

#include <algorithm>
#include <map>

#include "base/rounding.hpp"
#include "language/value/tails.hpp"
#include "query/prepared/slope_digits.hpp"

namespace qpn {

bool TracedFunction::SlopeDigits::has_tails() const {
  return std::ranges::any_of(function_.input_parts, tails::has_slight_rest);
}

bool TracedFunction::SlopeDigits::has_faint_input() const {
  return has_tails() || std::ranges::any_of(function_.point_, [](double x) {
           return x != 0 && std::abs(x) < faint_amplitude * faint_amplitude;
         });
}

void TracedFunction::SlopeDigits::find_doubts(double noise) {
  const auto& tape = function_.tape();
  std::vector<bool> is_live;
  constexpr double margin = 16, small = 1e-3;
  // An eigenvalue that is lost in rounding has a slope, times its logarithm.
  const double steepness = tape.has_entropies() ? 10 : small;
  doubts_all_ = has_tails() || tape.loses_digits();
  suspects_all_ = !seconds_left_ && function_.may_lose_eigenvalues();
  // An eigensolver rounds in proportion to the whole matrix, however small the outputs are.
  const double least_terms = tape.may_drop_eigenvalues() ? 1 : 0;
  for (std::size_t output = 0; output < function_.numbers_.size(); ++output) {
    const auto term = tape.outputs()[output];
    if (term.source == tracing::fixed) continue;
    const auto row = std::span(jacobian_).subspan(output * count_, count_);
    double largest = std::abs(function_.numbers_[output]);
    for (const Complex entry : row)
      largest = std::max({largest, std::abs(entry.real()), std::abs(entry.imag())});
    for (std::size_t input = 0; input < count_; ++input) {
      // A table may change as fast as the logarithm of a small number does.
      const double size = std::abs(function_.point_[input]);
      const double growth = std::max(size != 0 && size < small ? steepness / size : 1, loss_);
      const double error = margin * (noise * growth + double_rounding * std::max(largest, least_terms));
      for (const bool is_imaginary : {false, true}) {
        Doubt doubt{input, {output, is_imaginary}, error, largest};
        if (is_imaginary && tape.is_real(term)) continue;
        if (is_precise(value_of(doubt), error) && suspects_all_ && !doubts_all_) {
          doubt.is_steady = true;
          suspicions_.push_back(doubt);
          continue;
        }
        if (!doubts_all_ && is_precise(value_of(doubt), error)) continue;
        if (is_live.empty()) is_live = tape.live_inputs();
        if (!is_live[input]) continue;
        doubt.is_large = error > tolerance * doubt.scale();
        if (times_zero(doubt) >= enough_points && !doubt.is_large && std::abs(value_of(doubt)) <= error)
          doubt.part.set(row[input], 0);
        else
          doubts_.push_back(doubt);
      }
    }
  }
}

std::vector<Complex> TracedFunction::SlopeDigits::rounded_slopes(int direction, tracing::Replay replay) {
  auto nearby = function_.point_;
  for (std::size_t i = 0; i < count_; ++i)
    if (!is_kink_[i] && may_be_rounded(nearby[i]))
      nearby[i] = std::nextafter(nearby[i], scatter(nearby[i], direction) * HUGE_VAL);
  const ScopedRounding rounding(direction);
  function_.is_at_point_ = false;
  if (run(function_.trace_, nearby, replay) != tracing::Verdict::holds) return {};
  std::vector<Complex> slopes(jacobian_.size());
  function_.fill_smooth(slopes, is_kink_, false);
  return slopes;
}

bool TracedFunction::SlopeDigits::add_shaking(tracing::Replay replay, std::span<double> moved) {
  if (replay == tracing::Replay::shaken) function_.return_to_point();
  function_.is_at_point_ = false;
  if (run(function_.trace_, function_.point_, replay) != tracing::Verdict::holds) return false;
  std::vector<Complex> slopes(jacobian_.size());
  function_.fill_smooth(slopes, is_kink_, false);
  for (std::size_t k = 0; k < doubts_.size(); ++k)
    moved[k] = std::max(moved[k],
                        std::abs(part_in(slopes, doubts_[k]) - value_of(doubts_[k])) / tracing::shake_size);
  return true;
}

void TracedFunction::SlopeDigits::measure() {
  // A short tape has so few roundings that they may all agree by chance, and its look is quick.
  const bool is_short = seconds_per_replay() < least_replay_seconds;
  std::vector<double> moved(doubts_.size());
  for (const int direction : rounding_directions) {
    rounded_ = rounded_slopes(direction, tracing::Replay::strict);
    if (rounded_.empty()) return;
    for (std::size_t k = 0; k < doubts_.size(); ++k)
      moved[k] = std::max(moved[k], std::abs(part_in(rounded_, doubts_[k]) - value_of(doubts_[k])));
    // One direction is enough for slopes that even the bound leaves three digits, if they barely move.
    constexpr double ample = 256;
    const auto is_safe = [&](const Doubt& doubt, double move) {
      return is_steady(value_of(doubt), doubt.error) && is_precise(value_of(doubt), ample * move);
    };
    if (!doubts_all_ && !is_short && loss_ == 1 && std::ranges::equal(doubts_, moved, is_safe)) break;
  }
  // No rounding moves an answer that is just a table's entry, and two tables may move in step.
  if ((doubts_all_ || is_short) && !add_shaking(tracing::Replay::shaken, moved)) return;
  if (loss_ > 1 && !add_shaking(tracing::Replay::with_shaken_tables, moved)) return;
  const double margin = is_short && !seconds_left_ ? 32 : 8;
  for (std::size_t k = 0; k < doubts_.size(); ++k) {
    Doubt& doubt = doubts_[k];
    // Beside so small a number, what cancels is dropped alike in each direction.
    if (is_kink_[doubt.input] || value_of(doubt) == 0 || (doubt.is_large && has_faint_input())) continue;
    doubt.is_steady = is_precise(value_of(doubt), margin * moved[k]);
    if (!doubt.is_steady) doubt.error = margin * moved[k];
    doubt.is_large = doubt.error > tolerance * doubt.scale();
  }
  // An entropy drops small eigenvalues, and terms of second order, alike in each direction.
  if (suspects_all_ || (!seconds_left_ && function_.tape().has_entropies())) return;
  // What is far from the last bit of the terms, on either side, is no such difference. A few inputs can
  // afford a look as far down as a difference quotient sees.
  constexpr std::size_t few_inputs = 4;
  const double far_below = count_ <= few_inputs ? 1e-20 : 1e-6;
  std::erase_if(doubts_, [&](const Doubt& doubt) {
    // The root of a small number is steep, and sums of adjoints drop their last bits before it.
    const double size = std::abs(function_.point_[doubt.input]);
    const double reach = is_short && !seconds_left_ && size != 0 ? 4 / std::sqrt(std::min(size, 1.0)) : 4;
    const auto is_clear_of = [&](double terms) {
      const double last_bit = double_rounding * terms;
      return std::abs(value_of(doubt)) < far_below * last_bit ||
             is_precise(value_of(doubt), reach * last_bit);
    };
    // Beside rare evidence the terms are huge, and their sum drops small ones however it is rounded.
    const bool may_be_swamped = doubt.is_large && std::abs(value_of(doubt)) < doubt.error;
    return doubt.is_steady && !may_be_swamped && is_clear_of(doubt.scale()) && is_clear_of(doubt.largest);
  });
}

void TracedFunction::SlopeDigits::restore_steady() {
  const std::vector<Complex> slopes = function_.undropped_.empty()
                                          ? rounded_slopes(FE_UPWARD, tracing::Replay::strict)
                                          : function_.undropped_;
  if (slopes.empty()) return;
  std::map<const Doubt*, double> moved;
  const auto keep_steady_in = [&](const std::vector<Complex>& others) {
    std::erase_if(unconfirmed_, [&](const Doubt* doubt) {
      if (others.empty()) return true;
      const double slope = part_in(slopes, *doubt);
      moved[doubt] = std::max(moved[doubt], std::abs(part_in(others, *doubt) - slope));
      return !is_steady(slope, moved[doubt]);
    });
  };
  keep_steady_in(slopes);
  if (!unconfirmed_.empty())
    keep_steady_in(rounded_.empty() ? rounded_slopes(FE_DOWNWARD, tracing::Replay::strict) : rounded_);
  for (const int direction : rounding_directions)
    if (!unconfirmed_.empty()) keep_steady_in(rounded_slopes(direction, tracing::Replay::disturbed));
  for (const Doubt* doubt : unconfirmed_) {
    times_zero(*doubt) = 0;
    doubt->part.set(jacobian_[place_of(*doubt)], part_in(slopes, *doubt));
    if (!is_precise(value_of(*doubt), moved[doubt])) lose(*doubt);
  }
}

}  // namespace qpn
