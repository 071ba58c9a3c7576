#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "oracle/random_net.hpp"
#include "tensor/tuning.hpp"

namespace qpn::testing {

inline const Matrix pauli_x(2, 2, {0, 1, 1, 0}), pauli_z(2, 2, {1, 0, 0, -1});

inline TablePtr share(Shape shape, decltype(Table::entries) entries) {
  return std::make_shared<const Table>(Table{{}, std::move(shape), std::move(entries)});
}

inline TablePtr gate(const Matrix& unitary, const std::vector<std::uint32_t>& dimensions) {
  return share({.quantum_in = dimensions, .quantum_out = dimensions}, Operations{{Kraus{unitary}}});
}

inline Matrix ry(double angle) {
  const double cos = std::cos(angle / 2), sin = std::sin(angle / 2);
  return {2, 2, {cos, -sin, sin, cos}};
}

/// A net in which each register starts at its first basis state.
struct Circuit {
  explicit Circuit(const std::vector<std::uint32_t>& dimensions) {
    for (const std::uint32_t dimension : dimensions) {
      Matrix ket(dimension, 1);
      ket(0, 0) = 1;
      registers.push_back(oracle::add_name(net, Sort::qudit(dimension)));
      net.add_node(share({.quantum_out = {dimension}}, Operations{{Kraus{ket}}}), {}, {&registers.back(), 1});
    }
    net.outputs = registers;
  }

  void apply(const TablePtr& table, const std::vector<std::size_t>& on) {
    std::vector<NameId> inputs, outputs;
    for (const std::size_t at : on) {
      inputs.push_back(registers[at]);
      outputs.push_back(registers[at] = oracle::add_name(net, net.names[index(registers[at])].sort));
    }
    net.add_node(table, inputs, outputs);
    net.outputs = registers;
  }

  Qbn net;
  std::vector<NameId> registers;
};

/// Takes small networks down the paths of large ones.
inline tensor::Tuning low_thresholds(oracle::Random& random) {
  tensor::Tuning tuning;
  if (random.one_in(2)) tuning.tiny_operations = 0;
  if (random.one_in(3)) tuning.gemm_operations = tuning.gemm_side = 1;
  tuning.stem_entries = 2 << random.below(3);
  tuning.block_packets = 8 << random.below(6);
  if (random.one_in(4)) {
    tuning.threaded_work = 0;
    tuning.chunk_work = 1;
  }
  tuning.vector_width = 2U << random.below(3);
  return tuning;
}

}  // namespace qpn::testing
