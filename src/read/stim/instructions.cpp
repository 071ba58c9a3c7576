#include "read/stim/instructions.hpp"

#include <array>
#include <unordered_map>

#include "read/circuit/gate_names.hpp"

namespace qpn::formats::stim {
namespace {

/// As of Stim 1.16.
constexpr auto instructions = [] {
  using enum Instruction::Kind;
  return std::to_array<Instruction>({{"I", gate, "id"},
                                     {"X", gate, "x"},
                                     {"Y", gate, "y"},
                                     {"Z", gate, "z"},
                                     {"H H_XZ", gate, "h"},
                                     {"S SQRT_Z", gate, "s"},
                                     {"S_DAG SQRT_Z_DAG", gate, "sdg"},
                                     {"SQRT_X", gate, "sx"},
                                     {"SQRT_X_DAG", gate, "sxdg"},
                                     {"SQRT_Y", gate, "sqrt_y"},
                                     {"SQRT_Y_DAG", gate, "sqrt_y_dag"},
                                     {"H_XY", gate, "h_xy"},
                                     {"H_YZ", gate, "h_yz"},
                                     {"H_NXY", gate, "h_nxy"},
                                     {"H_NXZ", gate, "h_nxz"},
                                     {"H_NYZ", gate, "h_nyz"},
                                     {"C_XYZ", gate, "c_xyz"},
                                     {"C_NXYZ", gate, "c_nxyz"},
                                     {"C_XNYZ", gate, "c_xnyz"},
                                     {"C_XYNZ", gate, "c_xynz"},
                                     {"C_ZYX", gate, "c_zyx"},
                                     {"C_NZYX", gate, "c_nzyx"},
                                     {"C_ZNYX", gate, "c_znyx"},
                                     {"C_ZYNX", gate, "c_zynx"},
                                     {"CX CNOT ZCX", gate, "cx", 2, "ZX"},
                                     {"CY ZCY", gate, "cy", 2, "ZY"},
                                     {"CZ ZCZ", gate, "cz", 2, "ZZ"},
                                     {"XCX", gate, "xcx", 2, "XX"},
                                     {"XCY", gate, "xcy", 2, "XY"},
                                     {"XCZ", gate, "xcz", 2, "XZ"},
                                     {"YCX", gate, "ycx", 2, "YX"},
                                     {"YCY", gate, "ycy", 2, "YY"},
                                     {"YCZ", gate, "ycz", 2, "YZ"},
                                     {"II", gate, "ii", 2},
                                     {"SWAP", gate, "swap", 2},
                                     {"ISWAP", gate, "iswap", 2},
                                     {"ISWAP_DAG", gate, "iswap_dag", 2},
                                     {"CXSWAP", gate, "cxswap", 2},
                                     {"SWAPCX", gate, "dcx", 2},
                                     {"CZSWAP SWAPCZ", gate, "czswap", 2},
                                     {"SQRT_XX", gate, "sqrt_xx", 2},
                                     {"SQRT_XX_DAG", gate, "sqrt_xx_dag", 2},
                                     {"SQRT_YY", gate, "sqrt_yy", 2},
                                     {"SQRT_YY_DAG", gate, "sqrt_yy_dag", 2},
                                     {"SQRT_ZZ", gate, "sqrt_zz", 2},
                                     {"SQRT_ZZ_DAG", gate, "sqrt_zz_dag", 2},
                                     {"SPP", phase_product, "s", 0},
                                     {"SPP_DAG", phase_product, "sdg", 0},
                                     {"X_ERROR", channel, "pauli_channel", 1, "X", 1},
                                     {"Y_ERROR", channel, "pauli_channel", 1, "Y", 1},
                                     {"Z_ERROR", channel, "pauli_channel", 1, "Z", 1},
                                     {"DEPOLARIZE1", channel, "pauli_channel", 1, "XYZ", 1},
                                     {"PAULI_CHANNEL_1", channel, "pauli_channel", 1, "", 3},
                                     {"DEPOLARIZE2", channel, "depolarize2", 2, "", 1},
                                     {"PAULI_CHANNEL_2", channel, "pauli_channel_2", 2, "", 15},
                                     {"E CORRELATED_ERROR", correlated_error, "", 0, "", 1},
                                     {"ELSE_CORRELATED_ERROR", correlated_error, "", 0, "", 1},
                                     {"HERALDED_ERASE", herald, "", 1, "", 1},
                                     {"HERALDED_PAULI_CHANNEL_1", herald, "", 1, "", 4},
                                     {"M MZ", measure, "", 1, "Z"},
                                     {"MX", measure, "", 1, "X"},
                                     {"MY", measure, "", 1, "Y"},
                                     {"MR MRZ", measure_reset, "", 1, "Z"},
                                     {"MRX", measure_reset, "", 1, "X"},
                                     {"MRY", measure_reset, "", 1, "Y"},
                                     {"R RZ", reset, "", 1, "Z"},
                                     {"RX", reset, "", 1, "X"},
                                     {"RY", reset, "", 1, "Y"},
                                     {"MXX", measure, "", 2, "X"},
                                     {"MYY", measure, "", 2, "Y"},
                                     {"MZZ", measure, "", 2, "Z"},
                                     {"MPP", measure, "", 0},
                                     {"MPAD", pad},
                                     {"DETECTOR", detector},
                                     {"OBSERVABLE_INCLUDE", observable},
                                     {"I_ERROR", annotation},
                                     {"II_ERROR", annotation, "", 2},
                                     {"QUBIT_COORDS", annotation},
                                     {"SHIFT_COORDS", annotation, "", 0},
                                     {"TICK", annotation, "", 0}});
}();

}  // namespace

const Instruction* find_instruction(std::string_view spelling) {
  static const auto by_spelling = [] {
    std::unordered_map<std::string_view, const Instruction*> all;
    for (const auto& each : instructions)
      for (const auto word : words_in(each.spellings)) all[word] = &each;
    return all;
  }();
  const auto found = by_spelling.find(spelling);
  return found != by_spelling.end() ? found->second : nullptr;
}

std::vector<std::string> instruction_names() {
  std::vector<std::string> names;
  for (const auto& each : instructions)
    for (const auto word : words_in(each.spellings)) names.emplace_back(word);
  return names;
}

}  // namespace qpn::formats::stim
