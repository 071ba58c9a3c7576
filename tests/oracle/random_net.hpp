#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "qbn/qbn.hpp"
#include "qbn/table.hpp"

namespace qpn::oracle {

/// Seeded draws that are the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  /// From 0 up to 1.
  double real() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  Complex complex() { return {2 * real() - 1, 2 * real() - 1}; }

  /// Removes one item and returns it.
  template <class T>
  T take(std::vector<T>& items) {
    std::swap(items[below(items.size())], items.back());
    T item = std::move(items.back());
    items.pop_back();
    return item;
  }

 private:
  std::mt19937_64 engine_;
};

/// A matrix with orthonormal columns: dense, or with the zeros of a permutation, a diagonal or a controlled
/// gate, or made of Hadamard gates, whose products cancel exactly.
Matrix random_isometry(Random& random, std::size_t rows, std::size_t columns);

/// A Q-cpt of this shape, in any of the forms that it may take. If `pure`, each operation has as few Kraus
/// operators as the shape allows.
TablePtr random_table(Random& random, const Shape& shape, bool pure = false);

struct NetOptions {
  std::size_t boxes = 8;
  /// The most values that all the classical names may have together.
  std::size_t values = 48;
  /// The largest dimension of the quantum names that are alive together; 1 for a classical net.
  std::size_t dimension = 8;
  std::size_t classical_inputs = 0;
  std::size_t quantum_inputs = 0;
  bool pure = false;
};

/// A net whose outputs are all its classical names but its inputs, and all its quantum names that are not
/// read.
Qbn random_net(Random& random, const NetOptions& options = {});

/// Adds a name that is spelt unlike the others.
NameId add_name(Qbn& net, Sort sort);

/// The quantum ones of `names`, or the classical ones.
std::vector<NameId> of_kind(const Qbn& net, std::span<const NameId> names, bool quantum);

}  // namespace qpn::oracle
