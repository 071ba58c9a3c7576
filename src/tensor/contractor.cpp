#include "tensor/contractor.hpp"

#include <algorithm>
#include <utility>

#include "tensor/kernel/scalar.hpp"
#include "tensor/run/components.hpp"
#include "tensor/run/entries.hpp"
#include "tensor/run/sums.hpp"

namespace qpn::tensor {
namespace {

Cost cheap_cost(Job& job) { return job.search.cost(); }

Cost cost_of(Runner& runner, const Shape& shape, Task task, std::span<const Index> asked,
             const std::function<Cost(Job&)>& of_job) {
  if (task == Task::maximize) return cost_after_sums(runner, shape, asked, Goal::maximum, of_job);
  return of_job(*runner.planner.job(shape,
                                    task == Task::contract  ? Goal::contract
                                    : task == Task::squares ? Goal::squares
                                                            : Goal::marginals,
                                    asked));
}

Choice samples_of(Runner& runner, const Network<double>& network, const ChoiceRequest& request) {
  const Shape& shape = network.shape();
  if (std::ranges::count(signed_tensors(network), true) == 0)
    return choose_from_root(runner, shape, network.leaves(), request);
  const double after_sums = cost_after_sums(runner, shape, request.asked, Goal::sample, cheap_cost).work;
  if (const auto in_turn = shape_in_turn(runner, shape, request, after_sums))
    return draw_in_turn(runner, *in_turn, network.leaves(), request);
  return choose_after_sums(runner, shape, network.leaves(), request);
}

}  // namespace

struct Contractor::State : Runner {
  using Runner::Runner;
};

Contractor::Contractor(const Settings& settings, const Tuning& tuning)
    : state_(std::make_unique<State>(settings, tuning)) {}
Contractor::~Contractor() = default;

Cost Contractor::estimate(const Shape& shape, Task task, std::span<const Index> asked) {
  return cost_of(*state_, shape, task, asked, cheap_cost);
}

Cost Contractor::plan(const Shape& shape, Task task, std::span<const Index> asked, double rival) {
  return cost_of(*state_, shape, task, asked, [&](Job& job) { return state_->planner.cost(job, rival); });
}

void Contractor::disturb(double share, std::uint64_t seed) {
  state_->disturbance = share;
  state_->disturbance_state = seed;
  state_->planner.fuses = share == 0;
}

Contraction<double> Contractor::contract(const Network<double>& network, std::span<const Index> open) {
  return sums<double>(*state_, network.shape(), network.leaves(), Goal::contract, open);
}

Contraction<Complex> Contractor::contract(const Network<Complex>& network, std::span<const Index> open) {
  return sums<Complex>(*state_, network.shape(), network.leaves(), Goal::contract, open);
}

Contraction<BigFloat> Contractor::contract(const Network<BigFloat>& network, std::span<const Index> open) {
  return sums<BigFloat>(*state_, network.shape(), network.leaves(), Goal::contract, open);
}

Contraction<BigComplex> Contractor::contract(const Network<BigComplex>& network,
                                             std::span<const Index> open) {
  return sums<BigComplex>(*state_, network.shape(), network.leaves(), Goal::contract, open);
}

Contraction<double> Contractor::squares(const Network<Complex>& network, std::span<const Index> open,
                                        std::span<const Index> hidden) {
  return sum_squares(*state_, network.shape(), network.leaves(), open, hidden);
}

Contraction<double> Contractor::marginals(const Network<double>& network, std::span<const Index> asked) {
  return sums<double>(*state_, network.shape(), network.leaves(), Goal::marginals, asked);
}

Contraction<BigFloat> Contractor::marginals(const Network<BigFloat>& network, std::span<const Index> asked) {
  return sums<BigFloat>(*state_, network.shape(), network.leaves(), Goal::marginals, asked);
}

Maximum Contractor::maximize(const Network<double>& network, std::span<const Index> asked) {
  const std::vector<Index> chosen = with_determined(network, asked);
  Choice best = choose_after_sums(*state_, network.shape(), network.leaves(), {chosen});
  best.values.resize(asked.size());
  return {best.weight, std::move(best.values)};
}

Draws Contractor::sample(const Network<double>& network, std::span<const Index> asked, std::size_t count,
                         std::uint64_t seed) {
  Random random(seed);
  Choice drawn = samples_of(*state_, network, {asked, count, &random});
  return {drawn.weight, std::move(drawn.values)};
}

}  // namespace qpn::tensor
