#include "read/circuit/gate_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "read/stim/instructions.hpp"

namespace qpn::formats {
namespace {

/// The gates of qelib1.inc and stdgates.inc, Qiskit's others, and Braket's: each with its numbers of
/// arguments and qubits. The first spelling is the library's.
struct Spellings {
  std::string_view words;
  std::uint8_t arguments;
  std::uint8_t qubits;
};
constexpr auto standard_gates = std::to_array<Spellings>({{"id i", 0, 1},
                                                          {"x", 0, 1},
                                                          {"y", 0, 1},
                                                          {"z", 0, 1},
                                                          {"h", 0, 1},
                                                          {"s", 0, 1},
                                                          {"sdg si", 0, 1},
                                                          {"t", 0, 1},
                                                          {"tdg ti", 0, 1},
                                                          {"sx v", 0, 1},
                                                          {"sxdg vi", 0, 1},
                                                          {"rx", 1, 1},
                                                          {"ry", 1, 1},
                                                          {"rz", 1, 1},
                                                          {"u0", 1, 1},
                                                          {"p u1 phase phaseshift", 1, 1},
                                                          {"gpi", 1, 1},
                                                          {"gpi2", 1, 1},
                                                          {"u2", 2, 1},
                                                          {"prx r", 2, 1},
                                                          {"u U u3", 3, 1},
                                                          {"cx CX cnot", 0, 2},
                                                          {"cy", 0, 2},
                                                          {"cz", 0, 2},
                                                          {"ch", 0, 2},
                                                          {"cs", 0, 2},
                                                          {"csdg", 0, 2},
                                                          {"csx cv", 0, 2},
                                                          {"swap", 0, 2},
                                                          {"iswap", 0, 2},
                                                          {"dcx", 0, 2},
                                                          {"ecr", 0, 2},
                                                          {"crx", 1, 2},
                                                          {"cry", 1, 2},
                                                          {"crz", 1, 2},
                                                          {"cp cu1 cphase cphaseshift", 1, 2},
                                                          {"cphaseshift00", 1, 2},
                                                          {"cphaseshift01", 1, 2},
                                                          {"cphaseshift10", 1, 2},
                                                          {"rxx xx", 1, 2},
                                                          {"ryy yy", 1, 2},
                                                          {"rzz zz", 1, 2},
                                                          {"rzx", 1, 2},
                                                          {"xy", 1, 2},
                                                          {"pswap", 1, 2},
                                                          {"cu3", 3, 2},
                                                          {"ms", 3, 2},
                                                          {"cu", 4, 2},
                                                          {"ccx ccnot", 0, 3},
                                                          {"ccz", 0, 3},
                                                          {"cswap", 0, 3},
                                                          {"rccx", 0, 3},
                                                          {"c3x", 0, 4},
                                                          {"c3sqrtx c3sx", 0, 4},
                                                          {"rc3x rcccx", 0, 4},
                                                          {"c4x", 0, 5}});

const std::unordered_map<std::string_view, StandardGate>& gates_by_spelling() {
  static const auto gates = [] {
    std::unordered_map<std::string_view, StandardGate> all;
    for (const auto& [words, arguments, qubits] : standard_gates)
      for (const auto word : words_in(words))
        all[word] = {words.substr(0, words.find(' ')), arguments, qubits};
    return all;
  }();
  return gates;
}

/// One of Stim's gates, measurements or resets.
const stim::Instruction* noisy_instruction(std::string_view spelling) {
  using Sort = stim::Instruction::Kind;
  const auto* const found = stim::find_instruction(spelling);
  return found != nullptr && found->kind <= Sort::phase_product && found->kind != Sort::channel ? found
                                                                                                : nullptr;
}

}  // namespace

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; start < text.size(); start += words.back().size() + 1)
    words.push_back(text.substr(start, text.find(' ', start) - start));
  return words;
}

const StandardGate* standard_gate(std::string_view spelling) {
  const auto found = gates_by_spelling().find(spelling);
  return found != gates_by_spelling().end() ? &found->second : nullptr;
}

std::vector<std::string> standard_gate_spellings() {
  std::vector<std::string> spellings;
  for (const auto& entry : gates_by_spelling()) spellings.emplace_back(entry.first);
  std::ranges::sort(spellings);
  return spellings;
}

std::string_view rule_name(std::string_view spelling) {
  if (const auto* const gate = standard_gate(spelling)) return gate->name;
  if (const auto* const instruction = noisy_instruction(spelling))
    return instruction->kind == stim::Instruction::Kind::gate ? instruction->box : instruction->name();
  if (spelling == "mcx_gray") return "mcx";
  return spelling == "mcphase" || spelling == "mcu1" ? "mcp" : spelling;
}

bool is_well_known(std::string_view spelling) {
  constexpr std::array<std::string_view, 8> others{"measure", "reset", "delay",      "gphase",
                                                   "mcx",     "mcp",   "xx_plus_yy", "xx_minus_yy"};
  return standard_gate(spelling) != nullptr || noisy_instruction(spelling) != nullptr ||
         std::ranges::count(others, rule_name(spelling)) > 0;
}

bool is_measurement(std::string_view rule_name) {
  return rule_name == "measure" || (rule_name.starts_with('M') && noisy_instruction(rule_name) != nullptr);
}

bool has_any_width(std::string_view rule_name) {
  return rule_name == "_" || rule_name == "mcx" || rule_name == "mcp" || rule_name.starts_with("SPP");
}

std::vector<std::string> rule_names(const Circuit::Gate& gate) {
  using enum Circuit::Gate::Base;
  const std::string name(rule_name(gate.name));
  if (gate.base == measurement) return {name == "measure" ? "M" : name, "measure"};
  if (gate.base == reset) return {name == "reset" ? "R" : name, "reset"};
  if (gate.base == delay) return {name};
  std::vector<std::string> names;
  const auto count = gate.controls.size();
  if (count == 0) {
    if (gate.powers == std::vector{-1.0})
      names.push_back(name.ends_with("dg") ? name.substr(0, name.size() - 2) : name + "dg");
    names.push_back(name);
  } else if (std::ranges::count(gate.controls, false) == 0) {
    const auto spelling = count > 2 ? fmt::format("c{}{}", count, name) : std::string(count, 'c') + name;
    names = {std::string(rule_name(spelling)), "mc" + name};
    // `cu` has one more parameter than `ctrl @ u`.
    if (spelling == "cu") names[0] = "cu3";
  }
  names.emplace_back("_");
  return names;
}

}  // namespace qpn::formats
