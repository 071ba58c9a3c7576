#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsed.hpp"

namespace qpn::syntax {
namespace {

/// The text of each unknown of a search, with bars between.
std::string unknowns_of(const std::string& text) {
  const Parsed parsed("maximize n : f for " + text + ";");
  REQUIRE_MESSAGE(parsed.diagnostics.empty(), text);
  std::vector<std::string> texts;
  for (const auto& unknown : parsed.at<Search>(0).unknowns) texts.push_back(parsed.text(unknown.span));
  return fmt::format("{}", fmt::join(texts, " // "));
}

}  // namespace

TEST_CASE("a comma continues the sequent of an unknown box unless another unknown follows") {
  CHECK(unknowns_of("box S : X, a |- A, B, x = 1") == "box S : X, a |- A, B // x = 1");
  CHECK(unknowns_of("box S : |- A, /* c */ x in [0, 1], tables") == "box S : |- A // x in [0, 1] // tables");
  CHECK(unknowns_of("box S : |- A, tables * pure, pure, pure box T : |- q = zero") ==
        "box S : |- A, tables * pure, pure // pure box T : |- q = zero");
  CHECK(unknowns_of("box S : |- A where A, B : {a, tables, b}, C : bit, tables with a = 1, b = 2") ==
        "box S : |- A where A, B : {a, tables, b}, C : bit // tables");
  CHECK(unknowns_of("box S : |- with with a = 1, b = 2") == "box S : |- with");
  CHECK(unknowns_of("tables = 1, pure in [0, 1], given = 2 given given <= 1") ==
        "tables = 1 // pure in [0, 1] // given = 2");
}

TEST_CASE("searches, fits and bounds are one node") {
  const Parsed parsed(
      "fit n(S) to shots for pure box S : |- q = zero given a <= 1, b == 2 with prior = 1 {}\n"
      "box b : |- A, B = cpt [1];\n"
      "bound N : f for nonsignalling net N : X |- A where X : bit;");
  REQUIRE(parsed.diagnostics.empty());
  const auto& fit = parsed.at<Search>(0);
  CHECK((fit.goal == Search::Goal::fit && parsed.text(fit.objective.span) == "shots"));
  CHECK((fit.unknowns.at(0).kind == Unknown::Kind::pure_box && fit.unknowns[0].start_net));
  CHECK((fit.constraints.size() == 2 && fit.options.at(0).name.text == Symbol("prior")));
  CHECK(parsed.at<Net>(1).sequent.right.size() == 2);
  const auto& net = parsed.at<Search>(2).unknowns.at(0);
  CHECK((net.kind == Unknown::Kind::nonsignalling_net && net.heading && net.heading->where.size() == 1));
}

TEST_CASE("a noise model has settings and rules") {
  const Parsed parsed("noise d(p) { dt = 1; rx(t), _ on 2, 3 : f(p); } import \"c\" as c(p) with d(p);");
  REQUIRE(parsed.diagnostics.empty());
  const auto& noise = parsed.at<Noise>(0);
  CHECK((noise.parameters.size() == 1 && noise.settings.size() == 1));
  CHECK((noise.rules.at(0).gates.at(0).parameters.size() == 1 && noise.rules[0].qubits.size() == 2));
  CHECK(parsed.at<Import>(1).parameters.size() == 1);
}

TEST_CASE("each special word is a name elsewhere") {
  for (const auto* word : {"fit", "bound", "to", "given", "pure", "tables", "classical", "nonsignalling",
                           "noise", "comb", "any"}) {
    const auto text = fmt::format(
        "const {0} = 1; fn f({0}) = {0}({0}); type {0} = {{{0}}}; var {0} : {0};"
        "net {0}({0}) : {0} |- {0} -o {0} {{ {0} = {0}({0}); {0}(); }} proof p : |- {{ {0} = {0}({0}); }}"
        "maximize {0}({0}) : {0} for {0} = {0}, {0} in {0}; fit {0} to {0} for {0} = {0};",
        word);
    CHECK_MESSAGE(Parsed(text).diagnostics.empty(), word);
  }
}

TEST_CASE("a query form has any number of groups, each with its conditions") {
  const Parsed parsed("query n : I(A | X; B, C | Y; D);");
  REQUIRE(parsed.diagnostics.empty());
  const auto& expr = parsed.at<Query>(0).expr;
  const auto& form = *expr.value().as<Call>()->form;  // NOLINT(bugprone-unchecked-optional-access)
  CHECK((form.conditions.size() == 1 && form.later.size() == 2));
  CHECK((form.later[0].items.size() == 2 && form.later[0].conditions.size() == 1));
  CHECK(form.later[1].conditions.empty());
}

}  // namespace qpn::syntax
