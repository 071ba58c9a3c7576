// Local minimization by NLopt: L-BFGS (Nocedal, 1980) where there is a gradient, and else BOBYQA (Powell,
// 2009) or Subplex (Rowan, 1990). NLopt's tolerances are absolute, so it is run in rounds, each in units in
// which the point is the origin, and the slope and the last round's move are 1.

#include "query/optimize/descent.hpp"

#include <exception>
#include <memory>
#include <numeric>
#include <utility>

#include "query/optimize/nlopt.hpp"
#include "query/optimize/nonsmooth.hpp"
#include "query/optimize/walls.hpp"

namespace qpn::optimize {
namespace {

class Descent {
 public:
  Descent(const Problem& problem, const Merit& merit, const Precision& precision, Point& point)
      : problem_(problem),
        merit_(merit),
        precision_(precision),
        point_(point),
        bounds_(problem.coordinates),
        trial_(point.size()),
        gradient_(point.size()),
        evaluations_left_(std::min<std::size_t>(2000 + 100 * point.size(), 20'000) *
                          (precision.relative < 1e-12 ? 4 : 1)) {}

  void run() {
    if (!measure()) return;
    if (slope_ == 0 && (!merit_.gradient || problem_.plain_count == point_.size()))
      descend_blindly(point_.size() <= few_coordinates ? NLOPT_LN_BOBYQA : NLOPT_LN_SBPLX);
    if (!merit_.gradient) return;
    follow_gradient();
    constexpr int most_slides = 4;
    for (int i = 0; i < most_slides && !has_run_away() && is_on_slope(); ++i) {
      const double before = value_;
      slide();
      radius_ = 1e-3;
      follow_gradient();
      if (before - value_ <= 100 * negligible()) break;
    }
  }

 private:
  [[nodiscard]] double negligible() const { return precision_.negligible(value_); }

  /// At a smooth minimum the slope falls with the root of the precision. At a kink or a slanted wall it
  /// stays.
  bool is_on_slope() {
    constexpr double kink = 1e-4;
    const auto is_steep = [&] {
      return std::isfinite(slope_) && slope_ > kink * problem_.size_of(value_, 1);
    };
    const bool follows = precision_.follows_kinks || (precision_.follows_walls && (has_walls_ || met_error_));
    if (!follows || point_.size() == 1 || !measure() || !is_steep()) return false;
    if (!has_walls_) return true;
    Continuation continuation(problem_, merit_, point_, slope_);
    for (std::size_t i = 0; i < problem_.plain_count; ++i)
      if (gradient_[i] != 0 && continuation.meets_upright_wall(i, -gradient_[i])) gradient_[i] = 0;
    measure_slope();
    return is_steep();
  }

  void slide() {
    Continuation continuation(problem_, merit_, point_, slope_);
    const Merit continued{[&](std::span<const double> point) { return continuation.value(point); },
                          [&](std::span<double> result) { continuation.gradient(result); }};
    // The zeros of a box stay, since they are its rank.
    constexpr double offset = 1e-3;
    Point moved = point_;
    for (std::size_t i = 0; i < moved.size(); ++i)
      if (i < problem_.plain_count || moved[i] != 0) moved[i] += offset * bounds_[i].scale * normal(random_);
    descend_along_kinks(bounds_, continued, precision_, moved);
    if (!continuation.value(moved)) return;
    const auto value = merit_.value(continuation.inside());
    if (!value || *value >= value_) return;
    value_ = *value;
    point_ = continuation.inside();
  }

  [[nodiscard]] bool has_run_away() const {
    for (std::size_t i = 0; i < problem_.plain_count; ++i)
      if (std::abs(point_[i]) > runaway_distance * problem_.coordinates[i].scale &&
          std::isinf(point_[i] > 0 ? bounds_[i].high : bounds_[i].low))
        return true;
    return value_ < -runaway_value;
  }

  /// Finds the value and the gradient at the point, if it is defined.
  bool measure() {
    merit_.recentre(point_);
    const auto value = merit_.value(point_);
    if (!value) return false;
    value_ = *value;
    if (merit_.gradient) merit_.gradient(gradient_);
    measure_slope();
    return true;
  }

  /// The length of the gradient along the coordinates that are free to follow it.
  void measure_slope() {
    slope_ = 0;
    for (std::size_t i = 0; i < point_.size(); ++i)
      if (gradient_[i] > 0 ? point_[i] > bounds_[i].low : point_[i] < bounds_[i].high)
        slope_ = std::hypot(slope_, gradient_[i] * bounds_[i].scale);
  }

  void follow_gradient() {
    constexpr int most_rounds = 100;
    // Upright walls are found in a round or two. Along any other the point only creeps.
    int wall_rounds_left = 4;
    for (int round = 0; round < most_rounds && evaluations_left_ > 0 && !has_run_away(); ++round) {
      if (!measure()) break;
      if (round % 8 == 1 && slope_ > 1e-2 * problem_.size_of(value_, 1)) equilibrate();
      if (has_walls_ || met_error_) has_walls_ = find_walls();
      if (has_walls_ && wall_rounds_left-- == 0) break;
      if (!std::isfinite(slope_) || slope_ * radius_ <= negligible()) break;
      const double before = value_;
      unit_ = slope_ * radius_;
      optimize(NLOPT_LD_LBFGS);
      if (value_ == before) {
        radius_ *= 1e-4;
      } else if (before - value_ > negligible()) {
        // A long move may be the start of a longer one.
        const double moved = distance_moved();
        radius_ = has_stalled_ ? 1e-3 * moved : moved;
      } else if (!met_error_) {
        break;
      }
    }
    for (std::size_t i = 0; i < problem_.plain_count; ++i) forget_wall(i);
  }

  /// Whether the gradient has had many more evaluations than a see-saw takes. Each wait is twice the last.
  bool is_see_saw_due() {
    if (merit_.table_count == 0 || ++since_see_saw_ < waits_ * (40 + 4 * merit_.table_count)) return false;
    since_see_saw_ = 0;
    waits_ *= 2;
    return true;
  }

  /// Gives each table in which the function is linear its best response, in turn. A gradient takes thousands
  /// of steps to choose between outcomes that are nearly as good. False if nothing is gained.
  bool see_saw() {
    constexpr int most_sweeps = 20;
    constexpr double linear = 1e-4;
    const double first = value_;
    Point ignored(point_.size());
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      const double before = value_;
      for (std::size_t table = 0; table < merit_.table_count && merit_.value(point_); ++table) {
        merit_.gradient(ignored);
        trial_ = point_;
        const double foretold = merit_.respond(table, trial_);
        const auto value = -foretold > negligible() ? merit_.value(trial_) : std::nullopt;
        if (!value || std::abs(*value - value_ - foretold) > -linear * foretold) continue;
        value_ = *value;
        point_ = trial_;
      }
      if (value_ == before) break;
    }
    return value_ < first;
  }

