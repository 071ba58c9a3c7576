#include "oracle/simulator.hpp"

#include <algorithm>

#include "base/ids.hpp"

namespace qpn::oracle {
namespace {

/// A tensor factor of the state: a quantum name, or the reference that is entangled with a quantum input.
struct System {
  NameId name;
  std::size_t dimension;
  bool reference = false;

  friend bool operator==(const System&, const System&) = default;
};

struct World {
  std::vector<std::uint32_t> values;
  Matrix state;
};

std::size_t dimension_of(const std::vector<System>& systems) {
  std::size_t dimension = 1;
  for (const System& system : systems) dimension *= system.dimension;
  return dimension;
}

/// Adds to `result` the image of `state` under an operation on its last tensor factor.
void apply(const Operation& operation, std::size_t in, std::size_t out, const Matrix& state, Matrix& result) {
  const std::size_t rest = state.rows / in;
  // Entry (o, p) of the image of |i><j|.
  const auto image = [&](std::size_t i, std::size_t j, std::size_t o, std::size_t p) {
    if (const auto* choi = std::get_if<Choi>(&operation)) return choi->matrix(i * out + o, j * out + p);
    Complex sum = 0;
    for (const Matrix& kraus : std::get<Kraus>(operation)) sum += kraus(o, i) * std::conj(kraus(p, j));
    return sum;
  };
  for (std::size_t ij = 0; ij < in * in; ++ij) {
    for (std::size_t op = 0; op < out * out; ++op) {
      const std::size_t i = ij / in, j = ij % in, o = op / out, p = op % out;
      const Complex factor = image(i, j, o, p);
      for (std::size_t r = 0; r < rest && factor != 0.0; ++r)
        for (std::size_t s = 0; s < rest; ++s)
          result(r * out + o, s * out + p) += factor * state(r * in + i, s * in + j);
    }
  }
}

class Simulator {
 public:
  Simulator(const Qbn& net, const Question& question, std::span<const NameId> quantum_in)
      : names_(net.names), intervened_(question.intervened) {
    names_.insert(names_.end(), question.derived.names.begin(), question.derived.names.end());
    Matrix ket = Matrix::identity(1);
    for (const NameId name : quantum_in) {
      systems_.push_back({name, size(name), true});
      systems_.push_back({name, size(name)});
      ket = kron(ket, Matrix(size(name) * size(name), 1, Matrix::identity(size(name)).entries));
    }
    worlds_.push_back({std::vector<std::uint32_t>(names_.size()), ket * adjoint(ket)});
    for (std::size_t at = 0; at < names_.size(); ++at) {
      const auto name = static_cast<NameId>(at);
      if (!is_quantum(name) && (std::ranges::count(net.inputs, name) > 0 || is_intervened(name)))
        branch_on(name);
    }
  }

  void run(const Qbn& net) {
    for (const Qbn::Node& node : net.nodes) {
      std::vector<System> inputs, outputs;
      for (const NameId name : net.inputs_of(node))
        if (is_quantum(name)) inputs.push_back({name, size(name)});
      for (const NameId name : net.outputs_of(node))
        if (is_quantum(name)) outputs.push_back({name, size(name)});
      move_last(inputs);
      systems_.resize(systems_.size() - inputs.size());
      systems_.insert(systems_.end(), outputs.begin(), outputs.end());
      std::vector<World> next;
      for (const World& world : worlds_) {
        const std::size_t row = number(world, net.inputs_of(node));
        for (std::size_t outcome = 0; outcome < node.table->shape.outcomes(); ++outcome) {
          World after{world.values, Matrix(dimension_of(systems_), dimension_of(systems_))};
          apply(operation_at(*node.table, row, outcome), dimension_of(inputs), dimension_of(outputs),
                world.state, after.state);
          record(outcome, net.outputs_of(node), after);
          if (std::ranges::any_of(after.state.entries, [](Complex z) { return z != 0.0; }))
            next.push_back(std::move(after));
        }
      }
      worlds_ = std::move(next);
    }
  }

