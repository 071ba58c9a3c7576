#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.hpp"
#include "base/sort.hpp"

namespace qpn {

enum class FormulaId : std::uint32_t {};
enum class Sign : std::uint8_t { positive, negative };

struct Atom {
  NameId name;
  Sign sign;
  friend bool operator==(Atom, Atom) = default;
};

/// A store of formulas of multiplicative linear logic. Formulas may be a million deep.
class Formulas {
 public:
  enum class Kind : std::uint8_t { atom, tensor, par };

  FormulaId atom(NameId name, Sign sign);
  FormulaId tensor(FormulaId left, FormulaId right);
  FormulaId par(FormulaId left, FormulaId right);
  FormulaId connect(Kind connective, FormulaId left, FormulaId right) {
    return connective == Kind::tensor ? tensor(left, right) : par(left, right);
  }
  /// Joins one or more operands with a connective, to the right.
  FormulaId join(Kind connective, std::span<const FormulaId> operands);
  /// By De Morgan, keeping the order of the atoms. Takes constant time.
  [[nodiscard]] FormulaId dual(FormulaId formula) const { return dual_if(formula, 1); }
  /// Copies a formula of another store, with each name replaced by its entry in `names`.
  FormulaId copy(const Formulas& other, FormulaId formula, std::span<const NameId> names);
  /// Copies all of another store likewise. `shifted(formula, result)` is then the copy of its `formula`.
  std::uint32_t append(const Formulas& other, std::span<const NameId> names);
  static FormulaId shifted(FormulaId formula, std::uint32_t shift) {
    return FormulaId{static_cast<std::uint32_t>(formula) + shift};
  }

  /// The number of atoms and connectives stored.
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] Kind kind(FormulaId formula) const {
    if (node(formula).is_atom) return Kind::atom;
    return is_dual(formula) != 0 ? Kind::par : Kind::tensor;
  }
  [[nodiscard]] Atom as_atom(FormulaId formula) const {
    return {NameId{node(formula).left}, is_dual(formula) != 0 ? Sign::negative : Sign::positive};
  }
  [[nodiscard]] FormulaId left(FormulaId formula) const {
    return dual_if(FormulaId{node(formula).left}, is_dual(formula));
  }
  [[nodiscard]] FormulaId right(FormulaId formula) const {
    return dual_if(FormulaId{node(formula).right}, is_dual(formula));
  }
  /// Whether some atom has this sign. Takes constant time, as does `last_sign`.
  [[nodiscard]] bool has(FormulaId formula, Sign sign) const {
    const bool positive = (sign == Sign::positive) == (is_dual(formula) == 0);
    return positive ? node(formula).has_positive : node(formula).has_negative;
  }
  [[nodiscard]] Sign last_sign(FormulaId formula) const {
    return node(formula).ends_positive == (is_dual(formula) == 0) ? Sign::positive : Sign::negative;
  }
  /// From left to right.
  [[nodiscard]] std::vector<Atom> atoms(FormulaId formula) const;
  [[nodiscard]] bool equal(FormulaId a, FormulaId b) const;

  /// Calls `visit(atom)` for each atom, from left to right.
  template <class Visit>
  void each_atom(FormulaId formula, Visit visit) const {
    std::vector<FormulaId> later;
    for (;;) {
      for (; kind(formula) != Kind::atom; formula = left(formula)) later.push_back(right(formula));
      visit(as_atom(formula));
      if (later.empty()) return;
      formula = later.back();
      later.pop_back();
    }
  }

  /// Gives `leaf(atom)` for an atom and `join(connective, left, right)` of its operands' results for any
  /// other formula. Atoms are met from left to right.
  template <class Result, class Leaf, class Join>
  Result fold(FormulaId formula, Leaf leaf, Join join) const {
    struct Waiting {
      FormulaId formula;
      std::optional<Result> left;
    };
    std::vector<Waiting> above;
    for (;;) {
      for (; kind(formula) != Kind::atom; formula = left(formula)) above.push_back({formula, {}});
      Result result = leaf(as_atom(formula));
      for (; !above.empty() && above.back().left; above.pop_back()) {
        result = join(kind(above.back().formula), *above.back().left, result);
      }
      if (above.empty()) return result;
      above.back().left = result;
      formula = right(above.back().formula);
    }
  }

 private:
  /// A positive atom or a tensor. An id is twice a node's position, plus one for the node's dual.
  struct Node {
    std::uint32_t left;
    std::uint32_t right;
    bool is_atom;
    bool has_positive;
    bool has_negative;
    bool ends_positive;
  };

  static std::uint32_t is_dual(FormulaId formula) { return index(formula) & 1U; }
  static FormulaId dual_if(FormulaId formula, std::uint32_t flip) {
    return FormulaId{static_cast<std::uint32_t>(formula) ^ flip};
  }
  [[nodiscard]] const Node& node(FormulaId formula) const { return nodes_[index(formula) / 2]; }
  FormulaId add(Node node);

  std::vector<Node> nodes_;
};

}  // namespace qpn
