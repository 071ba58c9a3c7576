#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <set>

#include "proofnet/reduction.hpp"
#include "proofnet/typing/derivation.hpp"
#include "proofnet/typing/par_order.hpp"
#include "proofnet/typing/strongest.hpp"
#include "random_net.hpp"

namespace qpn::test {
namespace {

using Connective = Formulas::Kind;

/// Checks each step against its rule, and that the links that the steps add are those of the net, once each.
void check_derivation(const ProofNet& net, const Derivation& derivation) {
  std::vector<std::vector<EdgeId>> sequents;
  std::vector<int> link_uses(net.link_count());
  std::vector<int> step_uses(derivation.steps.size());
  const auto sizes = conclusion_sizes(net, derivation);
  each_conclusion(net, derivation, [&](std::size_t i, std::span<const EdgeId> conclusion) {
    const Derivation::Step& step = derivation.steps[i];
    const auto rule = rule_of(net, step);
    const std::size_t arity = rule == "ax" || rule == "box" ? 0 : rule == "cut" || rule == "tensor" ? 2 : 1;
    REQUIRE((rule == "mix" ? step.premises.size() % 2 == 0 : step.premises.size() == arity));
    std::multiset<EdgeId> edges;
    for (const auto premise : step.premises) {
      REQUIRE((premise < i && step_uses[premise]++ == 0));
      edges.insert(sequents[premise].begin(), sequents[premise].end());
    }
    if (rule != "mix") {
      REQUIRE(link_uses[index(step.link)]++ == 0);
      const auto taken = net.premises(step.link);
      for (std::size_t k = 0; k < taken.size(); ++k) {
        REQUIRE(std::ranges::count(sequents[step.premises[arity == 2 ? k : 0]], taken[k]) == 1);
        edges.erase(taken[k]);
      }
      edges.insert(net.conclusions(step.link).begin(), net.conclusions(step.link).end());
    }
    REQUIRE(edges == std::multiset(conclusion.begin(), conclusion.end()));
    sequents.emplace_back(conclusion.begin(), conclusion.end());
  });
  REQUIRE(std::ranges::count(link_uses, 1) == std::ssize(link_uses));
  REQUIRE(std::ranges::count(step_uses, 0) == 1);
  REQUIRE(std::ranges::equal(sequents.back(), net.conclusions()));
  REQUIRE(sizes.size() == sequents.size());
}

std::size_t count_rule(const ProofNet& net, const Derivation& derivation, std::string_view rule) {
  return std::ranges::count_if(derivation.steps,
                               [&](const auto& step) { return rule_of(net, step) == rule; });
}

/// A correct net of the right shape, with no polarity; its formulas mean nothing.
ProofNet random_shape(std::mt19937& random) {
  ProofNet net;
  const FormulaId formula = net.formulas.atom(NameId{0}, Sign::positive);
  std::vector<EdgeId> open;
  const auto add = [&](LinkKind kind, std::size_t premise_count, std::size_t conclusion_count) {
    if (open.size() < premise_count) return;
    std::ranges::shuffle(open, random);
    ProofNet next = net;
    std::vector<EdgeId> left(open.begin(), open.end() - premise_count);
    for (std::size_t i = 0; i < conclusion_count; ++i) left.push_back(next.add_edge(formula));
    next.add_link(kind, std::span(open).last(premise_count), std::span(left).last(conclusion_count));
    if (!find_switching_cycle(next).empty()) return;
    net = std::move(next);
    open = std::move(left);
  };
  for (std::size_t n = 2 + random() % 8; n > 0; --n) add(LinkKind::box, 0, 2 + random() % 3);
  for (std::size_t n = random() % 2; n > 0; --n) add(LinkKind::weaken, 0, 1);
  for (std::size_t n = random() % 30; n > 0; --n) {
    switch (random() % 7) {
      case 0: add(LinkKind::cut, 2, 0); break;
      case 1: add(LinkKind::contract, 3, 1); break;
      case 2:
      case 3: add(LinkKind::par, 2, 1); break;
      default: add(LinkKind::tensor, 2, 1);
    }
  }
  net.conclude(open);
  return net;
}

/// A formula in postfix, over the atoms `0`, `1` and so on.
using Postfix = std::string;

/// Every formula that has each of these atoms once, up to associativity and commutativity.
std::vector<Postfix> all_shapes(const std::string& atoms, char excluded = 0) {
  if (atoms.size() == 1) return {atoms};
  std::vector<Postfix> shapes;
  for (unsigned split = 1; split + 1 < 1U << atoms.size(); split += 2) {
    std::array<std::string, 2> sides;
    for (std::size_t i = 0; i < atoms.size(); ++i) sides[(split >> i) & 1U] += atoms[i];
    for (const char connective : {'*', '|'})
      for (const Postfix& left :
           connective != excluded ? all_shapes(sides[1], connective) : std::vector<Postfix>())
        for (const Postfix& right : all_shapes(sides[0])) shapes.push_back(left + right + connective);
  }
  return shapes;
}

/// Whether the net is correct with a tree of this shape on these edges.
bool holds(ProofNet net, std::span<const EdgeId> ends, const Postfix& shape) {
  std::vector<EdgeId> stack;
  for (const char sign : shape) {
    if (sign != '*' && sign != '|') {
      stack.push_back(ends[sign - '0']);
      continue;
    }
    const EdgeId right = stack.back();
    stack.pop_back();
    stack.back() =
        net.add_connective(sign == '*' ? Connective::tensor : Connective::par, stack.back(), right);
  }
  return find_switching_cycle(net).empty();
}

/// Whether `|- a^, b` is provable with mix.
bool implies(const Postfix& a, const Postfix& b, std::size_t atoms) {
  ProofNet net;
  const FormulaId formula = net.formulas.atom(NameId{0}, Sign::positive);
  std::vector<EdgeId> ends;
  for (std::size_t i = 0; i < 2 * atoms; ++i) ends.push_back(net.add_edge(formula));
  for (std::size_t i = 0; i < atoms; ++i) net.add_axiom(ends[i], ends[atoms + i]);
  Postfix both = a;
  for (char& sign : both) sign = sign == '*' ? '|' : sign == '|' ? '*' : static_cast<char>(sign + atoms);
  return holds(net, ends, both + b + '|');
}

std::vector<Atom> atoms_of(const Sequent& sequent) {
  std::vector<Atom> atoms;
  for (const FormulaId formula : sequent.conclusions)
    sequent.formulas.each_atom(formula, [&](Atom atom) { atoms.push_back(atom); });
  return atoms;
}

Postfix shape_of(const Sequent& sequent, const std::vector<Atom>& atoms) {
  Postfix shape;
  for (const FormulaId formula : sequent.conclusions) {
    const bool is_first = shape.empty();
    shape += sequent.formulas.fold<Postfix>(
        formula,
        [&](Atom atom) {
          return Postfix(1, static_cast<char>('0' + (std::ranges::find(atoms, atom) - atoms.begin())));
        },
        [](Connective connective, const Postfix& left, const Postfix& right) {
          return left + right + (connective == Connective::tensor ? '*' : '|');
        });
    if (!is_first) shape += '|';
  }
  return shape;
}

/// Compares the strongest sequent of a component with all formulas over its atoms, if those are few.
void check_strongest(const Component& component, std::size_t most_enumerated) {
  const std::vector<Atom> atoms = atoms_of(component.sequent);
  const auto strongest = strongest_sequent(component);
  REQUIRE(strongest);
  const auto is_repeated = [&](Atom atom) { return std::ranges::count(atoms, atom) > 1; };
  if (atoms.empty() || !strongest || std::ranges::any_of(atoms, is_repeated)) return;
  const Postfix found = shape_of(strongest->sequent, atoms);
  const Postfix declared = shape_of(component.sequent, atoms);
  CAPTURE(found);
  CAPTURE(declared);
  const ProofNet core = polarized_core(*component.body);
  const auto ends = core.conclusions();
  REQUIRE(ends.size() == atoms.size());
  REQUIRE(holds(core, ends, found));
  if (component.cycle.empty()) REQUIRE(implies(found, declared, atoms.size()));
  REQUIRE(strongest->is_new == !(component.cycle.empty() && implies(declared, found, atoms.size())));
  if (atoms.size() > most_enumerated) return;
  for (const Postfix& other : all_shapes(std::string("0123456789", atoms.size())))
    if (implies(other, found, atoms.size()) && holds(core, ends, other))
      REQUIRE_MESSAGE(implies(found, other, atoms.size()), other);
}

std::string strongest_text(const ComponentPtr& component) {
  const auto strongest = strongest_sequent(*component);
  return strongest ? source_text(strongest->sequent) : "none";
}

}  // namespace

TEST_CASE("the search for a strongest sequent stops at its limit") {
  std::mt19937 random(1);
  const auto search_all = [&] {
    for (const RandomNet& net : random_nets(random, 10, blank_table)) strongest_sequent(*net.component, 0);
  };
  CHECK_THROWS_WITH_AS(search_all(), doctest::Contains("too large for its strongest sequent"), Error);
}

TEST_CASE("the derivation of a random net follows the rules, and gives the net back") {
  std::mt19937 random(1);
  for (const RandomNet& net : random_nets(random, 150, blank_table)) {
    check_derivation(*net.component->body, sequentialize(*net.component->body));
    const ProofNet unrolled = unroll(*net.component);
    check_derivation(unrolled, sequentialize(unrolled));
  }
}

TEST_CASE("so does that of a net without polarities, whose pars come in an order of kingdoms") {
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const ProofNet net = random_shape(random);
    check_derivation(net, sequentialize(net));
    std::vector<LinkId> order = kingdom_order(net);
    const auto derivation = sequentialize(net, order);
    REQUIRE(derivation);
    if (derivation) check_derivation(net, *derivation);
    std::ranges::reverse(order);
    refused += sequentialize(net, order) ? 0 : 1;
  }
  CHECK(refused > 30);
}

