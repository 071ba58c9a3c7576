#include "proofnet/sequent.hpp"

#include <algorithm>
#include <string_view>

#include "base/text.hpp"

namespace qpn {
namespace {

std::vector<NameId> names_with(const Sequent& sequent, Sign sign) {
  std::vector<NameId> found;
  std::vector<bool> seen(sequent.names.size());
  for (const FormulaId conclusion : sequent.conclusions) {
    if (!sequent.formulas.has(conclusion, sign)) continue;
    sequent.formulas.each_atom(conclusion, [&](Atom atom) {
      if (atom.sign != sign || seen[index(atom.name)]) return;
      seen[index(atom.name)] = true;
      found.push_back(atom.name);
    });
  }
  return found;
}

/// Writes formulas with as few parentheses as the language allows.
class FormulaWriter {
 public:
  FormulaWriter(const Formulas& formulas, const Spelling& spelling, std::size_t longest,
                const Notation& notation = {})
      : formulas_(formulas), spelling_(spelling), notation_(notation), longest_(longest) {}

  [[nodiscard]] bool full() const { return text_.size() > longest_; }
  void write(std::string_view text) { text_ += text; }

  void write(FormulaId formula) {
    pending_.push_back({formula, {}});
    while (!pending_.empty() && !full()) {
      const Pending next = pending_.back();
      pending_.pop_back();
      if (next.text.empty()) {
        expand(next);
      } else {
        write(next.text);
      }
    }
  }

  std::string finish() && {
    if (!full()) return std::move(text_);
    std::size_t end = longest_;
    while (end > 0 && continues_character(text_[end])) --end;
    return text_.substr(0, end) + "...";
  }

 private:
  /// Text, or a formula if there is none.
  struct Pending {
    FormulaId formula;
    std::string_view text;
    /// Whether it continues a chain of `|`, in which a `-o` would need parentheses.
    bool continues_par = false;
  };

  /// A par from inputs to an output reads best as an implication.
  [[nodiscard]] std::string_view connective(FormulaId formula) const {
    if (formulas_.kind(formula) == Formulas::Kind::atom) return {};
    if (formulas_.kind(formula) == Formulas::Kind::tensor) return notation_.tensor;
    if (notation_.implies.empty()) return notation_.par;
    const bool from_input = formulas_.last_sign(formulas_.left(formula)) == Sign::negative;
    return from_input && formulas_.last_sign(formula) == Sign::positive ? notation_.implies : notation_.par;
  }

  void expand(Pending next) {
    const FormulaId formula = next.formula;
    const std::string_view par = notation_.par;
    const std::string_view implies = notation_.implies;
    const std::string_view outer = next.continues_par ? par : connective(formula);
    if (outer.empty()) {
      const Atom atom = formulas_.as_atom(formula);
      write(spelling_(atom.name));
      write(atom.sign == Sign::negative ? notation_.negative : notation_.positive);
      return;
    }
    const FormulaId right = formulas_.right(formula);
    const FormulaId left =
        outer == implies ? formulas_.dual(formulas_.left(formula)) : formulas_.left(formula);
    if (outer == par && formulas_.kind(right) == Formulas::Kind::par) {
      pending_.push_back({right, {}, true});
    } else {
      push(right, outer != implies && !connective(right).empty() && connective(right) != outer);
    }
    pending_.push_back({{}, outer});
    push(left, outer == implies ? connective(left) == implies : !connective(left).empty());
  }

  void push(FormulaId formula, bool parenthesized) {
    if (parenthesized) pending_.push_back({{}, ")"});
    pending_.push_back({formula, {}});
    if (parenthesized) pending_.push_back({{}, "("});
  }