  void forget_wall(std::size_t i) {
    bounds_[i].low = problem_.coordinates[i].low;
    bounds_[i].high = problem_.coordinates[i].high;
  }

  /// Shortens the unit of each number along which the function curves sharply. A time in seconds beside an
  /// angle is more than L-BFGS can learn.
  void equilibrate() {
    if (problem_.plain_count > few_coordinates || point_.size() == 1) return;
    Point nearby(point_.size());
    trial_ = point_;
    for (std::size_t i = 0; i < problem_.plain_count; ++i) {
      const double widest = problem_.coordinates[i].scale;
      const double step = 1e-6 * (point_[i] == 0 ? widest : std::min(widest, std::abs(point_[i])));
      trial_[i] = bounds_[i].clamp(point_[i] + std::copysign(step, gradient_[i]));
      if (trial_[i] != point_[i] && merit_.value(trial_)) {
        merit_.gradient(nearby);
        const double curvature = std::abs((nearby[i] - gradient_[i]) / (trial_[i] - point_[i]));
        const double unit = 10 * std::sqrt(problem_.size_of(value_, 1) / curvature);
        if (unit > 0) bounds_[i].scale = std::min(widest, unit);
      }
      trial_[i] = point_[i];
    }
    radius_ = std::max(radius_, 1e-2);
    measure_slope();
  }

