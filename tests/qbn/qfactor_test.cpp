#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/diagnostic.hpp"
#include "base/ids.hpp"
#include "base/linear/eigen_view.hpp"
#include "oracle/random_net.hpp"
#include "oracle/simulator.hpp"
#include "qbn/qfactors.hpp"
#include "qbn/validate.hpp"

using namespace qpn;
using oracle::Random;

namespace {

constexpr double margin = 1e-11;

QFactor random_factor(Random& random, FactorScope scope) {
  std::vector<Matrix> matrices;
  for (std::size_t value = 0; value < scope.values(); ++value) {
    Matrix root(scope.dimension(), 2);
    for (Complex& entry : root.entries) entry = random.complex();
    matrices.push_back(root * adjoint(root));
  }
  return qfactor_of(std::move(scope), matrices);
}

bool is_positive(const QFactor& factor) {
  for (std::size_t value = 0; value < factor.scope().values(); ++value)
    if (check_positive(matrix_at(factor, value))) return false;
  return true;
}

FactorScope scope_in(const Qbn& net, std::span<const NameId> names) {
  std::vector<Variable> variables;
  for (const NameId name : names) variables.push_back(net.names[index(name)]);
  return scope_of(variables);
}

std::vector<QFactor> qcpts_of(const Qbn& net) {
  std::vector<QFactor> qcpts;
  for (const Qbn::Node& node : net.nodes)
    qcpts.push_back(
        qfactor_of(*node.table, scope_in(net, net.inputs_of(node)), scope_in(net, net.outputs_of(node))));
  return qcpts;
}

/// The engine's semantics of the open net that some boxes form, over the names that it shares with the
/// other boxes or that are in `concluded`.
QFactor semantics_of_part(const Qbn& net, const std::vector<bool>& in_part,
                          const std::vector<NameId>& concluded) {
  Qbn part{.names = net.names};
  std::set<NameId> read, produced, outside(concluded.begin(), concluded.end());
  for (std::size_t at = 0; at < net.nodes.size(); ++at) {
    const auto inputs = net.inputs_of(net.nodes[at]), outputs = net.outputs_of(net.nodes[at]);
    (in_part[at] ? read : outside).insert(inputs.begin(), inputs.end());
    (in_part[at] ? produced : outside).insert(outputs.begin(), outputs.end());
    if (in_part[at]) part.add_node(net.nodes[at].table, inputs, outputs);
  }
  std::ranges::set_difference(read, produced, std::back_inserter(part.inputs));
  std::ranges::set_intersection(produced, outside, std::back_inserter(part.outputs));
  std::vector<NameId> all = part.inputs;
  all.insert(all.end(), part.outputs.begin(), part.outputs.end());
  std::vector<Matrix> matrices;
  for (const ScaledMatrix& scaled : Engine({}).operators(part, {}, oracle::of_kind(net, all, false),
                                                         oracle::of_kind(net, part.inputs, true),
                                                         oracle::of_kind(net, part.outputs, true)))
    matrices.push_back(std::scalbln(1.0, scaled.exponent) * scaled.matrix);
  return qfactor_of(scope_in(net, all), matrices);
}

constexpr oracle::NetOptions small_net{.boxes = 5, .values = 8, .dimension = 4};

}  // namespace

TEST_CASE("Prop. 3.8: product and sum keep positivity, associate, commute and distribute") {
  const FactorScope all{{{"X"}, {"Y", {"a", "b", "c"}}, {"Z"}}, {{"p"}, {"q", 3}, {"r"}}};
  Random random(2);
  for (int trial = 0; trial < 25; ++trial) {
    std::array<std::vector<std::string>, 3> names;
    for (const std::string& name : all.names()) {
      const std::size_t absent = random.below(3);
      for (std::size_t at = 0; at < 3; ++at)
        if ((at != absent || name < "a") && !random.one_in(3))
          names[at].insert(names[at].begin() + random.below(names[at].size() + 1), name);
    }
    const QFactor a = random_factor(random, select(all, names[0])),
                  b = random_factor(random, select(all, names[1]));
    const QFactor c = random_factor(random, select(all, names[2])), ab = product(a, b);
    CHECK(is_positive(ab));
    CHECK(distance(ab, product(b, a)) < margin);
    CHECK(distance(product(ab, c), product(a, product(b, c))) < margin);
    CHECK(distance(product(ab, c), product({a, b, c})) < margin);
    CHECK(distance(product(a, QFactor()), a) < margin);
    for (const std::string& name : without(a.scope(), names[1]).names()) {
      CHECK(is_positive(sum_out(a, {name})));
      CHECK(distance(sum_out(ab, {name}), product(sum_out(a, {name}), b)) < margin);
    }
    if (names[0].size() < 2) continue;
    const std::string &u = names[0][0], &v = names[0][1];
    CHECK(distance(sum_out(sum_out(a, {u}), {v}), sum_out(sum_out(a, {v}), {u})) < margin);
  }
}

