#include <doctest/doctest.h>

#include <array>

#include "proofnet/assemble/box_component.hpp"
#include "proofnet/assemble/proof_builder.hpp"
#include "proofnet/reduction.hpp"
#include "sketch.hpp"

using namespace qpn;
using namespace qpn::test;

namespace {

ComponentPtr declared_box(std::string_view sequent) {
  return box_component("b", postfix(sequent), blank_table("", ""));
}

std::string steps(const Diagnostic& error) {
  std::string text;
  for (const Related& step : error.related)
    text += "@" + std::to_string(step.span.begin) + " " + step.message + "\n";
  return text;
}

template <class Action>
Diagnostic thrown(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostic;
  }
  FAIL("nothing was thrown");
  return {};
}

}  // namespace

TEST_CASE("several readers share one contraction, and no reader is a weakening") {
  const auto net = Sketch("AB*").box("X", "").box("A", "X").box("B", "X").box("C", "X").component();
  CHECK(link_counts(*net->body) == "box 4, contract 1, cut 2, tensor 1, weaken 1");
}

TEST_CASE("a higher-order call reduces to cuts between boxes") {
  const auto n0 = declared_box("A-C|");
  const auto n1 = Sketch("A-C|-D|").box("A", "").box("D", "C").component();
  const auto applied = Sketch("D").call("AD", n1, "C").call("C", n0, "A").component();
  CHECK(unroll(*applied).link_count() == applied->unrolled_links);
  CHECK(link_counts(normal_form(unroll(*applied))) == "box 3, cut 2");
  CHECK(link_counts(polarized_core(normal_form(unroll(*n1)))) == "box 2");
}

TEST_CASE("repeated arguments, own results and passed-through names are copied") {
  const auto tap = Sketch("X-XY*").box("Y", "X").component();
  const auto two = Sketch("X-A|Y-B|*").box("A", "X").box("B", "Y").component();
  CHECK(qbn_of(*Sketch("X-Z").call("Z", declared_box("X-Y-Z"), "XX").component()).nodes.size() == 2);
  CHECK(qbn_of(*Sketch("X-UV*").call("UV", tap, "X").component()).nodes.size() == 2);
  CHECK(qbn_of(*Sketch("X-B").call("AB", two, "XA").component()).nodes.size() == 3);
}

TEST_CASE("a cycle error walks through the source") {
  SUBCASE("among boxes") {
    const Diagnostic error = Sketch("A").box("A", "B").box("B", "A").fed_back('B').error();
    CHECK(error.code == Code::cycle);
    CHECK(error.message ==
          "`A` depends on itself; `B` has no earlier value, so its use means the later binding");
    CHECK(steps(error) == "@1 1. `A` is computed from `B` here\n@2 2. `B` is computed from `A` here\n");
  }
  SUBCASE("through the sequent") {
    const Diagnostic error = Sketch("A-C|-D|").box("A", "C").box("D", "C").error();
    CHECK(error.message ==
          "`n` does not have the type `|- (A -o C) -o D`, in which `A` may not depend on `C`");
    CHECK(steps(error) ==
          "@1 1. `A` is computed from `C` here\n"
          "@0 2. this type lets a caller feed the output `A` back into `C`\n");
  }
  SUBCASE("along the flow of data, where there is a choice") {
    CHECK(Sketch("X-A|Y-B|*")
              .box("A", "")
              .box("B", "YX")
              .error()
              .message.ends_with("`B` may not depend on `X`"));
  }
  SUBCASE("through a callee's comma") {
    const auto two = Sketch("XY", "two").box("X", "").box("Y", "").component();
    const Diagnostic error = Sketch("Z").call("UV", two, "").box("Z", "UV").error();
    CHECK(error.message == "the type of `two` does not let `U` and `V` be used together");
    CHECK(error.hints.at(0).find("`|- X * Y`") != std::string::npos);
  }
  SUBCASE("leaving out the middle of a long one") {
    Sketch ring("A");
    for (char name = 'A'; name <= 'Z'; ++name)
      ring.box(std::string(1, name), std::string(1, name == 'A' ? 'Z' : name - 1));
    const Diagnostic error = ring.error();
    REQUIRE(error.related.size() == 8);
    CHECK(error.related[4].message == "5. `E` is computed from `D` here, and so on for 18 more steps");
    CHECK(error.related[7].message == "26. `Z` is computed from `Y` here");
  }
}

