#pragma once

#include <array>
#include <memory>
#include <optional>
#include <unordered_map>

#include "tensor/plan/search.hpp"
#include "tensor/plan/slicing.hpp"
#include "tensor/settings.hpp"

namespace qpn::tensor {

/// All that is known of how to reach one goal on one shape.
struct Job {
  /// The caller's, followed by any leaves of ones that the goal needs.
  Shape shape;
  std::vector<Index> asked;
  CostModel model;
  Search search;

  struct Fitted {
    Budget budget;
    /// The search's work when this was made.
    double searched;
    Plan plan;
  };
  /// For plain numbers, for wide ones, and for plain ones without fusing.
  std::array<std::optional<Fitted>, 3> fitted;
};

/// Makes plans, and remembers them by shape.
class Planner {
 public:
  Planner(const Settings& settings, const Tuning& tuning, Workers& workers)
      : settings_(settings), tuning_(tuning), workers_(workers) {}

  /// With the cheap orders tried.
  std::shared_ptr<Job> job(const Shape& shape, Goal goal, std::span<const Index> asked);
  /// After a search, with slicing; the work is infinite if no plan fits.
  Cost cost(Job& job, double rival);
  /// A plan with a program, or a `limit` error. Valid as long as `job` is left alone.
  const Plan& plan(Job& job, bool wide);
  /// The budget for a job that would like `wanted` bytes. The system is not asked about a small one.
  Budget budget(double wanted);

  /// Bytes that the caller holds, which count against the budget.
  double reserved = 0;
  /// As in `CostModel`, for the plans that are asked for.
  bool fuses = true;

 private:
  void improve(Job& job, double rival);
  const Plan& fitted(Job& job, bool wide);

  const Settings& settings_;
  Tuning tuning_;
  Workers& workers_;
  std::unordered_multimap<std::size_t, std::shared_ptr<Job>> jobs_;
  std::size_t remembered_ = 0;
  std::optional<double> available_;
  /// The nanoseconds that all the searches before one run or refusal may spend on plans that could never
  /// finish.
  static constexpr double hopeless_effort = 2e9;
  double for_hopeless_ = hopeless_effort;
};

/// The error for a job that would take `cost`, which is past `budget`.
[[noreturn]] void refuse(const Cost& cost, const Budget& budget);

}  // namespace qpn::tensor
