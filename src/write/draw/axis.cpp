#include "write/draw/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace qpn::drawing {
namespace {

/// The share of a step by which rounding may miss a tick.
constexpr double tick_slack = 1e-9;

bool spans_decades(std::span<const double> values, bool has_bars) {
  std::vector<double> positive;
  for (const double value : values) {
    if (!std::isfinite(value) || (has_bars && value == 0)) continue;
    if (value <= 0) return false;
    positive.push_back(value);
  }
  if (positive.size() < 3) return false;
  std::ranges::sort(positive);
  // A curve that merely comes near 0 stays linear: a third of the values must be within 3% of the low end.
  // Bars are read by their lengths, so they need three decades, and curves two.
  const double least_ratio = has_bars ? 1e3 : 1e2;
  return positive.back() >= least_ratio * positive.front() * (1 - tick_slack) &&
         positive[(positive.size() - 1) / 3] <= 0.03 * positive.back();
}

}  // namespace

Axis::Axis(std::span<const double> values, Ends ends)
    : is_logarithmic_(spans_decades(values, ends == Ends::for_bars)), low_(HUGE_VAL), high_(-HUGE_VAL) {
  if (ends == Ends::for_bars && !is_logarithmic_) low_ = high_ = 0;
  for (const double value : values) {
    const double place = is_logarithmic_ ? std::log10(value) : value;
    if (!std::isfinite(place)) continue;
    low_ = std::min(low_, place);
    high_ = std::max(high_, place);
  }
  if (low_ > high_) low_ = high_ = 0;
  // The shortest bar needs a length too.
  if (ends == Ends::for_bars && is_logarithmic_) low_ -= 0.3;
  // What differs only by rounding is drawn as the constant that it is.
  if (high_ - low_ <= 1e-12 * std::abs(high_) + 1e-300) {
    const double room = std::abs(high_) < 1e-290 ? 1 : std::abs(high_) / 2;
    low_ -= high_ == 0 ? 0 : room;
    high_ += room;
  }
  const double rough = high_ / 6 - low_ / 6;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  step_ = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
  if (is_logarithmic_) step_ = std::max(step_, 1.0);
  if (ends == Ends::at_values) return;
  low_ = step_ * std::floor(low_ / step_ + tick_slack);
  high_ = step_ * std::ceil(high_ / step_ - tick_slack);
}

double Axis::share(double value) const {
  const double place = is_logarithmic_ ? std::clamp(std::log10(value), low_, high_) : value;
  return (place / 2 - low_ / 2) / (high_ / 2 - low_ / 2);
}

std::vector<Bar> Axis::ticks() const {
  constexpr std::size_t most_ticks = 12;
  std::vector<Bar> found;
  for (double n = std::ceil(low_ / step_ - tick_slack);
       n <= high_ / step_ + tick_slack && found.size() < most_ticks; ++n) {
    const double place = n == 0 ? 0.0 : n * step_;
    const double value = is_logarithmic_ ? std::pow(10, place) : place;
    const bool is_power = is_logarithmic_ && std::abs(place) > 3;
    found.push_back({is_power ? fmt::format("1e{:.0f}", place) : fmt::format("{:.14g}", value), value});
  }
  return found;
}

}  // namespace qpn::drawing
