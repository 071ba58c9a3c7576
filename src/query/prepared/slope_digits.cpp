// Shares out the time for 256 bits among the slopes that are in doubt, and takes what they give.

#include "query/prepared/slope_digits.hpp"

#include <algorithm>
#include <map>

#include "engine/precision/exact_tables.hpp"
#include "engine/precision/settle.hpp"
#include "language/trace/big_replay.hpp"
#include "query/digits/refine.hpp"

namespace qpn {
namespace {

Error slope_is_lost() {
  return Error(Code::imprecise,
               "this derivative is what is left of terms that nearly cancel, and fewer than six of its "
               "digits can be found")
      .hint("take it of the small quantity itself, or by fewer numbers at once");
}

}  // namespace

void TracedFunction::SlopeDigits::settle(double noise) {
  find_doubts(noise);
  if (doubts_.empty() && suspicions_.empty()) return;
  const auto is_nonzero = [&](const Doubt& doubt) { return value_of(doubt) != 0 && !is_kink_[doubt.input]; };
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

std::optional<std::vector<BigFloat>> TracedFunction::SlopeDigits::along(const Group& group, double side,
                                                                        unsigned variant, double seconds) {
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

void TracedFunction::SlopeDigits::look_into(const Group& group, double seconds, bool is_needed) {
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

void TracedFunction::SlopeDigits::split(const Group& group, double seconds, bool is_needed) {
  const auto inputs = std::ssize(group.inputs) / 2,
             doubts = inputs * (std::ssize(group.doubts) / std::ssize(group.inputs));
  look_into({{group.inputs.begin(), group.inputs.begin() + inputs},
             {group.doubts.begin(), group.doubts.begin() + doubts}},
            seconds, is_needed);
  look_into({{group.inputs.begin() + inputs, group.inputs.end()},
             {group.doubts.begin() + doubts, group.doubts.end()}},
            seconds, is_needed);
}

void TracedFunction::SlopeDigits::lose(const Doubt& doubt) {
  if (!function_.seconds_for_digits) throw slope_is_lost();
  doubt.part.set(jacobian_[place_of(doubt)], tracing::unknown.real());
}

void TracedFunction::SlopeDigits::give_up(const Group& group, bool is_needed) {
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

void TracedFunction::SlopeDigits::set_to_zero(const Group& group) {
  for (const Doubt* doubt : group.doubts) {
    // Big numbers must bear out what doubles were sure of.
    constexpr double sure = 1e3;
    if (std::abs(value_of(*doubt)) > sure * doubt->error) throw slope_is_lost();
    set_to_zero(*doubt);
  }
}

void TracedFunction::SlopeDigits::set_to_zero(const Doubt& doubt) {
  doubt.part.set(jacobian_[place_of(doubt)], 0);
  times_zero(doubt) = std::min<int>(times_zero(doubt) + 1, enough_points);
}

void TracedFunction::settle_digits(std::vector<Complex>& jacobian, const std::vector<bool>& is_kink,
                                   double noise) {
  // The values at other points and roundings are not shown.
  const Leniency lenient;
  SlopeDigits(*this, jacobian, is_kink).settle(noise);
}

}  // namespace qpn