TEST_CASE("a qubit is used exactly once") {
  const Diagnostic twice = Sketch("AB*").box("q", "").box("A", "q").box("B", "q").error();
  CHECK(twice.code == Code::linearity);
  CHECK(twice.span == line(3));
  CHECK(steps(twice) == "@2 it is first used here\n");
  CHECK(Sketch("q").box("q", "").discard('q').error().message ==
        "the qubit `q` is an output, but has been used already");

  const Diagnostic never = Sketch("A").box("ab", "").box("A", "a").error();
  CHECK(never.span == line(1));
  CHECK(never.fix.value_or(Fix{}).replacement == "  discard b;\n");
  CHECK(link_counts(*Sketch("A").box("ab", "").box("A", "a").discard('b').component()->body) ==
        "box 2, cut 1, par 1, weaken 1");
}

TEST_CASE("a net lists an input once") { CHECK(Sketch("X-X-").error().code == Code::sequent); }

TEST_CASE("an exponential nest of calls is refused before it is unrolled") {
  const auto doubling = [](ComponentPtr net, std::string_view sequent,
                           std::array<std::string_view, 3> names) {
    return thrown([&] {
      for (int level = 0; level < 64; ++level) {
        net = Sketch(sequent).call(names[1], net, names[0]).call(names[2], net, names[1]).component();
      }
    });
  };
  CHECK(doubling(declared_box("q-r"), "q-s", {"q", "r", "s"}).code == Code::limit);
  CHECK(doubling(Sketch("").component(), "", {}).code == Code::limit);
}

TEST_CASE("a long chain of callers needs no stack") {
  ComponentPtr net = declared_box("q-r");
  for (int level = 0; level < 20'000; ++level) net = Sketch("q-r").call("r", net, "q").component();
  CHECK(qbn_of(*net).nodes.size() == 1);
}

TEST_CASE("a proof's axioms are expanded, and a cut between them reduces away") {
  ProofBuilder proof("identity", postfix("X-Y|q*-X-Y|q*"), line(0));
  const FormulaId formula = postfix("X-Y|q*-X-Y|q*").conclusions[1];
  const auto [a, b] = proof.axiom(formula, line(1));
  const auto [c, d] = proof.axiom(formula, line(2));
  proof.cut({b}, {c}, line(3));
  Diagnostics diagnostics;
  const Built built = std::move(proof).conclude(std::array<Premise, 2>{{{a}, {d}}}, line(4), diagnostics);
  REQUIRE(built.correct);
  CHECK(link_counts(unroll(*built.component)) == "ax 6, cut 1, par 4, tensor 4");
  CHECK(link_counts(normal_form(unroll(*built.component))) == "ax 3, par 2, tensor 2");
}

TEST_CASE("a proof's links must fit") {
  ProofBuilder proof("p", postfix("X-X*"), line(0));
  const NameId x{0};
  const NameId y = proof.add_name(letter('Y'));
  const FormulaId qubit = proof.formulas().atom(proof.add_name(letter('q')), Sign::negative);
  const std::pair ends = proof.axiom(proof.formulas().atom(x, Sign::positive), line(1));
  const std::array<Premise, 2> lost{{{proof.weaken(qubit, line(2))}, {proof.weaken(qubit, line(3))}}};
  const auto coin = declared_box("X");
  proof.call(coin, std::array{y}, line(4));

  CHECK(thrown([&] { proof.cut({ends.second}, lost[0], line(5)); }).code == Code::sequent);
  CHECK(thrown([&] { proof.contract(lost, line(5)); }).code == Code::linearity);
  CHECK(thrown([&] {
          proof.contract(std::array{Premise{ends.first}, lost[0]}, line(5));
        }).code == Code::sequent);
  CHECK(thrown([&] { proof.weaken(proof.formulas().dual(qubit), line(5)); }).code == Code::sequent);
  CHECK(thrown([&] { proof.call(coin, std::array{x}, line(5)); }).code == Code::duplicate);
  CHECK(thrown([&] { proof.call(coin, std::array{y}, line(5)); }).related.at(0).span == line(4));

  Diagnostics diagnostics;
  const std::array joined{Premise{proof.tensor({ends.first}, {ends.second}, line(5))}};
  CHECK(std::move(proof).conclude(joined, line(6), diagnostics).component->cycle.size() == 2);
  CHECK(steps(diagnostics.all().at(0)) ==
        "@5 1. from `X-` through this tensor link to `X`\n@1 2. from `X` through this axiom to `X-`\n");
}
