#include "read/import/unitaries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numbers>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "base/linear/spectral.hpp"
#include "base/text.hpp"

namespace qpn {
namespace {

using Gate = formats::Circuit::Gate;

constexpr std::size_t widest_matrix = formats::Circuit::widest_matrix;
/// The most arguments of any standard gate.
constexpr std::size_t most_arguments = 4;

/// The library's name for a gate that OpenQASM has several names for.
std::string_view library_name(std::string_view name) {
  if (name == "U" || name == "u3") return "u";
  if (name == "u1" || name == "phase") return "p";
  if (name == "cu1" || name == "cphase") return "cp";
  return name == "CX" ? "cx" : name;
}

/// The library has states, measurements and noise too.
bool is_gate(const TablePtr& table, std::string_view name) {
  constexpr std::array<std::string_view, 4> channels{"depolarize", "bit_flip", "phase_flip",
                                                     "amplitude_damp"};
  return table && std::ranges::count(channels, name) == 0 && !table->shape.quantum_in.empty() &&
         table->shape.quantum_in == table->shape.quantum_out;
}

Matrix matrix_of(const Table& table) {
  return kraus_operators(operation_at(table, 0, 0), table.shape).front();
}

TablePtr standard_table(const Gate& gate, const GateLibrary& library) {
  const auto name = library_name(gate.name);
  const auto attempt = [&](std::span<const double> arguments) -> TablePtr {
    try {
      auto table = library(name, arguments);
      return is_gate(table, name) ? table : nullptr;
    } catch (const Error&) {
      // The gate's own errors would point into the library; those below point at the call.
      return nullptr;
    }
  };
  const auto mismatch = [&](std::size_t needed, std::size_t given, std::string_view noun) {
    return Error(Code::import, gate.span,
                 fmt::format("`{}` takes {}, not {}", gate.name, counted(needed, noun), given));
  };
  if (auto table = attempt(gate.arguments)) {
    if (table->shape.quantum_in.size() != gate.targets)
      throw mismatch(table->shape.quantum_in.size(), gate.targets, "qubit");
    return table;
  }
  for (std::size_t count = 0; count <= most_arguments; ++count) {
    if (!attempt(std::vector<double>(count))) continue;
    if (count != gate.arguments.size()) throw mismatch(count, gate.arguments.size(), "argument");
    throw Error(Code::import, gate.span,
                fmt::format("the angles of `{}` are too large to evaluate", gate.name));
  }
  throw Error(Code::import, gate.span,
              fmt::format("`{}` is not a standard gate, and is not defined before this", gate.name));
}

/// The principal power, which takes each eigenvalue's angle in (-π, π].
Matrix power(const Matrix& unitary, double exponent) {
  if (exponent == -1) return adjoint(unitary);
  // The Hermitian part of a turned unitary shares its eigenvectors, unless the turn makes two eigenvalues
  // mirror images. Of several turns, the one that best diagonalizes the unitary is taken.
  Matrix basis;
  Matrix diagonal;
  double least_error = INFINITY;
  for (int turn = 1; turn <= 16 && least_error > 1e-14; ++turn) {
    auto hermitian = std::polar(1.0, static_cast<double>(turn)) * unitary;
    hermitian += adjoint(hermitian);
    auto vectors = spectrum(hermitian).vectors;
    const auto rotated = adjoint(vectors) * unitary * vectors;
    Matrix kept(rotated.rows, rotated.rows);
    for (std::size_t i = 0; i < kept.rows; ++i) kept(i, i) = rotated(i, i);
    if (const double error = distance(rotated, kept); error < least_error) {
      least_error = error;
      basis = std::move(vectors);
      diagonal = std::move(kept);
    }
  }
  for (std::size_t i = 0; i < diagonal.rows; ++i) {
    const double angle = std::arg(diagonal(i, i));
    const double turns = (angle < 1e-12 - std::numbers::pi ? 1 : angle / std::numbers::pi) / 2 * exponent;
    diagonal(i, i) = flush(std::polar(1.0, 2 * std::numbers::pi * std::fmod(turns, 1)), 1);
  }
  return basis * diagonal * adjoint(basis);
}

/// A gate's matrix on some of `width` qubits, as a matrix on them all.
Matrix widened(const Matrix& gate, std::span<const std::uint32_t> qubits, std::size_t width) {
  const auto spread = [&](std::size_t value) {
    std::size_t bits = 0;
    for (auto qubit = qubits.rbegin(); qubit != qubits.rend(); ++qubit, value /= 2)
      bits |= (value % 2) << (width - 1 - *qubit);
    return bits;
  };
  Matrix wide(std::size_t{1} << width, std::size_t{1} << width);
  for (std::size_t rest = 0; rest < wide.rows; ++rest) {
    if ((rest & spread(gate.rows - 1)) != 0) continue;
    for (std::size_t row = 0; row < gate.rows; ++row)
      for (std::size_t column = 0; column < gate.rows; ++column)
        wide(rest | spread(row), rest | spread(column)) = gate(row, column);
  }
  return wide;
}

Matrix product_matrix(const Gate& gate, const formats::Circuit& circuit, std::span<const TablePtr> tables) {
  if (gate.targets > widest_matrix)
    throw Error(Code::limit, gate.span,
                fmt::format("a fractional power needs a gate of at most {} qubits", widest_matrix));
  auto product = Matrix::identity(std::size_t{1} << gate.targets);
  for (const auto& factor : gate.factors) {
    check_interrupt();
    const auto& table = *tables[factor.subject];
    const auto qubits =
        std::span(circuit.operands).subspan(factor.first_operand, table.shape.quantum_in.size());
    product = widened(matrix_of(table), qubits, gate.targets) * product;
  }
  return product;
}

TablePtr table_of(const Gate& gate, const formats::Circuit& circuit, std::span<const TablePtr> earlier,
                  const GateLibrary& library) {
  std::string title = gate.name;
  Matrix matrix;
  if (gate.base == Gate::Base::standard) {
    auto table = standard_table(gate, library);
    if (gate.powers.empty() && gate.controls.empty()) return table;
    title = table->title;
    matrix = matrix_of(*table);
  } else if (gate.base == Gate::Base::phase) {
    matrix = Matrix(1, 1, {flush(std::polar(1.0, gate.arguments.front()), 1)});
  } else {
    matrix = product_matrix(gate, circuit, earlier);
  }
  for (const double exponent : gate.powers) {
    matrix = power(matrix, exponent);
    title =
        exponent == -1 ? fmt::format("inv @ {}", title) : fmt::format("pow({:.6g}) @ {}", exponent, title);
  }
  const auto controls = has_joined_controls(gate) ? std::vector<bool>{true} : gate.controls;
  for (auto control = controls.rbegin(); control != controls.rend(); ++control)
    title.insert(0, *control ? "ctrl @ " : "negctrl @ ");
  return unitary_table(std::move(title), controlled(matrix, controls));
}

}  // namespace

bool has_joined_controls(const Gate& gate) {
  return gate.controls.size() > 1 && gate.controls.size() + gate.targets > widest_matrix;
}

std::vector<TablePtr> gate_tables(const formats::Circuit& circuit, const GateLibrary& library) {
  std::vector<TablePtr> tables;
  tables.reserve(circuit.gates.size());
  for (const auto& gate : circuit.gates) {
    check_interrupt();
    tables.push_back(table_of(gate, circuit, tables, library));
  }
  return tables;
}

TablePtr unitary_table(std::string title, Matrix unitary) {
  const std::vector<std::uint32_t> qubits(std::countr_zero(unitary.rows), 2);
  return std::make_shared<Table>(Table{std::move(title),
                                       {.quantum_in = qubits, .quantum_out = qubits},
                                       Operations{{Kraus{std::move(unitary)}}}});
}

Matrix controlled(const Matrix& unitary, const std::vector<bool>& controls) {
  std::size_t block = 0;
  for (const bool control : controls) block = 2 * block + (control ? 1 : 0);
  auto whole = Matrix::identity(unitary.rows << controls.size());
  const auto corner = block * unitary.rows;
  for (std::size_t row = 0; row < unitary.rows; ++row)
    for (std::size_t column = 0; column < unitary.rows; ++column)
      whole(corner + row, corner + column) = unitary(row, column);
  return whole;
}

}  // namespace qpn