TEST_CASE("a weakening does the work of a mix where it can") {
  const auto mixes = [](const ComponentPtr& component) {
    return count_rule(*component->body, sequentialize(*component->body), "mix");
  };
  CHECK(mixes(Sketch("AB").box("A", "").box("B", "").component()) == 1);
  CHECK(mixes(Sketch("A").box("A", "").box("B", "").component()) == 0);
  CHECK(mixes(Sketch("X-A").box("A", "").component()) == 0);
  CHECK(mixes(Sketch("B").box("A", "").box("B", "A").box("C", "A").component()) == 0);
  CHECK(mixes(Sketch("a").box("ab", "").discard('b').component()) == 0);
  CHECK(mixes(Sketch("X-").component()) == 1);
  CHECK(mixes(Sketch("").component()) == 1);
}

TEST_CASE("the strongest sequent of a random net holds, implies its own, and has none above it") {
  std::mt19937 random(2);
  for (const RandomNet& net : random_nets(random, 120, blank_table)) check_strongest(*net.component, 4);
}

TEST_CASE("so does that of a net in which each output reads some of the inputs") {
  std::mt19937 random(3);
  const ComponentPtr apart = Sketch("X-A|Y-B|*").box("A", "X").box("B", "Y").component();
  for (int trial = 0; trial < 30; ++trial) {
    // The second sequent is too strong for most of them.
    Sketch sketch(trial % 3 != 0 ? "X-Y-AB*C*" : "X-A|Y-B|*C*");
    const auto some = [&](std::string_view names) {
      std::string chosen;
      for (const char name : names) chosen.append(random() % 3 == 0 ? 1 : 0, name);
      return chosen;
    };
    sketch.call("DE", apart, trial % 2 == 0 ? "XY" : "YX")
        .box("A", some("XYD"))
        .box("B", some("YE"))
        .box("C", some("XDE"));
    Diagnostics diagnostics;
    check_strongest(*sketch.finish(diagnostics).component, trial < 4 ? 5 : 0);
  }
}

TEST_CASE("a strongest sequent is written with implications, in the declared order") {
  CHECK(strongest_text(Sketch("X-Y-AB*").box("A", "X").box("B", "Y").component()) ==
        "|- (X -o A) * (Y -o B)");
  CHECK(strongest_text(Sketch("X-Y-AB*").box("A", "XY").box("B", "Y").component()) == "|- Y -o (X -o A) * B");
  CHECK(strongest_text(Sketch("X-A").box("A", "").component()) == "|- A * X-");
  CHECK(strongest_text(Sketch("AB-*C").box("A", "").box("C", "B").component()) == "|- A * (B -o C)");
  CHECK(strongest_text(Sketch("X-Y-A").box("A", "X").box("B", "XY").component()) == "|- X -o Y- * A");
  CHECK(strongest_text(Sketch("").component()) == "|-");
  Diagnostics diagnostics;
  CHECK(strongest_text(Sketch("A").box("A", "B").box("B", "A").finish(diagnostics).component) == "none");
}

}  // namespace qpn::test
