#include "tensor/plan/planner.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/diagnostic.hpp"
#include "tensor/memory.hpp"
#include "tensor/units.hpp"

namespace qpn::tensor {
namespace {

/// Plans are forgotten once they cover so many tensors between them.
constexpr std::size_t most_remembered = 400'000;
constexpr double surely_available = 32 << 20;

/// `shape` with a leaf of ones for each index asked for that the goal could not otherwise reach.
Shape padded(Shape shape, Goal goal, std::span<const Index> asked) {
  std::vector<bool> reached(shape.index_count());
  for (std::size_t tensor = 0; goal != Goal::draw && tensor < shape.tensor_count(); ++tensor) {
    if (goal == Goal::marginals && shape.is_function(tensor)) continue;
    for (const Index index : shape.indices(tensor)) reached[index] = true;
  }
  for (const Index index : asked) {
    if (!reached[index]) shape.add_tensor({&index, 1});
  }
  return shape;
}

double answer_bytes(const Job& job) {
  return answer_entries(job.shape, job.model.goal, job.asked) * job.model.entry_bytes();
}

}  // namespace

std::shared_ptr<Job> Planner::job(const Shape& shape, Goal goal, std::span<const Index> asked) {
  Shape whole = padded(shape, goal, asked);
  std::size_t key = whole.hash();
  for (const Index index : asked) key = key * 31 + index;
  for (auto [known, end] = jobs_.equal_range(key); known != end; ++known) {
    const Job& job = *known->second;
    if (job.model.goal == goal && std::ranges::equal(job.asked, asked) && job.shape == whole)
      return known->second;
  }
  if (remembered_ > most_remembered) {
    jobs_.clear();
    remembered_ = 0;
  }
  remembered_ += whole.tensor_count() + 16;
  CostModel model{tuning_, goal, shape.complex(), shape.big(), shape.big()};
  // A tree that serves many samples is worth a longer search.
  if (goal == Goal::draw)
    model.tuning.effort *= std::sqrt(shape.dimension(static_cast<Index>(shape.index_count() - 1)));
  Search search(whole, open_indices(goal, asked), model);
  auto job = std::make_shared<Job>(
      Job{std::move(whole), {asked.begin(), asked.end()}, model, std::move(search), {}});
  jobs_.emplace(key, job);
  return job;
}

Budget Planner::budget(double wanted) {
  auto bytes = static_cast<double>(settings_.memory);
  if (bytes == 0) {
    if (!available_ && 4 * (wanted + reserved) > surely_available)
      available_ = static_cast<double>(default_memory());
    bytes = available_.value_or(surely_available);
  }
  // Asking how many threads there are would start their library.
  const double cores = wanted > surely_available ? workers_.count() : 1;
  return {bytes - reserved, longest_work * cores * static_cast<double>(settings_.team.size),
          settings_.team.size};
}

void Planner::improve(Job& job, double rival) {
  job.search.improve(rival, budget(job.search.cost().peak_bytes).bytes, workers_, &for_hopeless_);
}

const Plan& Planner::fitted(Job& job, bool wide) {
  const Cost cost = job.search.cost();
  Budget limits = budget(cost.peak_bytes + answer_bytes(job));
  if (job.model.keeps_tensors() && job.model.goal != Goal::marginals) limits.ranks = 1;
  std::optional<Job::Fitted>& known = job.fitted[wide ? 1 : fuses ? 0 : 2];
  if (!known || known->budget != limits || known->searched != cost.work) {
    CostModel model = job.model;
    model.wide |= wide;
    model.fuses = fuses;
    known = {limits, cost.work,
             cost.work > limits.work ? Plan{.cost = cost}
                                     : fit(job.shape, job.asked, model, job.search.order(), limits)};
  }
  return known->plan;
}

Cost Planner::cost(Job& job, double rival) {
  improve(job, rival);
  Cost cost = job.search.cost();
  if (cost.work > rival || 2 * cost.peak_bytes < budget(cost.peak_bytes).bytes) return cost;
  const Plan& plan = fitted(job, false);
  if (plan.program) return plan.cost;
  cost.work = infinity;
  return cost;
}

const Plan& Planner::plan(Job& job, bool wide) {
  improve(job, infinity);
  const Plan& plan = fitted(job, wide);
  for_hopeless_ = hopeless_effort;
  if (plan.program) return plan;
  Cost cost = job.search.cost();
  cost.peak_bytes = reserved + std::max({cost.peak_bytes, plan.cost.peak_bytes, answer_bytes(job)});
  cost.work = std::max(cost.work, plan.cost.work);
  Budget limits = budget(cost.peak_bytes);
  limits.bytes += reserved;
  refuse(cost, limits);
}

void refuse(const Cost& cost, const Budget& budget) {
  std::string message = "this query is too large to answer exactly: ";
  if (!std::isfinite(cost.work) || cost.width >= std::log2(widest)) {
    message += fmt::format("every plan found needs a table of more than 2^{:.0f} numbers", std::log2(widest));
  } else {
    message +=
        fmt::format("the best plan found has width {:.1f} and needs {:.2g} operations and {} of memory",
                    cost.width, cost.operations, show_bytes(cost.peak_bytes));
    if (cost.work > budget.work)
      message += fmt::format(", and would take at least {}", show_duration(cost.work * 1e-9));
  }
  Error error = Error(Code::limit, message).hint("ask about fewer names at once, or observe more of them");
  if (cost.peak_bytes <= budget.bytes || cost.peak_bytes > 1e4 * std::max(budget.bytes, 1e9))
    throw std::move(error);
  throw std::move(error).hint(
      fmt::format("it may use {} now; `--memory` sets that", show_bytes(budget.bytes)));
}

}  // namespace qpn::tensor
