// The claims of the paper's section 5, on random nets.

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "oracle/random_net.hpp"
#include "oracle/simulator.hpp"
#include "proofnet/assemble/proof_builder.hpp"
#include "proofnet/assemble/qbn_builder.hpp"
#include "proofnet/reduction.hpp"
#include "random_net.hpp"

using namespace qpn;
using namespace qpn::test;

namespace {

const std::vector<RandomNet>& nets() {
  static std::mt19937 random(1);
  static const std::vector<RandomNet> made = random_nets(random, 300, blank_table);
  return made;
}

std::string numbered(const ProofNet& net, EdgeId edge) {
  return spell(net.formulas, net.formula(edge), [](NameId name) { return std::to_string(index(name)); });
}

/// The whole tree of links above an edge.
std::string tree_above(const ProofNet& net, EdgeId edge) {
  std::string text = numbered(net, edge) + " from " + std::to_string(index(net.kind(net.source(edge)))) + "(";
  for (const EdgeId premise : net.premises(net.source(edge))) text += tree_above(net, premise) + ",";
  return text + ")";
}

/// The trees above the conclusions and the cuts, which do not depend on how links are numbered.
std::multiset<std::string> trees(const ProofNet& net) {
  std::multiset<std::string> found;
  for (const EdgeId edge : net.conclusions()) found.insert(tree_above(net, edge));
  for (const LinkId link : net.links()) {
    if (net.kind(link) != LinkKind::cut) continue;
    const std::string a = tree_above(net, net.premises(link)[0]);
    const std::string b = tree_above(net, net.premises(link)[1]);
    found.insert(std::min(a, b) + " cut " + std::max(a, b));
  }
  return found;
}

bool is_typed(const ProofNet& net, LinkId link) {
  const Formulas& formulas = net.formulas;
  const auto port = [&](std::size_t n) { return net.formula(net.ports(link)[n]); };
  switch (net.kind(link)) {
    case LinkKind::axiom:
    case LinkKind::cut: return formulas.equal(port(0), formulas.dual(port(1)));
    case LinkKind::tensor:
    case LinkKind::par:
      return (formulas.kind(port(2)) == Formulas::Kind::par) == (net.kind(link) == LinkKind::par) &&
             formulas.equal(formulas.left(port(2)), port(0)) &&
             formulas.equal(formulas.right(port(2)), port(1));
    case LinkKind::contract:
      return std::ranges::all_of(net.ports(link),
                                 [&](EdgeId edge) { return formulas.equal(net.formula(edge), port(0)); });
    default: return true;
  }
}

void require_proof_of(const Sequent& sequent, const ProofNet& net) {
  for (const LinkId link : net.links()) REQUIRE(is_typed(net, link));
  REQUIRE(find_switching_cycle(net).empty());
  REQUIRE(describe({net.names, net.formulas, net.conclusion_formulas()}) == describe(sequent));
}

/// Whether each name has one producer, which comes before its readers.
bool is_ordered(const Qbn& qbn) {
  std::set<NameId> known(qbn.inputs.begin(), qbn.inputs.end());
  const auto is_known = [&](NameId name) { return known.contains(name); };
  for (const Qbn::Node& node : qbn.nodes) {
    if (!std::ranges::all_of(qbn.inputs_of(node), is_known)) return false;
    for (const NameId name : qbn.outputs_of(node)) {
      if (!known.insert(name).second) return false;
    }
  }
  return std::ranges::all_of(qbn.outputs, is_known);
}

/// A digest of the boxes and inputs that a name is computed from, seen through identity boxes.
std::size_t history(const Qbn& qbn, NameId name) {
  for (const Qbn::Node& node : qbn.nodes) {
    const auto outputs = qbn.outputs_of(node);
    const auto found = std::ranges::find(outputs, name);
    if (found == outputs.end()) continue;
    if (std::holds_alternative<Identity>(node.table->entries)) return history(qbn, qbn.inputs_of(node)[0]);
    std::size_t digest = mix_hashes(std::hash<TablePtr>()(node.table), found - outputs.begin());
    for (const NameId input : qbn.inputs_of(node))
      digest = mix_hashes(digest ^ (digest >> 7U), history(qbn, input));
    return digest;
  }
  return index(name);
}

/// The histories of the outputs in order, and then of all that any box produces.
std::vector<std::size_t> histories(const Qbn& qbn) {
  std::vector<std::size_t> found;
  for (const NameId output : qbn.outputs) found.push_back(history(qbn, output));
  for (const Qbn::Node& node : qbn.nodes) {
    if (!std::holds_alternative<Identity>(node.table->entries))
      found.push_back(history(qbn, qbn.outputs_of(node)[0]));
  }
  std::sort(found.begin() + qbn.outputs.size(), found.end());
  return found;
}

/// The same boxes, each after the producers of its inputs.
Qbn in_causal_order(const Qbn& boxes) {
  Qbn ordered = boxes;
  ordered.nodes.clear();
  std::set<NameId> known(boxes.inputs.begin(), boxes.inputs.end());
  while (ordered.nodes.size() < boxes.nodes.size()) {
    for (const Qbn::Node& node : boxes.nodes) {
      const auto is_known = [&](NameId name) { return known.contains(name); };
      if (is_known(boxes.outputs_of(node)[0]) || !std::ranges::all_of(boxes.inputs_of(node), is_known))
        continue;
      ordered.nodes.push_back(node);
      known.insert(boxes.outputs_of(node).begin(), boxes.outputs_of(node).end());
    }
  }
  return ordered;
}

/// The net's Q-factor, from a simulator that applies instruments one by one.
std::vector<Matrix> semantics(const Qbn& qbn) {
  std::set<NameId> classical;
  for (const auto* names : {&qbn.inputs, &qbn.outputs}) {
    for (const NameId name : oracle::of_kind(qbn, *names, false)) classical.insert(name);
  }
  return oracle::operators(qbn, {}, std::vector(classical.begin(), classical.end()),
                           oracle::of_kind(qbn, qbn.inputs, true), oracle::of_kind(qbn, qbn.outputs, true));
}

std::vector<NameId> first_names(std::size_t count) {
  std::vector<NameId> names;
  for (const NameId name : IdRange<NameId>{count}) names.push_back(name);
  return names;
}

}  // namespace

