#pragma once

#include <span>
#include <string>
#include <string_view>

#include "qbn/table.hpp"

namespace qpn {

/// A label as an expression or a pattern. Words are quoted, so that they cannot be taken for names.
std::string spell(Label label);
std::string spell(Sort sort);
std::string string_literal(std::string_view text);

/// A table where one box uses it.
struct TableUse {
  const Table& table;
  std::vector<Sort> classical_inputs;
  std::vector<Sort> classical_outputs;
  /// Whether no quantum output is written before a classical one, as `instrument` demands.
  bool classical_first = true;
};

/// The most specific kind of box that can hold the table.
std::string_view kind_of(const TableUse& use);

/// The expression of a box of that kind, to full precision. `subjects` are the names of the classical
/// inputs, and lines after the first are indented by `indent`.
std::string expression_of(const TableUse& use, std::span<const std::string> subjects, std::size_t indent);

}  // namespace qpn