  std::vector<Matrix> gather(const Question& question, std::span<const NameId> open,
                             std::span<const NameId> quantum_in, std::span<const NameId> quantum_out) {
    std::vector<System> kept;
    for (const NameId name : quantum_in) kept.push_back({name, size(name), true});
    for (const NameId name : quantum_out) kept.push_back({name, size(name)});
    move_last(kept);
    std::size_t values = 1;
    for (const NameId name : open) values *= size(name);
    const std::size_t side = dimension_of(kept);
    std::vector<Matrix> result(values, Matrix(side, side));
    for (const World& world : worlds_) {
      double weight = 1;
      for (const auto& observation : question.observed)
        weight *= world.values[index(observation.name)] == observation.value;
      for (const auto& likelihood : question.likelihoods)
        weight *= likelihood.weights[world.values[index(likelihood.name)]];
      Matrix& sum = result[number(world, open)];
      for (std::size_t block = 0; block < world.state.rows; block += side)
        for (std::size_t i = 0; i < side; ++i)
          for (std::size_t j = 0; j < side; ++j) sum(i, j) += weight * world.state(block + i, block + j);
    }
    return result;
  }

 private:
  [[nodiscard]] std::size_t size(NameId name) const { return names_[index(name)].sort.size(); }
  [[nodiscard]] bool is_quantum(NameId name) const { return names_[index(name)].sort.is_quantum(); }
  [[nodiscard]] bool is_intervened(NameId name) const { return std::ranges::count(intervened_, name) > 0; }

  /// The values of the classical ones of `names`, as one number.
  [[nodiscard]] std::size_t number(const World& world, std::span<const NameId> names) const {
    std::size_t result = 0;
    for (const NameId name : names)
      if (!is_quantum(name)) result = result * size(name) + world.values[index(name)];
    return result;
  }

  void record(std::size_t outcome, std::span<const NameId> names, World& world) const {
    for (auto name = names.rbegin(); name != names.rend(); ++name) {
      if (is_quantum(*name)) continue;
      if (!is_intervened(*name)) world.values[index(*name)] = outcome % size(*name);
      outcome /= size(*name);
    }
  }

  void branch_on(NameId name) {
    const std::vector<World> before = worlds_;
    for (std::uint32_t value = 1; value < size(name); ++value) {
      for (World world : before) {
        world.values[index(name)] = value;
        worlds_.push_back(std::move(world));
      }
    }
  }

  void move_last(const std::vector<System>& last) {
    std::vector<System> order = systems_;
    for (const System& system : last) std::erase(order, system);
    order.insert(order.end(), last.begin(), last.end());
    if (order == systems_) return;
    // Where each basis state of the new order was in the old.
    std::vector<std::size_t> old{0};
    for (const System& system : order) {
      const std::size_t stride = dimension_of({std::ranges::find(systems_, system) + 1, systems_.end()});
      std::vector<std::size_t> longer;
      for (const std::size_t start : old)
        for (std::size_t value = 0; value < system.dimension; ++value)
          longer.push_back(start + value * stride);
      old = std::move(longer);
    }
    for (World& world : worlds_) {
      const Matrix before = world.state;
      for (std::size_t i = 0; i < old.size(); ++i)
        for (std::size_t j = 0; j < old.size(); ++j) world.state(i, j) = before(old[i], old[j]);
    }
    systems_ = std::move(order);
  }

  std::vector<Variable> names_;
  std::vector<NameId> intervened_;
  std::vector<System> systems_;
  std::vector<World> worlds_;
};

}  // namespace

std::vector<Matrix> operators(const Qbn& net, const Question& question, std::span<const NameId> open,
                              std::span<const NameId> quantum_in, std::span<const NameId> quantum_out) {
  Simulator simulator(net, question, quantum_in);
  simulator.run(net);
  simulator.run(question.derived);
  return simulator.gather(question, open, quantum_in, quantum_out);
}

std::vector<double> joint(const Qbn& net, const Question& question, std::span<const NameId> open) {
  std::vector<double> result;
  for (const Matrix& matrix : operators(net, question, open, {}, {})) result.push_back(matrix(0, 0).real());
  return result;
}

}  // namespace qpn::oracle