TEST_CASE("Prop. 4.5 and C.2: the product of a net's Q-cpts is the Q-cpt that its instruments compose to") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Qbn net = oracle::random_net(random, small_net);
    const QFactor semantics = product(qcpts_of(net));
    const FactorScope outputs = scope_in(net, net.outputs);
    const auto simulated = oracle::operators(net, {}, oracle::of_kind(net, net.outputs, false), {},
                                             oracle::of_kind(net, net.outputs, true));
    CHECK(distance(semantics, qfactor_of(outputs, simulated)) < margin);
    CHECK(is_positive(semantics));
    CHECK(is_qcpt(semantics, outputs.names()));
  }
}

TEST_CASE("Prop. 4.6: the semantics is the product of those of any two parts") {
  for (std::uint64_t seed = 100; seed < 130; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::vector<QFactor> qcpts = qcpts_of(oracle::random_net(random, small_net));
    std::array<std::vector<QFactor>, 2> parts;
    for (const QFactor& qcpt : qcpts) parts[random.below(2)].push_back(qcpt);
    CHECK(distance(product(product(parts[0]), product(parts[1])), product(qcpts)) < margin);
  }
}

TEST_CASE("Thm. 5.13: the semantics of two open parts compose, with their hidden names summed out") {
  for (std::uint64_t seed = 200; seed < 240; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Qbn net = oracle::random_net(random, small_net);
    std::vector<NameId> concluded = net.outputs;
    std::erase_if(concluded, [&](NameId) { return random.one_in(2); });
    std::vector<bool> first;
    while (first.size() < net.nodes.size()) first.push_back(random.one_in(2));
    std::vector<bool> second = first;
    second.flip();
    const QFactor whole = semantics_of_part(net, std::vector(first.size(), true), concluded);
    const QFactor composed =
        product(semantics_of_part(net, first, concluded), semantics_of_part(net, second, concluded));
    CHECK(distance(sum_out(composed, without(composed.scope(), whole.scope().names()).names()), whole) <
          margin);
  }
}

TEST_CASE("Lemma C.3: Q-cpts and instruments correspond one to one") {
  const FactorScope inputs{{{"Y"}}, {{"q", 3}}}, outputs{{{"X"}}, {{"r"}}};
  Random random(3);
  for (int trial = 0; trial < 10; ++trial) {
    const QFactor qcpt =
        qfactor_of(*oracle::random_table(random, shape_of(inputs, outputs)), inputs, outputs);
    const Instrument instrument = to_instrument(reordered(qcpt, {"r", "X", "q", "Y"}), {"X", "r"});
    CHECK(instrument.inputs == inputs);
    CHECK(instrument.outputs == outputs);
    CHECK(distance(to_qcpt(instrument), qcpt) < margin);
  }
}

TEST_CASE("the Q-cpt of an effect is its transpose") {
  const Complex i(0, 1);
  const double half = std::sqrt(0.5);
  const Matrix plus_i(2, 1, {half, half * i}), minus_i(2, 1, {half, -half * i});
  const QFactor measure_y = to_qcpt(
      {{{}, {{"q"}}}, {{{"A", {"up", "down"}}}, {}}, {{view(adjoint(plus_i))}, {view(adjoint(minus_i))}}});
  CHECK(distance(from_eigen(measure_y.at({"up"})), transpose(plus_i * adjoint(plus_i))) < margin);
  const QFactor state({{}, {{"q"}}}, {view(plus_i * adjoint(plus_i))});
  CHECK(distance(product(state, measure_y), QFactor::classical({{"A", {"up", "down"}}}, {1, 0})) < margin);
  CHECK(is_qcpt(measure_y, {"A"}));
  CHECK_FALSE(is_qcpt(measure_y, {"A", "q"}));
}

TEST_CASE("Q-factors refuse what does not fit") {
  const FactorScope qubit{{}, {{"q"}}};
  const QFactor coin = QFactor::classical({{"X"}}, {0.5, 0.5}),
                twice_mixed(qubit, {view(Matrix::identity(2))});
  CHECK_THROWS_AS(QFactor(qubit, {view(Matrix(2, 2, {1e-20, 0, 0, -1e-20}))}), Error);
  CHECK_THROWS_AS(QFactor(qubit, {view(Matrix::identity(3))}), Error);
  CHECK_THROWS_AS(QFactor(qubit, {}), Error);
  CHECK_THROWS_AS(QFactor::classical({{"X"}, {"X"}}, {1, 1, 1, 1}), Error);
  CHECK_THROWS_AS(QFactor::classical({{"X"}}, {1, -1}), Error);
  CHECK_THROWS_AS(product(coin, QFactor::classical({{"X", {"t", "f"}}}, {1, 1})), Error);
  CHECK_THROWS_AS(product({twice_mixed, twice_mixed, twice_mixed}), Error);
  CHECK_THROWS_AS(sum_out(coin, {"Y"}), Error);
  CHECK_THROWS_AS(reordered(coin, {}), Error);
  CHECK_THROWS_AS(static_cast<void>(coin.at({"2"})), Error);
  CHECK_THROWS_AS(to_instrument(twice_mixed, {"q"}), Error);
  CHECK_THROWS_AS(to_qcpt({{}, qubit, {{view(Matrix(2, 1, {1, 1}))}}}), Error);
}
