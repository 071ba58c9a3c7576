// The digits of a Jacobian. An entry that is far above the rounding of its terms has them. Any other is found
// again with other roundings, and if that moves it, as a difference quotient in 256 bits.

#include <algorithm>
#include <map>

#include "base/rounding.hpp"
#include "engine/precision/exact_tables.hpp"
#include "engine/precision/settle.hpp"
#include "language/trace/big_replay.hpp"
#include "language/value/tails.hpp"
#include "query/digits/refine.hpp"
#include "query/prepared/traced_function.hpp"

namespace qpn {
namespace {

/// The real or the imaginary part of the slope of one output by one input.
struct SlopePart {
  std::size_t output;
  bool is_imaginary;
  friend auto operator<=>(const SlopePart&, const SlopePart&) = default;

  [[nodiscard]] double of(Complex z) const { return is_imaginary ? z.imag() : z.real(); }
  void set(Complex& z, double part) const { is_imaginary ? z.imag(part) : z.real(part); }
};

/// A zero that has been found at so many points is taken to be one at all points.
constexpr std::uint8_t enough_points = 2;

/// What it takes to set up a contraction in 256 bits.
constexpr double least_replay_seconds = 1e-3;
/// A look takes three replays, and most need a second variant.
constexpr double replays_per_look = 6;
constexpr double seconds_for_steady_slopes = 0.1;

Error slope_is_lost() {
  return Error(Code::imprecise,
               "this derivative is what is left of terms that nearly cancel, and fewer than six of its "
               "digits can be found")
      .hint("take it of the small quantity itself, or by fewer numbers at once");
}

}  // namespace

class TracedFunction::SlopeDigits {
 public:
  SlopeDigits(TracedFunction& function, std::vector<Complex>& jacobian, const std::vector<bool>& is_kink)
      : function_(function), jacobian_(jacobian), is_kink_(is_kink), count_(is_kink.size()) {}

  void settle(double noise) {
    find_doubts(noise);
    if (doubts_.empty() && suspicions_.empty()) return;
    const auto is_nonzero = [&](const Doubt& doubt) {
      return value_of(doubt) != 0 && !is_kink_[doubt.input];
    };
    if (std::ranges::any_of(doubts_, is_nonzero)) measure();
    doubts_.insert(doubts_.end(), suspicions_.begin(), suspicions_.end());

    // Inputs whose slopes all look like zero are tried together.
    std::map<std::size_t, std::vector<const Doubt*>> by_input;
    std::map<std::size_t, Group> steady;
    for (const Doubt& doubt : doubts_)
      (doubt.is_steady ? steady[doubt.input].doubts : by_input[doubt.input]).push_back(&doubt);
    std::map<std::vector<SlopePart>, Group> zeros;
    std::vector<Group> groups;
    for (const auto& [input, own] : by_input) {
      std::vector<SlopePart> parts;
      for (const Doubt* doubt : own) parts.push_back(doubt->part);
      const bool looks_zero = std::ranges::all_of(
          own, [&](const Doubt* doubt) { return std::abs(value_of(*doubt)) <= doubt->error; });
      Group& group = looks_zero ? zeros[parts] : groups.emplace_back();
      group.inputs.push_back(input);
      group.doubts.insert(group.doubts.end(), own.begin(), own.end());
      group.is_needed |=
          !looks_zero || std::ranges::any_of(own, [](const Doubt* doubt) { return doubt->is_large; });
    }
    for (auto& [parts, group] : zeros) groups.push_back(std::move(group));
    // Time that cannot serve them all would fill only a few of many gaps.
    if (seconds_left_ && static_cast<double>(groups.size()) * seconds_per_look() > *seconds_left_)
      seconds_left_ = 0;
    const double for_zeros = has_faint_input() || function_.tape().is_nearly_certain()
                                 ? needed_seconds
                                 : function_.tape().seconds_for_zeros();
    for (const Group& group : groups)
      look_into(group, (group.is_needed ? needed_seconds : for_zeros) / static_cast<double>(groups.size()),
                group.is_needed || for_zeros >= needed_seconds);
    if (!seconds_left_) seconds_left_ = seconds_for_steady_slopes;
    for (auto& [input, group] : steady) {
      group.inputs = {input};
      look_into(group, *seconds_left_, false);
    }
    if (!unconfirmed_.empty()) restore_steady();
  }

