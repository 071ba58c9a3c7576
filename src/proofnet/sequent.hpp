#pragma once

#include <functional>
#include <string>

#include "proofnet/formula.hpp"

namespace qpn {

/// A one-sided sequent, with the variables that its atoms refer to, each of which occurs in it.
struct Sequent {
  std::vector<Variable> names;
  Formulas formulas;
  std::vector<FormulaId> conclusions;
  /// Its source text, if it has one, and whether that stands for no other sequent, as with parameters it may.
  std::string written;
  bool is_literal = false;

  /// The names with a negative occurrence, each once, from left to right.
  [[nodiscard]] std::vector<NameId> inputs() const;
  /// The names with a positive occurrence, each once, from left to right.
  [[nodiscard]] std::vector<NameId> outputs() const;
  /// The conclusions, split at their outermost pars.
  [[nodiscard]] std::vector<FormulaId> parts() const;
  /// Whether some part has atoms of both signs.
  [[nodiscard]] bool has_hole() const;
};

/// The sequent `|- A * B * ...` of one or more outputs.
Sequent tensor_of(std::vector<Variable> outputs);

/// How a text spells each name.
using Spelling = std::function<std::string(NameId)>;

/// The signs of a formula; by default, those of the language.
struct Notation {
  std::string_view tensor = " * ";
  std::string_view par = " | ";
  /// If empty, no par is written as an implication.
  std::string_view implies = " -o ";
  std::string_view positive;
  std::string_view negative = "-";
};

/// A formula with few parentheses, cut short with `...` past `longest` bytes.
std::string spell(const Formulas& formulas, FormulaId formula, const Spelling& spelling,
                  std::size_t longest = std::string::npos, const Notation& notation = {});
/// The same for a sequent, with leading negative conclusions on the left of `|-`.
std::string spell(const Formulas& formulas, std::span<const FormulaId> conclusions, const Spelling& spelling,
                  std::size_t longest = std::string::npos);

/// A formula as a user would write it, for messages: cut short with `...` past `longest` bytes.
std::string describe(const Formulas& formulas, FormulaId formula, std::span<const Variable> names,
                     std::size_t longest = 200);
std::string describe(const Sequent& sequent, std::size_t longest = 200);
/// The sequent on one line as its author wrote it, if anyone did, and else described.
std::string quote(const Sequent& sequent, std::size_t longest = 200);

}  // namespace qpn
