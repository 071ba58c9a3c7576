#pragma once

#include <functional>
#include <span>

#include "read/circuit/recorder.hpp"
#include "read/formats/scanner.hpp"

/// What Stim's circuits and error models share.
namespace qpn::formats::stim {

struct Target {
  enum class Kind : char {
    number = '0',
    record = 'r',
    sweep = 's',
    x = 'X',
    y = 'Y',
    z = 'Z',
    detector = 'D',
    observable = 'L',
    times = '*',
    separator = '^'
  };
  Kind kind = Kind::number;
  bool inverted = false;
  /// For a record, how far back it is.
  std::uint64_t value = 0;
  Span span;

  [[nodiscard]] bool is_pauli() const { return kind == Kind::x || kind == Kind::y || kind == Kind::z; }
};

/// An instruction, or a `REPEAT` with its block.
struct Line {
  /// In capitals.
  std::string name;
  Span name_span;
  Span span;
  std::vector<double> arguments;
  std::vector<Target> targets;
  /// Zero unless it is a `REPEAT`.
  std::uint64_t repeats = 0;
  std::vector<Line> body;
};

/// Hands over each instruction as often as it is repeated, with the recorder at its place. Before that,
/// throws an `import` error at what does not parse, and a `limit` error at a `REPEAT` that is too long to
/// unroll.
void read_lines(const SourceFile& file, Recorder& recorder, const std::function<void(const Line&)>& take);

/// Throws an `import` error unless the line has between so many arguments.
void require_arguments(const Line& line, std::size_t least, std::size_t most);
/// The same for arguments that are probabilities of cases that exclude each other.
void require_probabilities(const Line& line, std::size_t least, std::size_t most);

[[noreturn]] void refuse_target(const Line& line, const Target& target, std::string_view wanted);

/// The bit at this position, after adding zeros up to it.
Signal& bit_at(Bits& bits, std::uint64_t position, Span span);
/// Makes the bits outputs of the circuit, unless there are none.
void add_register(Circuit& circuit, const char* name, const Bits& bits, Span span);

}  // namespace qpn::formats::stim