  [[nodiscard]] double distance_moved() const {
    double distance = 0;
    for (std::size_t i = 0; i < point_.size(); ++i)
      distance = std::hypot(distance, (point_[i] - origin_[i]) / bounds_[i].scale);
    return distance;
  }

  /// Takes for a bound each place where one coordinate, on its way downhill, meets an error: 1, for a
  /// probability that was given no bounds. The others can then slide along it.
  bool find_walls() {
    constexpr int halvings = 44;
    bool found = false;
    trial_ = point_;
    for (std::size_t i = 0; i < problem_.plain_count && problem_.plain_count <= few_coordinates; ++i) {
      const auto is_defined = [&](double at) {
        trial_[i] = at;
        return merit_.value(trial_).has_value();
      };
      forget_wall(i);
      double inside = point_[i];
      double outside = bounds_[i].clamp(inside - std::copysign(radius_ * bounds_[i].scale, gradient_[i]));
      if (gradient_[i] != 0 && !is_defined(outside)) {
        for (int step = 0; step < halvings; ++step) {
          const double middle = std::midpoint(inside, outside);
          (is_defined(middle) ? inside : outside) = middle;
        }
        (gradient_[i] > 0 ? bounds_[i].low : bounds_[i].high) = inside;
        found = true;
      }
      trial_[i] = point_[i];
    }
    measure_slope();
    return found;
  }

  void descend_blindly(nlopt_algorithm algorithm) {
    unit_ = problem_.size_of(value_, 1);
    optimize(algorithm);
  }

  void optimize(nlopt_algorithm algorithm) {
    const std::size_t count = point_.size();
    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimizer(nlopt().nlopt_create(algorithm, count),
                                                                      nlopt().nlopt_destroy);
    if (!optimizer) throw std::bad_alloc();
    optimizer_ = optimizer.get();
    origin_ = point_;
    base_ = mark_ = value_;
    worst_ = since_mark_ = errors_ = 0;
    met_error_ = has_stalled_ = false;
    Point lows(count), highs(count), moves(count);
    for (std::size_t i = 0; i < count; ++i) {
      lows[i] = move_to(i, bounds_[i].low);
      highs[i] = move_to(i, bounds_[i].high);
    }
    nlopt().nlopt_set_min_objective(optimizer_, callback, this);
    nlopt().nlopt_set_lower_bounds(optimizer_, lows.data());
    nlopt().nlopt_set_upper_bounds(optimizer_, highs.data());
    if (algorithm == NLOPT_LD_LBFGS) {
      // Remembering a step costs four passes over the point at each later one.
      nlopt().nlopt_set_vector_storage(optimizer_, std::clamp<std::size_t>(2000 / count, 10, 40));
      patience_ = 12;
    } else {
      nlopt().nlopt_set_initial_step1(optimizer_, 1);
      nlopt().nlopt_set_xtol_abs1(optimizer_, std::max(precision_.relative, 1e-14));
      patience_ = 100 + 30 * count;
    }
    double ignored = 0;
    nlopt().nlopt_optimize(optimizer_, moves.data(), &ignored);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  [[nodiscard]] double move_to(std::size_t i, double place) const {
    return (place - origin_[i]) / (radius_ * bounds_[i].scale);
  }

  static double callback(unsigned count, const double* moves, double* gradient, void* data) {
    auto& descent = *static_cast<Descent*>(data);
    try {
      return descent.evaluate({moves, count}, {gradient, gradient != nullptr ? count : 0});
    } catch (...) {
      // An exception must not pass through NLopt, which is written in C.
      descent.failure_ = std::current_exception();
      nlopt().nlopt_force_stop(descent.optimizer_);
      return 0;
    }
  }

  double evaluate(std::span<const double> moves, std::span<double> gradient) {
    if (!gradient.empty() && is_see_saw_due() && see_saw()) nlopt().nlopt_force_stop(optimizer_);
    // NLopt ends its line search before it notices a stop.
    const bool has_stopped = nlopt().nlopt_get_force_stop(optimizer_) != 0;
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const auto& bounds = bounds_[i];
      trial_[i] = i >= problem_.plain_count            ? origin_[i] + moves[i] * radius_ * bounds.scale
                  : moves[i] <= move_to(i, bounds.low) ? bounds.low
                  : moves[i] >= move_to(i, bounds.high)
                      ? bounds.high
                      : bounds.clamp(origin_[i] + moves[i] * radius_ * bounds.scale);
    }
    const bool is_finite = std::ranges::all_of(trial_, [](double x) { return std::isfinite(x); });
    const auto value = has_stopped || !is_finite ? std::nullopt : merit_.value(trial_);
    if (!has_stopped) note(value);
    // So far from its origin, the units of a round no longer fit.
    constexpr double far = 1e4;
    if (value == value_ && std::ranges::any_of(moves, [](double move) { return std::abs(move) > far; }))
      nlopt().nlopt_force_stop(optimizer_);
    if (!value) {
      std::ranges::fill(gradient, 0);
      return 2 * worst_ - (value_ - base_) / unit_ + 1;
    }
    if (!gradient.empty()) merit_.gradient(gradient);
    for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] *= radius_ * bounds_[i].scale / unit_;
    const double scaled = std::clamp((*value - base_) / unit_, -runaway_value, runaway_value);
    worst_ = std::max(worst_, scaled);
    return scaled;
  }

