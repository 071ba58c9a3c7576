#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/sources.hpp"

namespace qpn::formats {

/// A classical value that a circuit computes once, or its negation. Source 0 is the constant 0.
struct Signal {
  std::uint32_t source = 0;
  bool negated = false;

  static constexpr Signal constant(bool value) { return {0, value}; }
  [[nodiscard]] constexpr bool is_constant() const { return source == 0; }
  constexpr Signal operator!() const { return {source, !negated}; }
  friend auto operator<=>(const Signal&, const Signal&) = default;
};

/// A quantum circuit with its own gates, loops and registers expanded.
struct Circuit {
  /// The most qubits for which a matrix is made out of smaller gates.
  static constexpr std::size_t widest_matrix = 6;

  struct Register {
    std::string name;
    /// The number of its first qubit or bit; the others follow.
    std::uint32_t first = 0;
    std::uint32_t size = 0;
    /// False for a single qubit or bit, which has no index.
    bool indexed = true;
    Span span;
  };

  struct Step {
    enum class Kind : std::uint8_t { gate, measure, reset, conjunction, parity };
    Kind kind = Kind::gate;
    /// A gate, measurement or reset happens only where this is 1.
    Signal condition = Signal::constant(true);
    /// The operands of a conjunction or parity. A measurement that does not happen gives `left`.
    Signal left;
    Signal right;
    /// A position in `gates`, or else the source that the step produces.
    std::uint32_t subject = 0;
    /// Where the step's qubits start in `operands`; a measurement or reset has one.
    std::uint32_t first_operand = 0;
    Span span;
  };

  /// A unitary: a base, raised to each of `powers` in turn, under `controls`.
  struct Gate {
    enum class Base : std::uint8_t { standard, phase, product };
    Base base = Base::standard;
    std::string name;
    /// Those of a standard gate, or the angle of a phase.
    std::vector<double> arguments;
    /// The gate steps of a product, whose operands count its targets from 0.
    std::vector<Step> factors;
    std::uint32_t targets = 0;
    std::vector<double> powers;
    /// The value that each control qubit must have. They come before the targets.
    std::vector<bool> controls;
    Span span;
  };

  std::vector<Register> qubit_registers;
  std::vector<Register> bit_registers;
  std::uint32_t qubit_count = 0;
  std::uint32_t source_count = 1;
  /// Equal standard gates are listed once, and the factors of a product before it. Whether a standard gate
  /// exists, and fits its arguments and targets, is not yet checked.
  std::vector<Gate> gates;
  std::vector<Step> steps;
  std::vector<std::uint32_t> operands;
  /// The last value of each classical bit.
  std::vector<Signal> bits;
};

/// Reads OpenQASM 2 or 3. Throws an `Error` with its place.
Circuit read_qasm(const SourceFile& file);

}  // namespace qpn::formats