 private:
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

  [[nodiscard]] bool has_tails() const {
    return std::ranges::any_of(function_.input_parts, tails::has_slight_rest);
  }

  [[nodiscard]] bool has_faint_input() const {
    return has_tails() || std::ranges::any_of(function_.point_, [](double x) {
             return x != 0 && std::abs(x) < faint_amplitude * faint_amplitude;
           });
  }

  /// Whether its third power may be lost beside 1, which may then be an eigenvalue.
  [[nodiscard]] bool has_small_input() const {
    constexpr double small = 1e-3;
    return std::ranges::any_of(function_.point_, [](double x) {
      return x != 0 && std::min(std::abs(x), std::abs(1 - x)) < small && x != 1;
    });
  }

  void find_doubts(double noise) {
    const auto& tape = function_.tape();
    std::vector<bool> is_live;
    constexpr double margin = 16, small = 1e-3;
    // An eigenvalue that is lost in rounding has a slope, times its logarithm.
    const double steepness = tape.has_entropies() ? 10 : small;
    doubts_all_ = has_tails() || tape.loses_digits();
    suspects_all_ = !seconds_left_ && has_small_input() && tape.may_drop_eigenvalues();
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
        const double error = margin * (noise * growth + double_rounding * largest);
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

  /// The slopes with the last bit of the point and of each result moved one way; none if the tape does not
  /// hold then.
  std::vector<Complex> rounded_slopes(int direction, tracing::Replay replay) {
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

  /// Raises `moved` to what a shaken replay shows. False if the tape does not hold then.
  bool add_shaking(tracing::Replay replay, std::span<double> moved) {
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

  /// Replaces the bounds by how far the slopes move with those last bits.
  void measure() {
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

  /// The slopes of the doubtful parts along one direction, in which the first input moves at unit speed.
  std::optional<std::vector<BigFloat>> along(const Group& group, double side, unsigned variant,
                                             double seconds) {
    const auto slopes_by = [&](const tracing::Tape& tape) {
      return function_.big_slopes(tape, function_.big_point(variant), group.inputs, side,
                                  is_kink_[group.inputs[0]], {variant, seconds});
    };
    const tracing::Tape* held =
        variant >= ExactTables::first_variant && !seconds_left_ ? function_.held_tape() : nullptr;
    auto found = held != nullptr ? slopes_by(*held) : std::nullopt;
    if (found)
      ExactTables::note_use();
    else
      found = slopes_by(function_.tape());
    if (!found) return std::nullopt;
    std::vector<BigFloat> parts;
    for (const Doubt* doubt : std::span(group.doubts).first(group.doubts.size() / group.inputs.size())) {
      const BigComplex& slope = (*found)[doubt->part.output];
      parts.push_back(doubt->part.is_imaginary ? slope.imag() : slope.real());
    }
    return parts;
  }

  [[nodiscard]] double seconds_per_replay() const { return function_.tape().cost() * 1e-9 * big_slowdown; }
  [[nodiscard]] double seconds_per_look() const {
    return replays_per_look * std::max(seconds_per_replay(), least_replay_seconds);
  }

  void look_into(const Group& group, double seconds, bool is_needed) {
    if (seconds_left_) seconds = *seconds_left_ -= seconds_per_look();
    const bool is_affordable = seconds_per_replay() < seconds;
    const double side = is_affordable ? function_.open_side(group.inputs) : 0;
    if (is_affordable && side == 0 && group.inputs.size() > 1) return split(group, seconds, is_needed);
    auto first = side != 0 ? along(group, side, 0, seconds / replays_per_look) : std::nullopt;
    if (!first) return give_up(group, is_needed);
    std::vector<Weight> largest(first->size());
    const ExactTables on_the_tape({});
    const Settled settled = qpn::settle([&](unsigned variant) {
      auto found = variant == 0 ? std::move(first) : along(group, side, variant, needed_seconds);
      if (!found) throw slope_is_lost();
      for (std::size_t k = 0; k < found->size(); ++k)
        largest[k] = std::max(largest[k], modulus(to_weight((*found)[k])));
      return std::move(*found);
    });
    // Beside rare evidence, rounding accounts for a slope that no reader would take for 0.
    for (std::size_t k = 0; k < largest.size() && !seconds_left_; ++k)
      if (is_zero(settled.values[k]) && Weight{tolerance * group.doubts[k]->scale()} < largest[k])
        throw slope_is_lost();
    if (std::ranges::all_of(settled.values, is_zero)) return set_to_zero(group);
    if (group.inputs.size() > 1) return split(group, seconds, is_needed);
    for (std::size_t k = 0; k < settled.values.size(); ++k) {
      const Doubt& doubt = *group.doubts[k];
      is_zero(settled.values[k]) ? set_to_zero(doubt)
                                 : doubt.part.set(jacobian_[place_of(doubt)], as_double(settled.values[k]));
    }
    for (const std::size_t k : settled.imprecise) lose(*group.doubts[k]);
  }

  void split(const Group& group, double seconds, bool is_needed) {
    const auto inputs = std::ssize(group.inputs) / 2,
               doubts = inputs * (std::ssize(group.doubts) / std::ssize(group.inputs));
    look_into({{group.inputs.begin(), group.inputs.begin() + inputs},
               {group.doubts.begin(), group.doubts.begin() + doubts}},
              seconds, is_needed);
    look_into({{group.inputs.begin() + inputs, group.inputs.end()},
               {group.doubts.begin() + doubts, group.doubts.end()}},
              seconds, is_needed);
  }

  void lose(const Doubt& doubt) {
    if (!function_.seconds_for_digits) throw slope_is_lost();
    doubt.part.set(jacobian_[place_of(doubt)], tracing::unknown.real());
  }

  void give_up(const Group& group, bool is_needed) {
    if (!seconds_left_ && is_needed) throw slope_is_lost();
    for (const Doubt* doubt : group.doubts) {
      if (doubt->is_steady) continue;
      if (std::abs(value_of(*doubt)) > doubt->error) {
        lose(*doubt);
        continue;
      }
      set_to_zero(*doubt);
      if (!is_kink_[doubt->input]) unconfirmed_.push_back(doubt);
    }
  }

  /// A slope that is a product of many factors is far below the bound on its error, and has all its digits.
  /// It stays as it is when roundings change and tables are disturbed, which the remains of a zero do not.
  void restore_steady() {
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

  void set_to_zero(const Group& group) {
    for (const Doubt* doubt : group.doubts) {
      // Big numbers must bear out what doubles were sure of.
      constexpr double sure = 1e3;
      if (std::abs(value_of(*doubt)) > sure * doubt->error) throw slope_is_lost();
      set_to_zero(*doubt);
    }
  }

  void set_to_zero(const Doubt& doubt) {
    doubt.part.set(jacobian_[place_of(doubt)], 0);
    times_zero(doubt) = std::min<int>(times_zero(doubt) + 1, enough_points);
  }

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

void TracedFunction::settle_digits(std::vector<Complex>& jacobian, const std::vector<bool>& is_kink,
                                   double noise) {
  // The values at other points and roundings are not shown.
  const Leniency lenient;
  SlopeDigits(*this, jacobian, is_kink).settle(noise);
}

}  // namespace qpn
