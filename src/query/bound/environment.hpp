#pragma once

#include "engine/engine.hpp"
#include "query/bound/net_type.hpp"

namespace qpn::bound {

/// A net with its unknown cut out. The unknown's outputs become inputs and its inputs outputs, so the
/// engine's answer for this net holds the coefficient of each of the unknown's coordinates (the link product
/// of Choi matrices).
class Environment {
 public:
  /// `whole` has the stand-in in place of the unknown. Throws a `query` error unless it has it just once.
  Environment(const NetType& type, const StandIn& stand_in, const Qbn& whole, Engine& engine);

  /// Whether the unknown can reach any of these names, or the question's evidence.
  [[nodiscard]] bool influences(const Question& question, std::span<const NameId> names) const;

  /// For each value of `names`, which may repeat, the state of `qubits` times its probability with the
  /// evidence, in coordinates. Each is divided by `divisors[row % divisors.size()]`.
  std::vector<Functional> weights(Question question, std::span<const NameId> names,
                                  std::span<const NameId> qubits, std::span<const Weight> divisors);

  /// How far the engine's rounding may have moved the value of a functional that has this divisor.
  [[nodiscard]] double error_of(const Functional& functional, Weight divisor) const;

 private:
  /// A name of the unknown's, and what one step in its value adds to a cell or to a basis state.
  struct Port {
    NameId name;
    std::size_t size, stride;
    bool is_output;
  };

  void find_ports(const NetType& type, const Qbn& whole, std::span<const Qbn::Node> boxes);
  void add_block(const ScaledMatrix& block, Weight divisor, std::size_t cell, std::size_t guard_row,
                 std::span<Functional> entries) const;

  const Scenario& scenario_;
  Engine& engine_;
  Qbn net_;
  bool has_quantum_boxes_ = false;
  /// Whether a path through the boxes may be so improbable that it leaves no trace in a sum with the others.
  bool may_hide_terms_ = false;
  std::vector<bool> is_influenced_;
  std::vector<Port> classical_;
  /// The unknown's quantum outputs and inputs.
  std::vector<NameId> taken_, given_;
  /// For each of the unknown's basis states, the one over `taken_` and then `given_`.
  std::vector<std::size_t> states_;
  /// If the unknown runs under a condition: the names that this reads, the box's table, and where it does
  /// run.
  std::vector<Port> guards_;
  TablePtr guarded_;
  std::vector<bool> runs_{true};
};

}  // namespace qpn::bound