TEST_CASE("reduction keeps correctness and conclusions, and is confluent (Prop. 5.5)") {
  std::mt19937 random(2);
  std::size_t steps = 0;
  for (const RandomNet& made : nets()) {
    ProofNet net = unroll(*made.component);
    REQUIRE(net.link_count() == made.component->unrolled_links);
    for (;; ++steps) {
      require_proof_of(made.component->sequent, net);
      std::vector<Redex> redexes;
      for (const LinkId link : net.links()) {
        if (const auto redex = redex_at(net, link)) redexes.push_back(*redex);
      }
      if (redexes.empty()) break;
      reduce(net, redexes[random() % redexes.size()]);
    }
    REQUIRE(trees(net) == trees(normal_form(unroll(*made.component))));
  }
  CHECK(steps > 2 * nets().size());
}

TEST_CASE("the core is polarized, and its boxes form a DAG (Lemma 5.6, Prop. 5.9)") {
  for (const RandomNet& made : nets()) {
    const ProofNet core = polarized_core(normal_form(unroll(*made.component)));
    for (const EdgeId edge : core.edges()) {
      REQUIRE(core.formulas.has(core.formula(edge), Sign::positive) !=
              core.formulas.has(core.formula(edge), Sign::negative));
    }
    REQUIRE(is_ordered(qbn_of(*made.component, core)));
  }
}

TEST_CASE("the QBN has the boxes that substituting names gives (Prop. 5.12)") {
  for (const RandomNet& made : nets()) REQUIRE(histories(qbn_of(*made.component)) == histories(made.boxes));
}

TEST_CASE("a net that is built as a QBN has a correct proof-net, which gives that QBN back") {
  const TablePtr compare = blank_table("XX", "A");
  for (const RandomNet& made : nets()) {
    const auto& callee = made.component;
    // The callee's inputs come from sources, and one more box reads a coin twice.
    Qbn expected = made.boxes;
    const std::array extra{NameId(expected.names.size()), NameId(expected.names.size() + 1)};
    expected.names.insert(expected.names.end(), {letter('X'), letter('A')});
    expected.inputs.push_back(extra[0]);
    expected.outputs.push_back(extra[1]);
    expected.add_node(compare, std::array{extra[0], extra[0]}, {&extra[1], 1});
    std::vector<Variable> shown;
    for (const NameId output : expected.outputs) shown.push_back(expected.names[index(output)]);

    QbnBuilder builder("n", shown);
    std::vector<NameId> inputs, outputs;
    for (const NameId input : expected.inputs) {
      const TablePtr source = blank_table("", "X");
      expected.add_node(source, {}, {&input, 1});
      builder.box(source, {}, {&inputs.emplace_back(builder.name(expected.names[index(input)])), 1}, {});
    }
    for (const Variable& variable : shown) outputs.push_back(builder.name(variable));
    builder.call(callee, std::span(inputs).first(inputs.size() - 1),
                 std::span(outputs).first(outputs.size() - 1), {});
    builder.box(compare, std::array{inputs.back(), inputs.back()}, {&outputs.back(), 1}, {});
    const auto net = std::move(builder).finish(outputs, {});
    REQUIRE(is_ordered(*net->qbn));
    REQUIRE(histories(*net->qbn) == histories(expected));
    require_proof_of(net->sequent, *net->body);
    REQUIRE(histories(qbn_of(*net)) == histories(expected));
  }
}

