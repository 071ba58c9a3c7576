#include "tensor/plan/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "tensor/plan/random.hpp"

namespace qpn::tensor {
namespace {

/// Where annealing starts. Only a hot start is free to widen the tree.
constexpr double hot = 3;
constexpr double warm = 5;
constexpr double cold = 8;

bool has_one_dimension(const Shape& shape) {
  for (Index index = 1; index < shape.index_count(); ++index) {
    if (shape.dimension(index) != shape.dimension(0)) return false;
  }
  return true;
}

}  // namespace

Search::Search(const Shape& shape, std::span<const Index> open, const CostModel& model) : model_(model) {
  find_core(shape, open);
  best_.cost = {infinity, infinity, std::log2(widest), infinity};
  // Each order is tried only if it could save more than it takes.
  const auto nodes = static_cast<double>(core_.tensor_count());
  const auto worth = [&](double effort) { return best_.cost.work * model_.tuning.effort > effort; };
  consider(swept(false));
  if (!worth(2000 * nodes) && std::isfinite(best_.cost.work)) return;
  consider(swept(true));
  const double swept_work = best_.cost.work;
  consider(eliminated({.weighted = true}, best_.cost.work));
  // Where a sweep beats one elimination, as on deep circuits, it beats the others.
  if (best_.cost.work < swept_work) {
    if (worth(4 * spent_) && !has_one_dimension(core_))
      consider(eliminated({.weighted = false}, best_.cost.work));
    if (worth(4 * spent_)) consider(eliminated({.weighted = true, .size_weight = 100}, best_.cost.work));
  }
  spent_at_gain_ = spent_;
}

void Search::find_core(const Shape& shape, std::span<const Index> open) {
  Tree tree(shape, open, model_);
  core_nodes_ = simplify(tree);
  prefix_ = tree.order();
  prefix_cost_ = tree.cost();
  prefix_nodes_ = tree.node_count();
  std::vector<Index> numbers(shape.index_count(), no_index);
  std::vector<Index> legs;
  for (const Node node : core_nodes_) {
    legs.clear();
    for (const Index index : tree.legs(node)) {
      if (numbers[index] == no_index) {
        numbers[index] = core_.add_index(shape.dimension(index));
        if (tree.is_open(index)) core_open_.push_back(numbers[index]);
      }
      legs.push_back(numbers[index]);
    }
    core_.add_tensor(legs, tree.outputs(node) > 1);
  }
}

Search::Candidate Search::finish(const Tree& tree, double effort) const {
  if (tree.order().size() + 1 < core_.tensor_count()) return {{}, {.work = infinity}, effort};
  return {tree.order(), tree.cost(), effort};
}

Search::Candidate Search::swept(bool backwards) const {
  Tree tree = core_tree();
  sweep(tree, backwards, best_.cost.work);
  return finish(tree, 100.0 * tree.node_count());
}

Search::Candidate Search::eliminated(const EliminationRule& rule, double bound) const {
  Tree tree = core_tree();
  const double effort = eliminate(tree, rule, bound);
  return finish(tree, effort);
}

Search::Candidate Search::restarted(std::uint64_t seed, double effort) const {
  Random random(seed);
  // A fresh order may be well behind the best until it too is annealed.
  Candidate best{{}, {.work = 30 * best_.cost.work}};
  double spent = 0;
  while (spent < effort / 3) {
    const bool weighted = uniform(random) < 0.5;
    const double size_weight = uniform(random) < 0.5 ? 0.001 : 2 * uniform(random);
    Candidate next = eliminated({weighted, size_weight, uniform(random), random()}, best.cost.work);
    spent += next.effort;
    if (next.cost.work < best.cost.work) best = std::move(next);
  }
  Candidate next = annealed(best.order.empty() ? best_.order : best.order, seed, effort - spent, warm);
  next.effort += spent;
  return next;
}

Search::Candidate Search::annealed(const Order& order, std::uint64_t seed, double effort,
                                   double coldness) const {
  const Tree start = core_tree(order);
  const double each = annealing_work(start);
  const double sweeps = std::max(4.0, std::floor(effort / each));
  const Order next = anneal(start, {.sweeps = static_cast<std::size_t>(sweeps),
                                    .coldness = coldness,
                                    .largest = coldness > hot ? start.largest() : widest,
                                    .seed = seed});
  return finish(core_tree(next), (sweeps + 6) * each);
}

void Search::consider(Candidate candidate) {
  spent_ += candidate.effort;
  if (candidate.cost.work < 0.85 * best_.cost.work) spent_at_gain_ = spent_;
  if (candidate.cost.work < best_.cost.work) best_ = std::move(candidate);
}

double Search::allowance(double rival, double memory) const {
  const double work = best_.cost.work;
  if (work > 1e12 * std::min(longest_work, rival)) return 0;
  const double stake = std::min(work, rival) * model_.tuning.effort;
  // A search that is still gaining goes on for longer, and one that may be hopeless ends soon.
  const double share = std::clamp(3 * spent_at_gain_, 0.05 * stake, 0.35 * stake);
  const bool feasible = work <= longest_work && best_.cost.peak_bytes <= memory;
  return std::min(share, std::clamp(feasible ? 0.02 * stake : 0, 1e9, 6e10));
}

void Search::improve(double rival, double memory, Workers& workers, double* for_hopeless) {
  while (core_.tensor_count() > 2 && 1.3 * spent_ < allowance(rival, memory)) {
    // Two tries a round, however many threads there are, so that the plan does not depend on them.
    const double effort = std::min(spent_, allowance(rival, memory) - spent_) / 2;
    const bool is_hopeless = for_hopeless != nullptr && best_.cost.work > longest_work;
    if (is_hopeless && 4 * effort > *for_hopeless) return;
    const double before = spent_;
    const std::uint64_t round = rounds_++;
    std::array<Candidate, 2> tries;
    workers.begin(4 * spent_, false);
    workers.share(tries.size(), 2 * effort, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        tries[i] = i == 0 && round % 2 == 0
                       ? restarted(round, effort)
                       : annealed(best_.order, 2 * round + i, effort, i == 0 ? hot : cold);
      }
    });
    for (Candidate& candidate : tries) consider(std::move(candidate));
    if (is_hopeless) *for_hopeless -= spent_ - before;
  }
}

Cost Search::cost() const {
  return {prefix_cost_.work + best_.cost.work, prefix_cost_.operations + best_.cost.operations,
          std::max(prefix_cost_.width, best_.cost.width), prefix_cost_.peak_bytes + best_.cost.peak_bytes};
}

Order Search::order() const {
  const auto leaves = static_cast<Node>(core_nodes_.size());
  const auto outer = [&](Node node) {
    return node < leaves ? core_nodes_[node] : node - leaves + prefix_nodes_;
  };
  Order order = prefix_;
  for (const Merge& merge : best_.order) order.push_back({outer(merge.left), outer(merge.right)});
  return order;
}

}  // namespace qpn::tensor
