#include "read/import/unitaries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "base/linear/spectral.hpp"
#include "base/text.hpp"
#include "read/circuit/gate_names.hpp"

namespace qpn {
namespace {

using Gate = formats::Circuit::Gate;

constexpr std::size_t widest_matrix = formats::Circuit::widest_matrix;

Matrix matrix_of(const Table& table) {
  return kraus_operators(operation_at(table, 0, 0), table.shape).front();
}

/// The library's name for a standard gate that fits its call.
std::string_view checked_name(const Gate& gate, const formats::Circuit& circuit) {
  const auto* const standard = formats::standard_gate(gate.name);
  if (standard == nullptr && std::ranges::count(circuit.opaque_gates, gate.name) > 0)
    throw Error(Code::import, gate.span,
                fmt::format("`{}` is `opaque`, so the file does not say what it does", gate.name))
        .hint("define it with `gate`");
  if (standard == nullptr) {
    Error error(Code::import, gate.span,
                fmt::format("`{}` is not a standard gate, and is not defined before this", gate.name));
    if (const auto near = nearest_word(gate.name, formats::standard_gate_spellings()))
      throw std::move(error).hint(fmt::format("did you mean `{}`?", *near));
    throw std::move(error);
  }
  const auto require = [&](std::size_t needed, std::size_t given, std::string_view noun) {
    if (needed != given)
      throw Error(Code::import, gate.span,
                  fmt::format("`{}` takes {}, not {}", gate.name, counted(needed, noun), given));
  };
  require(standard->arguments, gate.arguments.size(), "argument");
  require(standard->qubits, gate.targets, "qubit");
  if (gate.shows_phase && gate.name == "U") return "qasm_u";
  if (gate.shows_phase && gate.name == "u3") return "qasm_u3";
  return gate.shows_phase && gate.name == "u2" ? "qasm_u2" : standard->name;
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

Matrix matrix_of(const Gate& gate, const std::vector<bool>& controls, const formats::Circuit& circuit,
                 const ImportOptions& options);

Matrix product_matrix(const Gate& gate, const formats::Circuit& circuit, const ImportOptions& options) {
  if (gate.targets > widest_matrix)
    throw Error(Code::limit, gate.span,
                fmt::format("a fractional power needs a gate of at most {} qubits", widest_matrix));
  auto product = Matrix::identity(std::size_t{1} << gate.targets);
  for (const auto& factor : gate.factors) {
    check_interrupt();
    const auto& inner = circuit.gates[factor.gate];
    const auto qubits = std::span(circuit.operands).subspan(factor.first_operand, inner.width());
    product = widened(matrix_of(inner, inner.controls, circuit, options), qubits, gate.targets) * product;
  }
  return product;
}

/// Derivatives do not pass through this.
Matrix matrix_of(const Gate& gate, const std::vector<bool>& controls, const formats::Circuit& circuit,
                 const ImportOptions& options) {
  auto arguments = gate.arguments;
  for (auto& argument : arguments)
    if (argument.handle != 0) argument = {options.inputs->fixed(argument)};
  Matrix matrix;
  if (gate.base == Gate::Base::standard)
    matrix = matrix_of(*options.gates->box(checked_name(gate, circuit), arguments).table);
  else if (gate.base == Gate::Base::phase)
    matrix = Matrix(1, 1, {flush(std::polar(1.0, arguments.front().value), 1)});
  else
    matrix = product_matrix(gate, circuit, options);
  for (const double exponent : gate.powers) matrix = power(matrix, exponent);
  return controlled(matrix, controls);
}

std::string title_of(const Gate& gate, const std::vector<bool>& controls) {
  std::string title = gate.name;
  for (const auto& argument : gate.arguments)
    title += fmt::format("{}{:.6g}", &argument == gate.arguments.data() ? "(" : ", ", argument.value);
  if (!gate.arguments.empty()) title += ')';
  for (const double exponent : gate.powers)
    title =
        exponent == -1 ? fmt::format("inv @ {}", title) : fmt::format("pow({:.6g}) @ {}", exponent, title);
  for (auto control = controls.rbegin(); control != controls.rend(); ++control)
    title.insert(0, *control ? "ctrl @ " : "negctrl @ ");
  return title;
}

Channel box_of(const Gate& gate, const formats::Circuit& circuit, const ImportOptions& options) {
  if (gate.base > Gate::Base::channel || (gate.width() == 0 && gate.base != Gate::Base::channel)) return {};
  auto& library = *options.gates;
  const auto name = gate.base == Gate::Base::standard ? checked_name(gate, circuit) : gate.name;
  const bool is_plain = gate.base != Gate::Base::product && gate.powers.empty() && gate.controls.empty();
  if (is_plain) return library.box(name, gate.arguments);
  const auto controls = has_joined_controls(gate) ? std::vector<bool>{true} : gate.controls;
  const bool varies =
      std::ranges::any_of(gate.arguments, [](formats::Real number) { return number.handle != 0; });
  if (varies &&
      std::ranges::all_of(gate.powers, [](double exponent) { return exponent == std::floor(exponent); }))
    return library.modified(name, gate.arguments,
                            std::accumulate(gate.powers.begin(), gate.powers.end(), 1.0, std::multiplies()),
                            controls, controls.size() + gate.targets);
  return {unitary_table(title_of(gate, controls), matrix_of(gate, controls, circuit, options)), nullptr};
}

}  // namespace

bool has_joined_controls(const Gate& gate) {
  return gate.controls.size() > 1 && gate.controls.size() + gate.targets > widest_matrix;
}

std::vector<Channel> gate_boxes(const formats::Circuit& circuit, const ImportOptions& options) {
  std::vector<Channel> boxes;
  boxes.reserve(circuit.gates.size());
  for (const auto& gate : circuit.gates) {
    check_interrupt();
    try {
      boxes.push_back(box_of(gate, circuit, options));
    } catch (Error& error) {
      error.locate(gate.span);
      throw;
    }
  }
  return boxes;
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
