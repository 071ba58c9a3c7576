#include "query/search/search.hpp"

#include <nlopt.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <numbers>
#include <numeric>
#include <random>

namespace qpn::search {
namespace {

struct Run {
  const Objective& objective;
  nlopt_opt optimizer;
  Found best;
  double worst = -HUGE_VAL;
  std::exception_ptr failure;

  static double evaluate(unsigned count, const double* point, double* /*gradient*/, void* data) {
    auto& run = *static_cast<Run*>(data);
    try {
      if (const auto value = run.objective({point, count})) {
        if (*value < run.best.value) run.best = {{point, point + count}, *value};
        run.worst = std::max(run.worst, *value);
        return *value;
      }
    } catch (...) {
      // An exception must not pass through NLopt, which is written in C.
      run.failure = std::current_exception();
      nlopt_force_stop(run.optimizer);
    }
    return run.best.point.empty() ? 0 : run.worst + (run.worst - run.best.value) + 1;
  }
};

bool is_bounded(const Parameter& parameter) { return std::isfinite(parameter.high - parameter.low); }

}  // namespace

Found minimize(std::span<const Parameter> parameters, const Objective& objective, std::uint64_t seed,
               double good_enough) {
  constexpr int starts = 8, evaluations_per_parameter = 300;
  const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimizer(
      nlopt_create(NLOPT_LN_BOBYQA, parameters.size()), nlopt_destroy);
  Run run{objective, optimizer.get()};
  std::vector<double> point, lows, highs, steps;
  for (const auto& parameter : parameters) {
    point.push_back(parameter.start);
    lows.push_back(parameter.low);
    highs.push_back(parameter.high);
    steps.push_back(is_bounded(parameter) ? (parameter.high - parameter.low) / 5
                                          : std::max(0.5, std::abs(parameter.start) / 10));
  }
  nlopt_set_min_objective(run.optimizer, Run::evaluate, &run);
  nlopt_set_lower_bounds(run.optimizer, lows.data());
  nlopt_set_upper_bounds(run.optimizer, highs.data());
  nlopt_set_initial_step(run.optimizer, steps.data());
  nlopt_set_maxeval(run.optimizer, evaluations_per_parameter * static_cast<int>(parameters.size()));
  nlopt_set_stopval(run.optimizer, good_enough);
  const auto descend = [&](double precision) {
    double value = 0;
    nlopt_set_xtol_rel(run.optimizer, precision);
    nlopt_set_xtol_abs1(run.optimizer, precision);
    nlopt_optimize(run.optimizer, point.data(), &value);
    if (run.failure) std::rethrow_exception(run.failure);
  };

  // Rough descents choose the valley, and one fine descent finds its floor.
  std::mt19937_64 random(seed);
  for (int start = 0; start < starts && run.best.value > good_enough; ++start) {
    descend(start == 0 ? 1e-13 : 1e-4);
    for (std::size_t i = 0; i < point.size(); ++i) {
      const auto& parameter = parameters[i];
      const double share = std::ldexp(static_cast<double>(random() >> 11U), -53);
      point[i] = is_bounded(parameter) ? std::lerp(parameter.low, parameter.high, share)
                                       : parameter.start + (2 * share - 1) * 2 * std::numbers::pi * steps[i];
    }
  }
  if (run.best.point.empty() || run.best.value <= good_enough) return run.best;
  point = run.best.point;
  for (auto& step : steps) step /= 1000;
  nlopt_set_initial_step(run.optimizer, steps.data());
  descend(1e-14);
  return run.best;
}

double boundary(double inside, double outside, const std::function<bool(double)>& holds) {
  constexpr int halvings = 60;
  for (int i = 0; i < halvings; ++i) {
    const double middle = std::midpoint(inside, outside);
    (holds(middle) ? inside : outside) = middle;
  }
  return inside;
}

}  // namespace qpn::search
