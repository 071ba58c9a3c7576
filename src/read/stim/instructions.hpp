#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace qpn::formats::stim {

/// One entry of Stim's gate reference.
struct Instruction {
  enum class Kind : std::uint8_t {
    gate,
    channel,
    /// Gives each of its targets, or each pair or product of them, one record.
    measure,
    measure_reset,
    reset,
    phase_product,
    correlated_error,
    herald,
    pad,
    detector,
    observable,
    /// Has no effect.
    annotation
  };
  /// Its name, and then any other spellings.
  std::string_view spellings;
  Kind kind = Kind::gate;
  /// The box of a gate or channel in the standard library.
  std::string_view box;
  /// The targets that it takes at a time; zero for Pauli products.
  std::uint8_t width = 1;
  /// That of a measurement or reset; for a gate, the Pauli of each side if it is a controlled Pauli.
  std::string_view basis;
  std::uint8_t arguments = 0;

  [[nodiscard]] std::string_view name() const { return spellings.substr(0, spellings.find(' ')); }
};

/// By a spelling in capitals; null if there is none.
const Instruction* find_instruction(std::string_view spelling);
std::vector<std::string> instruction_names();

}  // namespace qpn::formats::stim
