#include "proofnet/formula.hpp"

#include <tuple>
#include <utility>

namespace qpn {

FormulaId Formulas::add(Node node) {
  nodes_.push_back(node);
  return static_cast<FormulaId>(2 * (nodes_.size() - 1));
}

FormulaId Formulas::atom(NameId name, Sign sign) {
  const FormulaId positive = add({static_cast<std::uint32_t>(name), 0, true, true, false, true});
  return sign == Sign::positive ? positive : dual(positive);
}

FormulaId Formulas::tensor(FormulaId left, FormulaId right) {
  const auto either_has = [&](Sign sign) { return has(left, sign) || has(right, sign); };
  return add({static_cast<std::uint32_t>(left), static_cast<std::uint32_t>(right), false,
              either_has(Sign::positive), either_has(Sign::negative), last_sign(right) == Sign::positive});
}

FormulaId Formulas::par(FormulaId left, FormulaId right) { return dual(tensor(dual(left), dual(right))); }

FormulaId Formulas::join(Kind connective, std::span<const FormulaId> operands) {
  FormulaId joined = operands.back();
  for (std::size_t i = operands.size() - 1; i-- > 0;) {
    joined = connect(connective, operands[i], joined);
  }
  return joined;
}

FormulaId Formulas::copy(const Formulas& other, FormulaId formula, std::span<const NameId> names) {
  return other.fold<FormulaId>(
      formula, [&](Atom leaf) { return atom(names[index(leaf.name)], leaf.sign); },
      [&](Kind connective, FormulaId a, FormulaId b) { return connect(connective, a, b); });
}

std::uint32_t Formulas::append(const Formulas& other, std::span<const NameId> names) {
  const auto shift = static_cast<std::uint32_t>(2 * nodes_.size());
  for (Node copied : other.nodes_) {
    copied.left = copied.is_atom ? static_cast<std::uint32_t>(names[copied.left]) : copied.left + shift;
    copied.right += shift;
    nodes_.push_back(copied);
  }
  return shift;
}

std::vector<Atom> Formulas::atoms(FormulaId formula) const {
  std::vector<Atom> found;
  each_atom(formula, [&](Atom leaf) { found.push_back(leaf); });
  return found;
}

bool Formulas::equal(FormulaId a, FormulaId b) const {
  std::vector<std::pair<FormulaId, FormulaId>> later;
  for (;;) {
    if (a != b) {
      if (kind(a) != kind(b)) return false;
      if (kind(a) != Kind::atom) {
        later.emplace_back(right(a), right(b));
        a = left(a);
        b = left(b);
        continue;
      }
      if (as_atom(a) != as_atom(b)) return false;
    }
    if (later.empty()) return true;
    std::tie(a, b) = later.back();
    later.pop_back();
  }
}

}  // namespace qpn
