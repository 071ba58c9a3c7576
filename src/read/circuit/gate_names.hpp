#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "read/circuit/circuit.hpp"

namespace qpn::formats {

/// A gate that an OpenQASM file may use without defining it.
struct StandardGate {
  /// That of its box in the standard library.
  std::string_view name;
  std::uint8_t arguments = 0;
  std::uint8_t qubits = 0;
};

/// The words of a text that has single spaces between them.
std::vector<std::string_view> words_in(std::string_view text);

/// Null if no such gate has this spelling.
const StandardGate* standard_gate(std::string_view spelling);
std::vector<std::string> standard_gate_spellings();

/// The one name under which noise rules know all spellings of a gate, in any format.
std::string_view rule_name(std::string_view spelling);
/// Whether a rule may name this although a file does not define it.
bool is_well_known(std::string_view spelling);
bool is_measurement(std::string_view rule_name);
/// Whether a rule of this name covers gates on different numbers of qubits.
bool has_any_width(std::string_view rule_name);
/// The rule names that apply to a gate with its modifiers, the most particular first.
std::vector<std::string> rule_names(const Circuit::Gate& gate);

}  // namespace qpn::formats
