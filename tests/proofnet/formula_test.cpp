#include <doctest/doctest.h>

#include "proofnet/sequent.hpp"

using namespace qpn;

namespace {

struct Letters : Sequent {
  Letters() {
    for (const char* letter : {"A", "B", "C"}) names.push_back({Name(Symbol(letter)), Sort()});
  }
  FormulaId a = formulas.atom(NameId{0}, Sign::positive);
  FormulaId b = formulas.atom(NameId{1}, Sign::positive);
  FormulaId c = formulas.atom(NameId{2}, Sign::positive);

  FormulaId implies(FormulaId from, FormulaId to) { return formulas.par(formulas.dual(from), to); }
  [[nodiscard]] std::string text(FormulaId formula) const { return describe(formulas, formula, names); }
};

}  // namespace

TEST_CASE_FIXTURE(Letters, "formulas are written with the parentheses that the language needs") {
  CHECK(text(formulas.tensor(a, formulas.tensor(b, c))) == "A * B * C");
  CHECK(text(formulas.tensor(formulas.tensor(a, b), c)) == "(A * B) * C");
  CHECK(text(formulas.par(a, formulas.tensor(b, c))) == "A | (B * C)");
  CHECK(text(formulas.par(a, implies(b, c))) == "A | B- | C");
  CHECK(text(implies(implies(a, b), c)) == "(A -o B) -o C");
  CHECK(text(implies(a, implies(b, c))) == "A -o B -o C");
  CHECK(text(formulas.tensor(a, implies(b, c))) == "A * (B -o C)");
  CHECK(text(formulas.dual(implies(a, formulas.tensor(b, c)))) == "A * (B- | C-)");
}

TEST_CASE_FIXTURE(Letters, "a sequent lists its inputs, outputs and parts from left to right") {
  conclusions = {formulas.dual(b), implies(a, formulas.tensor(c, formulas.tensor(b, c)))};
  CHECK(describe(*this) == "B |- A -o C * B * C");
  CHECK(inputs() == std::vector{NameId{1}, NameId{0}});
  CHECK(outputs() == std::vector{NameId{2}, NameId{1}});
  CHECK(parts().size() == 3);
}

TEST_CASE_FIXTURE(Letters, "formulas may be very deep on either side") {
  constexpr std::size_t depth = 100'000;
  FormulaId deep = a;
  for (std::size_t i = 0; i < depth; ++i)
    deep = i < depth / 2 ? formulas.tensor(deep, b) : formulas.par(c, deep);
  const FormulaId copy =
      formulas.copy(Formulas(formulas), deep, std::vector{NameId{0}, NameId{1}, NameId{2}});
  CHECK(formulas.equal(copy, deep));
  CHECK_FALSE(formulas.equal(formulas.dual(copy), deep));
  CHECK(formulas.atoms(deep).size() == depth + 1);
  CHECK(describe(formulas, deep, names, 9) == "C | C | C...");
}
