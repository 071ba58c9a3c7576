#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/interrupt.hpp"
#include "tensor/plan/orders.hpp"
#include "tensor/plan/random.hpp"

namespace qpn::tensor {
namespace {

constexpr double final_coldness = 40;

/// A tree whose steps can be rotated: ((a, b), c) becomes ((a, c), b), which changes one tensor only.
class Annealer {
 public:
  Annealer(const Tree& tree, const Annealing& annealing)
      : tree_(tree), annealing_(annealing), random_(annealing.seed), marks_(tree.shape().index_count()) {
    for (Node node = 0; node < tree.node_count(); ++node) {
      const auto legs = tree.legs(node);
      vertices_.push_back(
          {{legs.begin(), legs.end()}, {}, tree.size(node), tree.outputs(node), 0, tree.is_function(node)});
      if (tree.is_leaf(node)) continue;
      const Merge children = vertices_.back().children = tree.children(node);
      if (children.right == no_node) continue;
      vertices_.back().work =
          work(tree.step(node), tree.is_function(children.left) || tree.is_function(children.right));
    }
  }

  Order run() {
    constexpr std::size_t stages = 16;
    for (std::size_t stage = 0; stage < stages; ++stage) {
      const double share = static_cast<double>(stage) / (stages - 1);
      set_coldness(annealing_.coldness * std::pow(final_coldness / annealing_.coldness, share * share));
      for (std::size_t sweep = 0; sweep < (annealing_.sweeps + stage) / stages; ++sweep) {
        check_interrupt();
        for (Node node = tree_.node_count(); node-- > tree_.leaf_count();) try_rotation(vertices_[node]);
      }
    }
    return order();
  }

 private:
  struct Vertex {
    std::vector<Index> legs;
    Merge children;
    double size;
    double outputs;
    double work;
    bool function;
  };

  [[nodiscard]] double work(const StepSize& step, bool function) const {
    const double plain = tree_.model().work(step, function);
    return step.result > annealing_.largest ? plain * 4 * step.result / annealing_.largest : plain;
  }

  void set_coldness(double coldness) {
    for (std::size_t i = 0; i < tolerances_.size(); ++i) {
      tolerances_[i] =
          std::pow((static_cast<double>(i) + 0.5) / static_cast<double>(tolerances_.size()), -1 / coldness);
    }
  }

  void try_rotation(Vertex& top) {
    if (top.children.right == no_node) return;
    const std::uint64_t bits = random_();
    Node* inner = &top.children.left;
    Node* outer = &top.children.right;
    if ((bits & 1U) != 0) std::swap(inner, outer);
    if (vertices_[*inner].children.right == no_node) std::swap(inner, outer);
    Vertex& middle = vertices_[*inner];
    if (middle.children.right == no_node) return;
    if ((bits & 2U) != 0) std::swap(middle.children.left, middle.children.right);
    const Vertex& a = vertices_[middle.children.left];
    const Vertex& b = vertices_[middle.children.right];
    const Vertex& c = vertices_[*outer];

    // The new middle has the legs of a and c that b or the top has too.
    enum : std::uint8_t { in_top = 1, in_b = 2, seen = 4 };
    const Shape& shape = tree_.shape();
    for (const Index index : top.legs) marks_[index] = in_top;
    for (const Index index : b.legs) marks_[index] |= in_b;
    // The products of the dimensions of a's and c's legs, by their marks.
    std::array<double, 8> sizes{1, 1, 1, 1, 1, 1, 1, 1};
    legs_.resize(a.legs.size() + c.legs.size());
    std::size_t rank = 0;
    for (const Vertex* side : {&a, &c}) {
      for (const Index index : side->legs) {
        const std::uint8_t mark = std::exchange(marks_[index], seen);
        sizes[mark] *= shape.dimension(index);
        legs_[rank] = index;
        rank += (mark & (in_top | in_b)) != 0 ? 1 : 0;
      }
    }
    for (const Vertex* side : {&a, &b, &c}) {
      for (const Index index : side->legs) marks_[index] = 0;
    }

    const double size = sizes[in_top] * sizes[in_b] * sizes[in_top | in_b];
    const double lower = work({size * sizes[0] / std::max(a.outputs, c.outputs), a.size, c.size, size},
                              a.function || c.function);
    const double upper = work({b.size * sizes[in_top], size, b.size, top.size}, b.function);
    const double tolerance = tolerances_[(bits >> 2U) % tolerances_.size()];
    if (size >= widest || lower + upper > (middle.work + top.work) * tolerance) return;
    middle.legs.assign(legs_.begin(), legs_.begin() + static_cast<std::ptrdiff_t>(rank));
    middle.size = size;
    middle.work = lower;
    top.work = upper;
    std::swap(middle.children.right, *outer);
  }

  [[nodiscard]] Order order() const {
    // Parents come before their children here, so the reverse is an order.
    std::vector<Node> downwards{tree_.node_count() - 1};
    for (std::size_t next = 0; next < downwards.size(); ++next) {
      const Merge children = vertices_[downwards[next]].children;
      for (const Node child : {children.left, children.right}) {
        if (child != no_node && !tree_.is_leaf(child)) downwards.push_back(child);
      }
    }
    std::vector<Node> numbers(vertices_.size());
    const auto number = [&](Node node) {
      return node == no_node || tree_.is_leaf(node) ? node : numbers[node];
    };
    Order order;
    for (auto node = downwards.rbegin(); node != downwards.rend(); ++node) {
      numbers[*node] = tree_.leaf_count() + static_cast<Node>(order.size());
      order.push_back({number(vertices_[*node].children.left), number(vertices_[*node].children.right)});
    }
    return order;
  }

  const Tree& tree_;
  Annealing annealing_;
  Random random_;
  std::vector<Vertex> vertices_;
  std::vector<std::uint8_t> marks_;
  std::vector<Index> legs_;
  /// Equally likely bounds on the ratio of new work to old.
  std::array<double, 128> tolerances_{};
};

}  // namespace

double annealing_work(const Tree& tree) {
  double work = 1;
  for (Node node = tree.leaf_count(); node < tree.node_count(); ++node) {
    work += 40 + 4 * static_cast<double>(tree.legs(node).size());
  }
  return work;
}

Order anneal(const Tree& tree, const Annealing& annealing) {
  return tree.order().empty() ? Order{} : Annealer(tree, annealing).run();
}

}  // namespace qpn::tensor
