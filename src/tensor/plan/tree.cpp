#include "tensor/plan/tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/interrupt.hpp"

namespace qpn::tensor {

Tree::Tree(const Shape& shape, std::span<const Index> open, const CostModel& model, const Order& order)
    : shape_(shape),
      model_(model),
      counts_(shape.index_count()),
      open_(shape.index_count()),
      marks_(shape.index_count()) {
  for (const Index index : open) open_[index] = 1;
  nodes_.reserve(2 * shape.tensor_count() + 1);
  order_.reserve(shape.tensor_count());
  for (Node leaf = 0; leaf < leaf_count(); ++leaf) {
    const auto start = static_cast<std::uint32_t>(legs_.size());
    for (const Index index : shape.indices(leaf)) {
      if (shape.dimension(index) == 1) continue;
      legs_.push_back(index);
      ++counts_[index];
    }
    const auto rank = static_cast<std::uint32_t>(legs_.size() - start);
    nodes_.push_back({start, rank, leaf, shape.size(shape.indices(leaf)) / outputs(leaf), 0});
  }
  for (const Merge& next : order) merge(next.left, next.right);
}

/// Calls `visit(index, sides that have it, whether it stays)` once for each index of the two nodes.
template <class Visit>
StepSize Tree::visit_union(Node left, Node right, Visit visit) {
  StepSize step{1, size(left), size(right), 1};
  for (const Node side : {left, right}) {
    if (side == no_node) continue;
    for (const Index index : legs(side)) ++marks_[index];
  }
  for (const Node side : {left, right}) {
    if (side == no_node) continue;
    // By position, since `visit` may move the legs.
    for (std::uint32_t leg = 0; leg < nodes_[side].rank; ++leg) {
      const Index index = legs_[nodes_[side].start + leg];
      const std::uint32_t sides = marks_[index];
      if (sides == 0) continue;
      marks_[index] = 0;
      const bool stays = counts_[index] > sides || is_open(index);
      step.operations *= shape_.dimension(index);
      if (stays) step.result *= shape_.dimension(index);
      visit(index, sides, stays);
    }
  }
  step.operations /= std::max(outputs(left), outputs(right));
  return step;
}

StepSize Tree::preview(Node left, Node right) {
  return visit_union(left, right, [](Index, std::uint32_t, bool) {});
}

Node Tree::merge(Node left, Node right) {
  check_interrupt();
  const Node node = node_count();
  const auto start = static_cast<std::uint32_t>(legs_.size());
  const StepSize made = visit_union(left, right, [&](Index index, std::uint32_t sides, bool stays) {
    counts_[index] -= sides - (stays ? 1 : 0);
    if (stays) legs_.push_back(index);
  });
  const auto rank = static_cast<std::uint32_t>(legs_.size() - start);
  nodes_.push_back({start, rank, node, made.result, made.operations});
  nodes_[left].above = node;
  if (right != no_node) nodes_[right].above = node;
  order_.push_back({left, right});
  work_ += model_.work(made, is_function(left) || is_function(right));
  operations_ += made.operations;
  largest_ = std::max(largest_, made.result);
  entries_ += made.result;
  return node;
}

void Tree::merge_all(std::vector<Node> roots) {
  std::ranges::sort(roots, [&](Node a, Node b) { return std::pair(size(a), a) > std::pair(size(b), b); });
  constexpr std::size_t most_compared = 8;
  while (roots.size() > 1 && largest_ < widest) {
    std::size_t first = roots.size() - 2;
    std::size_t second = roots.size() - 1;
    if (roots.size() > 2 && roots.size() <= most_compared) {
      double least = std::numeric_limits<double>::infinity();
      for (std::size_t j = roots.size() - 1; j > 0; --j) {
        for (std::size_t i = j; i-- > 0;) {
          const StepSize step = preview(roots[i], roots[j]);
          if (step.operations + step.result >= least) continue;
          least = step.operations + step.result;
          first = i;
          second = j;
        }
      }
    }
    roots[first] = merge(roots[first], roots[second]);
    roots.erase(roots.begin() + static_cast<std::ptrdiff_t>(second));
  }
}

Node Tree::root_of(Node node) {
  while (!is_root(node)) node = nodes_[node].above = nodes_[nodes_[node].above].above;
  return node;
}

void Tree::list_holders() {
  row_starts_.assign(shape_.index_count() + 1, 0);
  std::partial_sum(counts_.begin(), counts_.end(), row_starts_.begin() + 1);
  row_sizes_.assign(shape_.index_count(), 0);
  held_.resize(row_starts_.back());
  for (const Node root : roots()) {
    for (const Index index : legs(root)) held_[row_starts_[index] + row_sizes_[index]++] = root;
  }
}

std::span<const Node> Tree::holders(Index index) {
  if (row_starts_.empty()) list_holders();
  const std::span row(held_.data() + row_starts_[index], row_sizes_[index]);
  for (Node& node : row) node = root_of(node);
  if (row.size() > counts_[index]) {
    std::ranges::sort(row);
    row_sizes_[index] = static_cast<std::uint32_t>(std::unique(row.begin(), row.end()) - row.begin());
  }
  return row.first(counts_[index]);
}

std::vector<Node> Tree::roots() const {
  std::vector<Node> found;
  for (Node node = 0; node < node_count(); ++node) {
    if (is_root(node)) found.push_back(node);
  }
  return found;
}

StepSize Tree::step(Node node) const {
  const Merge merge = children(node);
  return {nodes_[node].operations, size(merge.left), size(merge.right), size(node)};
}

double Tree::work(Node node) const {
  const Merge merge = children(node);
  return model_.work(step(node), is_function(merge.left) || is_function(merge.right));
}

Cost Tree::cost() const {
  const double held = model_.keeps_tensors() ? entries_ + largest_ : std::min(entries_, 2 * largest_);
  const double bytes = held * model_.entry_bytes();
  return {work() + (model_.keeps_tensors() ? 0 : bytes * CostModel::fresh_byte),
          operations_ * model_.passes(), std::log2(largest_), bytes};
}

}  // namespace qpn::tensor
