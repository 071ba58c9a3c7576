#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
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

inline constexpr auto always = Signal::constant(true);
inline constexpr auto never = Signal::constant(false);

/// A real number. One that depends on a circuit's inputs has a handle, which the `Inputs` gave it.
struct Real {
  double value = 0;
  std::uint32_t handle = 0;
};

/// The values of a circuit's inputs, and the arithmetic on them, which derivatives follow.
class Inputs {
 public:
  Inputs() = default;
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  virtual ~Inputs() = default;

  /// In declared order.
  virtual Real input(std::size_t position) = 0;
  /// One of `+ - * / **`.
  virtual Real combine(std::string_view operation, Real a, Real b) = 0;
  /// A built-in function of the .qpn language.
  virtual Real function(std::string_view name, Real argument) = 0;
  /// The value, where the circuit's structure depends on it.
  virtual double fixed(Real number) = 0;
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
    /// What a noise model calls its first qubit.
    std::uint32_t address = 0;
    std::uint32_t first_index = 0;
  };

  struct Step {
    enum class Kind : std::uint8_t {
      gate,
      measure,
      reset,
      conjunction,
      parity,
      /// Produces a bit that is 1 with the probability that is its gate's argument.
      coin,
      /// Where a noise model may put a channel on the qubits of what its gate describes.
      noise,
      /// Where a noise model may change `left`, which was measured as its gate describes.
      readout
    };
    Kind kind = Kind::gate;
    /// A step on qubits happens only where this is 1.
    Signal condition = always;
    /// The operands of a conjunction or parity. A measurement that does not happen gives `left`.
    Signal left;
    Signal right;
    /// A position in `gates`.
    std::uint32_t gate = 0;
    /// The source that the step produces.
    std::uint32_t result = 0;
    /// Where the step's qubits start in `operands`; a measurement, readout or reset has one.
    std::uint32_t first_operand = 0;
    Span span;
  };

  /// A base, raised to each of `powers` in turn, under `controls`.
  struct Gate {
    enum class Base : std::uint8_t {
      /// A unitary, by the file's name for it.
      standard,
      phase,
      product,
      /// A unitary of the standard library, and any other of its boxes, by their own names.
      library,
      channel,
      /// These only describe what noise follows. The arguments of a delay are its seconds and its `dt`.
      own,
      measurement,
      reset,
      delay
    };
    Base base = Base::standard;
    std::string name;
    std::vector<Real> arguments;
    /// The gate steps of a product, whose operands count its targets from 0.
    std::vector<Step> factors;
    std::uint32_t targets = 0;
    std::vector<double> powers;
    /// The value that each control qubit must have. They come before the targets.
    std::vector<bool> controls;
    /// Whether its global phase has an effect: under a control or a fractional power.
    bool shows_phase = false;
    Span span;

    [[nodiscard]] std::size_t width() const { return controls.size() + targets; }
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
  /// From this one on, a bit is to be 1 where it differs from a run without noise.
  std::size_t first_relative_bit = SIZE_MAX;
  /// These must have one value in all runs without noise.
  std::vector<std::pair<Signal, Span>> certain;
  /// The gates that the file defines, and those that it declares without a definition.
  std::vector<std::string> own_gates;
  std::vector<std::string> opaque_gates;
  std::vector<Diagnostic> warnings;
};

/// How a circuit is to be read.
struct Reading {
  /// Null if there are no values for any inputs.
  Inputs* inputs = nullptr;
  /// Whether a noise rule names a gate, which is then one gate even if the file defines it. Without this
  /// function the circuit gets no steps for noise.
  std::function<bool(std::string_view gate)> has_rule;
};

/// Each of these throws an `Error` with its place.
Circuit read_qasm(const SourceFile& file, const Reading& reading);
Circuit read_stim(const SourceFile& file, const Reading& reading);
/// A detector error model of Stim's, which has no qubits.
Circuit read_error_model(const SourceFile& file, const Reading& reading);

struct InputName {
  std::string name;
  Span span;
};
/// The `input` declarations of an OpenQASM file, in order.
std::vector<InputName> qasm_inputs(const SourceFile& file);

}  // namespace qpn::formats
