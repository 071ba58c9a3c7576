#pragma once

#include <limits>

#include <span>
#include <vector>

#include "tensor/kernel/workers.hpp"
#include "tensor/plan/orders.hpp"

namespace qpn::tensor {

/// The work past which a job is refused: a day, for each core that shares it.
inline constexpr double longest_work = 86400e9;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The best order found so far for one shape. Effort is counted, not timed, so searches repeat exactly.
class Search {
 public:
  /// Tries the cheap orders.
  Search(const Shape& shape, std::span<const Index> open, const CostModel& model);

  /// Goes on until it has spent a small part of the lesser of its best work and `rival`. It takes more
  /// than a second or so only over a plan that fits in `memory`. While its plan is past
  /// `longest_work`, it spends no more than `for_hopeless`, if given, which it lessens by that.
  void improve(double rival, double memory, Workers& workers, double* for_hopeless = nullptr);

  /// The work is infinite, and there is no order, if every one tried had a tensor of `widest` entries.
  [[nodiscard]] Cost cost() const;
  [[nodiscard]] Order order() const;

 private:
  struct Candidate {
    Order order;
    Cost cost;
    double effort = 0;
  };

  void find_core(const Shape& shape, std::span<const Index> open);
  [[nodiscard]] Tree core_tree(const Order& order = {}) const { return {core_, core_open_, model_, order}; }
  [[nodiscard]] Candidate finish(const Tree& tree, double effort) const;
  [[nodiscard]] Candidate swept(bool backwards) const;
  [[nodiscard]] Candidate eliminated(const EliminationRule& rule, double bound) const;
  [[nodiscard]] Candidate restarted(std::uint64_t seed, double effort) const;
  [[nodiscard]] Candidate annealed(const Order& order, std::uint64_t seed, double effort,
                                   double coldness) const;
  [[nodiscard]] double allowance(double rival, double memory) const;
  void consider(Candidate candidate);

  CostModel model_;
  /// The merges that every order starts with, and the smaller network that they leave.
  Order prefix_;
  Cost prefix_cost_;
  Node prefix_nodes_ = 0;
  Shape core_;
  std::vector<Index> core_open_;
  std::vector<Node> core_nodes_;

  Candidate best_;
  double spent_ = 0;
  /// What had been spent when the work last fell by much.
  double spent_at_gain_ = 0;
  std::uint64_t rounds_ = 0;
};

}  // namespace qpn::tensor