TEST_CASE("the semantics is that of the boxes as they were written (Prop. 5.12)") {
  std::mt19937 random(3);
  oracle::Random numbers(3);
  const auto random_table = [&](std::string_view inputs, std::string_view outputs) {
    return oracle::random_table(numbers, blank_table(inputs, outputs)->shape);
  };
  std::size_t compared = 0;
  for (const RandomNet& made : random_nets(random, 150, random_table)) {
    const std::size_t qubits = oracle::of_kind(made.boxes, first_names(made.boxes.names.size()), true).size();
    if (made.boxes.names.size() - qubits > 6 || qubits > 5) continue;
    const std::vector<Matrix> expected = semantics(in_causal_order(made.boxes));
    const std::vector<Matrix> found = semantics(qbn_of(*made.component));
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) REQUIRE(distance(found[i], expected[i]) < 1e-12);
    ++compared;
  }
  CHECK(compared > 50);
}

TEST_CASE("a QBN goes to a proof-net and back (Thm. 5.14)") {
  for (const RandomNet& made : nets()) {
    const Qbn qbn = qbn_of(*made.component);
    Sequent sequent{made.component->sequent.names};
    std::vector<FormulaId> atoms;
    for (const NameId name : qbn.inputs)
      sequent.conclusions.push_back(sequent.formulas.atom(name, Sign::negative));
    for (const NameId name : qbn.outputs) atoms.push_back(sequent.formulas.atom(name, Sign::positive));
    if (!atoms.empty()) sequent.conclusions.push_back(sequent.formulas.join(Formulas::Kind::tensor, atoms));

    NetBuilder builder("again", sequent, {});
    for (const Variable& variable : qbn.names) builder.wire(variable, {});
    std::set<NameId> unused;
    const auto wires = [&](std::span<const NameId> names) {
      std::vector<WireId> found;
      for (const NameId name : names) found.push_back(static_cast<WireId>(*unused.insert(name).first));
      return found;
    };
    const auto uses = [&](std::span<const NameId> names) {
      std::vector<Use> found;
      for (const NameId name : names) {
        unused.erase(name);
        found.push_back({static_cast<WireId>(name), {}});
      }
      return found;
    };
    const std::vector<WireId> inputs = wires(qbn.inputs);
    for (const Qbn::Node& node : qbn.nodes)
      builder.box(node.table, uses(qbn.inputs_of(node)), wires(qbn.outputs_of(node)), {});
    const std::vector<Use> outputs = uses(qbn.outputs);
    for (const NameId name : unused) builder.discard({static_cast<WireId>(name), {}});
    Diagnostics diagnostics;
    const Built built = std::move(builder).finish(inputs, outputs, diagnostics);
    REQUIRE(built.correct);
    REQUIRE(histories(qbn_of(*built.component)) == histories(qbn));
  }
}

TEST_CASE("nets of dual types compose (Prop. 5.15)") {
  std::size_t composed = 0;
  for (const RandomNet& made : nets()) {
    const Component& net = *made.component;
    if (net.inputs.size() + net.outputs.size() != net.sequent.names.size()) continue;
    if (net.sequent.conclusions.size() != 1) continue;

    // A partner of the dual type, in which boxes read and produce its names at random.
    std::string dual = net.sequent.formulas.fold<std::string>(
        net.sequent.conclusions[0],
        [&](Atom atom) {
          return letters(net.sequent, {atom.name}) + (atom.sign == Sign::positive ? "-" : "");
        },
        [](Formulas::Kind kind, const std::string& a, const std::string& b) {
          return a + b + (kind == Formulas::Kind::par ? "*" : "|");
        });
    std::mt19937 random(composed);
    Sketch partner(dual);
    std::string unread = letters(net.sequent, net.outputs);
    for (const char name : letters(net.sequent, net.inputs)) {
      std::ranges::shuffle(unread, random);
      const std::size_t count = random() % (unread.size() + 1);
      partner.box({&name, 1}, unread.substr(0, count));
      unread.erase(0, count);
    }
    for (const char name : unread) partner.discard(name);
    Diagnostics diagnostics;
    const Built other = partner.finish(diagnostics);
    if (!other.correct) continue;

    ProofBuilder proof("both", {}, {});
    for (const Variable& variable : net.sequent.names) proof.add_name(variable);
    const std::vector<NameId> names = first_names(net.sequent.names.size());
    proof.cut({proof.call(made.component, names, {})[0]}, {proof.call(other.component, names, {})[0]}, {});
    const Built both = std::move(proof).conclude({}, {}, diagnostics);
    REQUIRE(both.correct);
    require_proof_of({}, unroll(*both.component));
    REQUIRE(is_ordered(qbn_of(*both.component)));
    ++composed;
  }
  CHECK(composed > 30);
}
