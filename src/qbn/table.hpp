#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/linear/matrix.hpp"
#include "base/sort.hpp"

namespace qpn {

/// The sizes of a box's classical names and the dimensions of its quantum ones, each in written order.
/// A *row* is a value of all classical inputs and an *outcome* a value of all classical outputs; both,
/// like tensor factors, count with the last name varying fastest.
struct Shape {
  std::vector<std::uint32_t> classical_in;
  std::vector<std::uint32_t> quantum_in;
  std::vector<std::uint32_t> classical_out;
  std::vector<std::uint32_t> quantum_out;

  /// These four saturate at 2^62 instead of overflowing.
  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] std::size_t outcomes() const;
  [[nodiscard]] std::size_t dimension_in() const;
  [[nodiscard]] std::size_t dimension_out() const;

  void add_input(Sort sort) { (sort.is_quantum() ? quantum_in : classical_in).push_back(sort.size()); }
  void add_output(Sort sort) { (sort.is_quantum() ? quantum_out : classical_out).push_back(sort.size()); }
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// One input, and one output of the same sort that equals it.
struct Identity {
  friend bool operator==(Identity, Identity) = default;
};
/// No quantum names: the outcome of each row.
struct Deterministic {
  std::vector<std::uint32_t> outcomes;
  friend bool operator==(const Deterministic&, const Deterministic&) = default;
};
/// No quantum names: at `row * outcomes + outcome`, its probability.
struct Probabilities {
  std::vector<double> values;
  friend bool operator==(const Probabilities&, const Probabilities&) = default;
};
/// Textbook Kraus operators, `dimension_out` by `dimension_in`; none for the zero map. A ket is one
/// column, and the effect that projects on a ket is one row.
using Kraus = std::vector<Matrix>;
/// The matrix of Def. 4.1, over the quantum inputs and then the quantum outputs: the sum over i, j of
/// |i><j| ⊗ E(|i><j|). For an effect, that is its transpose.
struct Choi {
  Matrix matrix;
  friend bool operator==(const Choi&, const Choi&) = default;
};
/// A completely positive map, kept as it was written.
using Operation = std::variant<Kraus, Choi>;
/// Its Kraus operators, or its one Choi matrix.
inline std::span<const Matrix> matrices_of(const Operation& operation) {
  const auto* choi = std::get_if<Choi>(&operation);
  return choi != nullptr ? std::span(&choi->matrix, 1) : std::span(std::get<Kraus>(operation));
}
inline std::span<Matrix> matrices_of(Operation& operation) {
  auto* choi = std::get_if<Choi>(&operation);
  return choi != nullptr ? std::span(&choi->matrix, 1) : std::span(std::get<Kraus>(operation));
}
/// Some quantum names: at `row * outcomes + outcome`, its operation.
struct Operations {
  std::vector<Operation> maps;
  friend bool operator==(const Operations&, const Operations&) = default;
};

/// The Q-cpt of a box.
struct Table {
  /// What pictures and messages call it, such as `h` or `rx(0.3)`; may be empty.
  std::string title;
  Shape shape;
  std::variant<Identity, Deterministic, Probabilities, Operations> entries;
  /// Empty unless the table was made from traced values. Then, for each of its probabilities or of its
  /// matrices' entries in turn, the register of the tape that it comes from, or 0 if it is constant.
  std::vector<std::uint32_t> sources;
  /// Whether it gives a classical name its value from the branch that ran. Its last two classical inputs are
  /// then that same name within the branches, so an intervention on the name reaches their readers too.
  bool is_join = false;
  /// Whether it was written as a `cpt`, so that `tables` makes it unknown. It then holds probabilities.
  bool is_cpt = false;
  /// Whether its doubles are its definition, as in a box that a search found, and not the rounding of
  /// anything.
  bool is_exact = false;
};
using TablePtr = std::shared_ptr<const Table>;

/// How many entries the matrices of some operations have.
std::size_t entry_count(std::span<const Operation> operations);

/// The identity box's table; one object is shared by all sorts of one size and kind.
TablePtr identity_table(Sort sort);

/// The matrix of Def. 4.1 for an operation of a box of this shape.
Matrix choi_matrix(const Operation& operation, const Shape& shape);

/// Kraus operators for an operation; those of a Choi matrix come from its eigenvectors.
Kraus kraus_operators(const Operation& operation, const Shape& shape);

/// The operation of any kind of table at one row and outcome.
Operation operation_at(const Table& table, std::size_t row, std::size_t outcome);

}  // namespace qpn