  /// Keeps the best point, and ends a round that gains no more.
  void note(std::optional<double> value) {
    met_error_ = met_error_ || !value;
    // A line search that keeps meeting errors only creeps, until the wall that it meets has been found.
    constexpr std::size_t most_errors = 12;
    if (!value && merit_.gradient && problem_.plain_count <= few_coordinates && ++errors_ > most_errors)
      nlopt().nlopt_force_stop(optimizer_);
    if (value && *value < value_) {
      value_ = *value;
      point_ = trial_;
    }
    if (mark_ - value_ > negligible()) {
      mark_ = value_;
      since_mark_ = 0;
    }
    has_stalled_ = ++since_mark_ > patience_;
    evaluations_left_ -= evaluations_left_ > 0 ? 1 : 0;
    if (has_stalled_ || evaluations_left_ == 0 || has_run_away()) nlopt().nlopt_force_stop(optimizer_);
  }

  const Problem& problem_;
  const Merit& merit_;
  const Precision precision_;
  /// The best so far, with `value_`.
  Point& point_;
  /// The problem's, within any walls.
  std::vector<Coordinate> bounds_;
  Point origin_, trial_, gradient_;
  std::size_t evaluations_left_;
  std::size_t since_see_saw_ = 0, waits_ = 1;
  Random random_;
  double value_ = 0, slope_ = 0;

  // The round in hand: NLopt sees `(value - base_) / unit_`, at `(point - origin_) / (radius_ * scale)`.
  nlopt_opt optimizer_ = nullptr;
  double radius_ = 1, base_ = 0, unit_ = 1, worst_ = 0;
  /// The value at the last gain that was not negligible.
  double mark_ = 0;
  std::size_t since_mark_ = 0, patience_ = 0, errors_ = 0;
  bool met_error_ = false, has_stalled_ = false, has_walls_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void descend(const Problem& problem, const Merit& merit, const Precision& precision, Point& point) {
  Descent(problem, merit, precision, point).run();
}

}  // namespace qpn::optimize
