#pragma once

#include <bit>
#include <cmath>
#include <memory>
#include <vector>

#include "oracle/random_net.hpp"

/// Small nets, box by box.
namespace qpn::sketch {

using Names = std::vector<NameId>;

template <class Entries>
TablePtr table(Shape shape, Entries entries) {
  return std::make_shared<const Table>(Table{"", std::move(shape), std::move(entries)});
}

/// From the qubits of its columns to those of its rows.
inline TablePtr gate(const Matrix& matrix) {
  const auto qubits = [](std::size_t dimension) {
    return std::vector<std::uint32_t>(std::countr_zero(dimension), 2);
  };
  return table({.quantum_in = qubits(matrix.columns), .quantum_out = qubits(matrix.rows)},
               Operations{{Kraus{matrix}}});
}

inline TablePtr flip(double p) { return table({.classical_out = {2}}, Probabilities{{1 - p, p}}); }
inline TablePtr noisy_copy(double p) {
  return table({.classical_in = {2}, .classical_out = {2}}, Probabilities{{1 - p, p, p, 1 - p}});
}
inline TablePtr ry(double angle) {
  const double c = std::cos(angle / 2), s = std::sin(angle / 2);
  return gate(Matrix(2, 2, {c, -s, s, c}));
}
inline TablePtr zero() { return gate(Matrix(2, 1, {1, 0})); }
inline TablePtr cx() { return gate(Matrix(4, 4, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0})); }
inline TablePtr measure() {
  return table({.quantum_in = {2}, .classical_out = {2}},
               Operations{{Kraus{Matrix(1, 2, {1, 0})}, Kraus{Matrix(1, 2, {0, 1})}}});
}

struct Builder {
  Qbn net;

  /// Gives the classical outputs and then the quantum ones.
  Names box(const TablePtr& entries, const Names& inputs = {}) {
    Names outputs;
    for (const std::uint32_t size : entries->shape.classical_out)
      outputs.push_back(oracle::add_name(net, Sort::range(0, size)));
    for (const std::uint32_t size : entries->shape.quantum_out)
      outputs.push_back(oracle::add_name(net, Sort::qudit(size)));
    net.add_node(entries, inputs, outputs);
    return outputs;
  }

  void apply(const TablePtr& entries, NameId& a) { a = box(entries, {a})[0]; }
  void apply(const TablePtr& entries, NameId& a, NameId& b) {
    const Names outputs = box(entries, {a, b});
    a = outputs[0];
    b = outputs[1];
  }

  Names zeros(std::size_t count) {
    Names qubits;
    while (qubits.size() < count) qubits.push_back(box(zero())[0]);
    return qubits;
  }
};

}  // namespace qpn::sketch