  const Formulas& formulas_;
  const Spelling& spelling_;
  Notation notation_;
  std::size_t longest_;
  std::vector<Pending> pending_;
  std::string text_;
};

Spelling plain_spelling(std::span<const Variable> names) {
  return [names](NameId name) { return names[index(name)].name.text(); };
}

}  // namespace

std::vector<NameId> Sequent::inputs() const { return names_with(*this, Sign::negative); }

std::vector<NameId> Sequent::outputs() const { return names_with(*this, Sign::positive); }

bool Sequent::has_hole() const {
  return std::ranges::any_of(parts(), [&](FormulaId part) {
    const auto atoms = formulas.atoms(part);
    return std::ranges::any_of(atoms, [&](Atom atom) { return atom.sign != atoms[0].sign; });
  });
}

std::vector<FormulaId> Sequent::parts() const {
  std::vector<FormulaId> found;
  std::vector<FormulaId> pending(conclusions.rbegin(), conclusions.rend());
  while (!pending.empty()) {
    const FormulaId formula = pending.back();
    pending.pop_back();
    if (formulas.kind(formula) == Formulas::Kind::par) {
      pending.push_back(formulas.right(formula));
      pending.push_back(formulas.left(formula));
    } else {
      found.push_back(formula);
    }
  }
  return found;
}

Sequent tensor_of(std::vector<Variable> outputs) {
  Sequent sequent;
  std::vector<FormulaId> atoms(outputs.size());
  for (std::size_t i = 0; i < atoms.size(); ++i) atoms[i] = sequent.formulas.atom(NameId(i), Sign::positive);
  sequent.conclusions.push_back(sequent.formulas.join(Formulas::Kind::tensor, atoms));
  sequent.names = std::move(outputs);
  return sequent;
}

std::string spell(const Formulas& formulas, FormulaId formula, const Spelling& spelling, std::size_t longest,
                  const Notation& notation) {
  FormulaWriter writer(formulas, spelling, longest, notation);
  writer.write(formula);
  return std::move(writer).finish();
}

std::string spell(const Formulas& formulas, std::span<const FormulaId> conclusions, const Spelling& spelling,
                  std::size_t longest) {
  FormulaWriter writer(formulas, spelling, longest);
  std::size_t next = 0;
  for (; next < conclusions.size() && !formulas.has(conclusions[next], Sign::positive) && !writer.full();
       ++next) {
    if (next > 0) writer.write(", ");
    writer.write(formulas.dual(conclusions[next]));
  }
  writer.write(next > 0 ? " |-" : "|-");
  for (const std::size_t first = next; next < conclusions.size() && !writer.full(); ++next) {
    writer.write(next > first ? ", " : " ");
    writer.write(conclusions[next]);
  }
  return std::move(writer).finish();
}

std::string describe(const Formulas& formulas, FormulaId formula, std::span<const Variable> names,
                     std::size_t longest) {
  return spell(formulas, formula, plain_spelling(names), longest);
}

std::string quote(const Sequent& sequent, std::size_t longest) {
  if (sequent.written.empty()) return describe(sequent, longest);
  std::string text;
  for (std::string_view rest = sequent.written; !rest.empty();) {
    const auto through = [&](std::string_view end, std::size_t from) {
      return std::min(rest.find(end, from), rest.size() - end.size()) + end.size();
    };
    const bool is_quoted = rest[0] == '`' || rest[0] == '"';
    const std::size_t length = rest.starts_with("//")   ? std::min(rest.find_first_of("\r\n"), rest.size())
                               : rest.starts_with("/*") ? through("*/", 2)
                               : is_quoted              ? through(rest.substr(0, 1), 1)
                                                        : 1;
    const bool is_blank = !is_quoted && (length > 1 || static_cast<unsigned char>(rest[0]) <= ' ');
    if (!is_blank || !text.ends_with(' ')) text += is_blank ? " " : rest.substr(0, length);
    rest.remove_prefix(length);
  }
  const Spelling no_names;
  FormulaWriter writer(sequent.formulas, no_names, longest);
  writer.write(text);
  return std::move(writer).finish();
}

std::string describe(const Sequent& sequent, std::size_t longest) {
  return spell(sequent.formulas, sequent.conclusions, plain_spelling(sequent.names), longest);
}

}  // namespace qpn
