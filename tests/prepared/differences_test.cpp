// Values against the naive simulator, and derivatives against its differences along paths of Q-cpts. The
// paths start at tables with zeros and at the edge of the positive cone, so the differences are one-sided.

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "engine/prepared/prepared.hpp"
#include "nets.hpp"
#include "oracle/simulator.hpp"

using namespace qpn;
using namespace qpn::testing;
using oracle::Random;

namespace {

using Numbers = std::vector<double>;

constexpr std::uint64_t seeds = 96;

/// The derivative at 0 of the polynomial through a function's values at eight small steps.
Numbers derivative_of(const std::function<Numbers(double)>& function) {
  constexpr int order = 7;
  constexpr double step = 1.0 / 256;
  const Numbers start = function(0);
  Numbers sum(start.size());
  double binomial = 1;
  for (int k = 1; k <= order; ++k) {
    binomial *= -(order - k + 1.0) / k;
    const Numbers values = function(k * step);
    for (std::size_t at = 0; at < sum.size(); ++at) sum[at] -= binomial / k * (values[at] - start[at]) / step;
  }
  return sum;
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// A table that moves. Kraus operators have two of their rows rotated, and the rest mix with another table.
struct Path {
  TablePtr start, other;
  std::uint64_t seed;

  [[nodiscard]] TablePtr at(double time) const {
    Table table = *start;
    const Shape& shape = table.shape;
    Random random(seed);
    for (std::size_t row = 0; row < shape.rows(); ++row) {
      auto* const operations = std::get_if<Operations>(&table.entries);
      std::vector<Complex*> lines;
      for (std::size_t outcome = 0; operations && outcome < shape.outcomes(); ++outcome)
        if (auto* kraus = std::get_if<Kraus>(&operations->maps[row * shape.outcomes() + outcome]))
          for (Matrix& matrix : *kraus)
            for (std::size_t line = 0; line < matrix.rows; ++line) lines.push_back(&matrix(line, 0));
      if (lines.size() > 1) {
        Complex *const a = random.take(lines), *const b = random.take(lines);
        const Complex phase = std::polar(1.0, 6 * random.real() + time), sin = std::sin(time) * phase;
        for (std::size_t i = 0; i < shape.dimension_in(); ++i)
          std::tie(a[i], b[i]) =
              std::pair(std::cos(time) * a[i] + sin * b[i], std::cos(time) * b[i] - std::conj(sin) * a[i]);
      } else if (lines.empty()) {
        mix(table, row, time);
      }
    }
    return std::make_shared<const Table>(std::move(table));
  }

  void mix(Table& table, std::size_t row, double time) const {
    for (std::size_t outcome = 0, count = table.shape.outcomes(); outcome < count; ++outcome) {
      Matrix mixed = time * choi_matrix(operation_at(*other, row, outcome), table.shape);
      mixed += (1 - time) * choi_matrix(operation_at(table, row, outcome), table.shape);
      if (auto* operations = std::get_if<Operations>(&table.entries)) {
        operations->maps[row * count + outcome] = Choi{mixed};
      } else {
        std::get<Probabilities>(table.entries).values[row * count + outcome] = mixed(0, 0).real();
      }
    }
  }
};

/// A net, a request and a path for each slot.
struct Trial {
  Random& random;
  Qbn net;
  Question question;
  Request request;
  std::vector<Path> paths;

  [[nodiscard]] std::uint32_t size(NameId name) const { return net.names[index(name)].sort.size(); }

  void choose_slots() {
    for (const Qbn::Node& node : net.nodes) {
      const Table& table = *node.table;
      const bool has_numbers = std::holds_alternative<Operations>(table.entries) ||
                               std::holds_alternative<Probabilities>(table.entries);
      if (!has_numbers || random.one_in(3) || std::ranges::count(paths, node.table, &Path::start) > 0)
        continue;
      const Path& path =
          paths.emplace_back(Path{node.table, oracle::random_table(random, table.shape), random.below(1000)});
      Slot& slot = request.slots.emplace_back(Slot{node.table, {}});
      if (random.one_in(2)) continue;
      const Numbers first = flat_entries(table), later = flat_entries(*path.at(0.3));
      for (std::size_t at = 0; at < first.size(); ++at) slot.varying.push_back(first[at] != later[at]);
    }
  }

  void choose_evidence() {
    for (const NameId name : net.inputs) request.open.push_back(name);
    for (const NameId name : oracle::of_kind(net, net.outputs, false)) {
      if (random.one_in(3) && request.open.size() < 3) request.open.push_back(name);
      if (random.one_in(7))
        question.observed.push_back({name, static_cast<std::uint32_t>(random.below(size(name)))});
      if (!random.one_in(9)) continue;
      question.likelihoods.push_back({name, Numbers(size(name))});
      for (double& weight : question.likelihoods.back().weights) weight = 3 * random.real();
    }
  }

  Matrix random_operator(std::size_t side) {
    Matrix matrix = oracle::random_isometry(random, side, side);
    if (random.one_in(2)) matrix += adjoint(matrix);
    return matrix;
  }

  void choose_observables() {
    request.observables.resize(1 + random.below(3));
    for (Observable& observable : request.observables) {
      for (std::size_t count = random.below(5); count > 0; --count) {
        Observable::Term& term = observable.terms.emplace_back();
        if (!random.one_in(3)) term.weight = random.complex();
        std::vector<NameId> quantum = oracle::of_kind(net, net.outputs, true),
                            classical = oracle::of_kind(net, net.outputs, false);
        while (!quantum.empty() && !random.one_in(4)) {
          std::vector<NameId> names{random.take(quantum)};
          if (!quantum.empty() && random.one_in(6)) names.push_back(random.take(quantum));
          term.factors.push_back(
              {names, random_operator(size(names[0]) * (names.size() > 1 ? size(names[1]) : 1))});
        }
        while (!classical.empty() && random.one_in(3)) {
          const NameId name = random.take(classical);
          Matrix column(size(name), 1);
          for (Complex& entry : column.entries)
            entry = random.one_in(20) ? random.complex() : random.real() - 0.5;
          term.factors.push_back({{name}, column});
        }
      }
    }
  }

  void choose_request() {
    choose_slots();
    choose_evidence();
    const std::size_t kind = random.below(3);
    if (kind == 0) choose_observables();
    for (const NameId name : oracle::of_kind(net, net.outputs, true))
      if (kind == 1 && !random.one_in(3)) request.quantum_out.push_back(name);
  }

  /// The trace of a term against a state of all the quantum outputs, at some values of the classical names.
  [[nodiscard]] Complex trace_of(const Observable::Term& term, const Matrix& state,
                                 const std::map<NameId, std::size_t>& values) const {
    const std::vector<NameId> systems = oracle::of_kind(net, net.outputs, true);
    Complex sum = 0;
    for (std::size_t at = 0; at < state.entries.size(); ++at) {
      std::map<NameId, std::pair<std::size_t, std::size_t>> digits;
      std::size_t row = at / state.rows, column = at % state.rows;
      for (auto name = systems.rbegin(); name != systems.rend();
           row /= size(*name), column /= size(*name), ++name)
        digits[*name] = {row % size(*name), column % size(*name)};
      Complex product = term.weight * state.entries[at];
      for (const auto& [names, matrix] : term.factors) {
        std::size_t i = 0, j = 0;
        for (const NameId name : names) {
          const auto [ket, bra] =
              digits.contains(name) ? digits[name] : std::pair(std::size_t{0}, values.at(name));
          i = i * size(name) + bra;
          j = j * size(name) + ket;
          digits.erase(name);
        }
        product *= matrix(i, j);
      }
      if (std::ranges::all_of(digits,
                              [](const auto& rest) { return rest.second.first == rest.second.second; }))
        sum += product;
    }
    return sum;
  }

  [[nodiscard]] Numbers expectations(const Qbn& moved) const {
    std::vector<NameId> open = request.open;
    std::size_t inner = 1;
    for (const NameId name : oracle::of_kind(net, net.outputs, false)) {
      if (std::ranges::count(open, name) > 0) continue;
      open.push_back(name);
      inner *= size(name);
    }
    const auto states = oracle::operators(moved, question, open, {}, oracle::of_kind(net, net.outputs, true));
    const std::size_t count = request.observables.size();
    Numbers sums(states.size() / inner * count);
    for (std::size_t at = 0; at < states.size(); ++at) {
      std::map<NameId, std::size_t> values;
      for (std::size_t name = open.size(), rest = at; name-- > 0; rest /= size(open[name]))
        values[open[name]] = rest % size(open[name]);
      for (std::size_t k = 0; k < count; ++k)
        for (const Observable::Term& term : request.observables[k].terms)
          sums[at / inner * count + k] += trace_of(term, states[at], values).real();
    }
    return sums;
  }

  [[nodiscard]] Numbers simulated(double time) const {
    Qbn moved = net;
    for (Qbn::Node& node : moved.nodes)
      if (const auto path = std::ranges::find(paths, node.table, &Path::start); path != paths.end())
        node.table = path->at(time);
    if (!request.observables.empty()) return expectations(moved);
    if (request.quantum_out.empty()) return oracle::joint(moved, question, request.open);
    Operations states;
    for (const Matrix& state : oracle::operators(moved, question, request.open, {}, request.quantum_out))
      states.maps.emplace_back(Choi{state});
    return flat_entries({{}, {}, states});
  }
};

void check_close(std::span<const double> found, std::int64_t exponent, const Numbers& expected,
                 double margin) {
  REQUIRE(found.size() == expected.size());
  double error = 0, largest = 1;
  for (std::size_t at = 0; at < found.size(); ++at) {
    error += std::abs(std::scalbln(found[at], exponent) - expected[at]);
    largest = std::max(largest, std::abs(expected[at]));
  }
  CHECK(error <= margin * largest * static_cast<double>(found.size()));
}

/// The gradient of values and slopes, against the differences of the prepared question itself.
void check_second_order(Prepared& prepared, const std::vector<Numbers>& directions, const Numbers& weights) {
  const Numbers slope_weights(weights.rbegin(), weights.rend());
  const std::int64_t exponent = prepared.evaluate_along().exponent;
  prepared.pull_back_along(weights, slope_weights);
  double found = 0;
  for (std::size_t slot = 0; slot < directions.size(); ++slot)
    found += dot(prepared.gradient(slot), directions[slot]) -
             0.5 * dot(prepared.direction_gradient(slot), directions[slot]);
  const Numbers expected = derivative_of([&](double time) {
    Prepared moved = prepared;
    for (std::size_t slot = 0; slot < directions.size(); ++slot) {
      for (std::size_t at = 0; at < directions[slot].size(); ++at) {
        moved.entries(slot)[at] += time * directions[slot][at];
        moved.direction(slot)[at] = (1 - 0.5 * time) * directions[slot][at];
      }
    }
    const Prepared::Answer& answer = moved.evaluate_along();
    return Numbers{
        std::scalbln(dot(answer.values, weights) + dot(answer.slopes, slope_weights), answer.exponent)};
  });
  check_close({&found, 1}, exponent, expected, 1e-6);
}

/// Counts the methods that were used.
void check_trial(Trial& trial, std::map<Method, int>& used) {
  const Numbers start = trial.simulated(0), later = trial.simulated(0.2);
  const Numbers slopes = derivative_of([&](double time) { return trial.simulated(time); });
  std::vector<Numbers> directions;
  for (const Path& path : trial.paths)
    directions.push_back(derivative_of([&](double time) { return flat_entries(*path.at(time)); }));
  Numbers weights(start.size());
  for (double& weight : weights) weight = trial.random.real() - 0.5;

  for (const Method method : {Method::cheapest, Method::real, Method::amplitudes, Method::doubled}) {
    CAPTURE(static_cast<int>(method));
    trial.request.method = method;
    trial.request.evaluations = method == Method::cheapest && trial.random.one_in(4) ? 1e4 : 1;
    trial.request.tuning = method == Method::cheapest ? tensor::Tuning{} : low_thresholds(trial.random);
    Prepared prepared({}, trial.net, trial.question, trial.request);
    for (const Prepared::Part& part : prepared.plan()) ++used[part.method];
    Prepared copy = prepared;
    for (std::size_t slot = 0; slot < directions.size(); ++slot) {
      std::ranges::copy(flat_entries(*trial.paths[slot].at(0.2)), prepared.entries(slot).begin());
      std::ranges::copy(directions[slot], copy.direction(slot).begin());
    }
    const Prepared::Answer& moved = prepared.evaluate();
    check_close(moved.values, moved.exponent, later, 1e-12);
    prepared.pull_back(weights);
    for (std::size_t slot = 0; slot < directions.size(); ++slot)
      std::ranges::copy(copy.entries(slot), prepared.entries(slot).begin());
    const Prepared::Answer& answer = prepared.evaluate();
    check_close(answer.values, answer.exponent, start, 1e-12);
    for (int round = 0; round < 2; ++round) {
      std::ranges::reverse(weights);
      prepared.pull_back(weights);
      double found = 0;
      for (std::size_t slot = 0; slot < directions.size(); ++slot)
        found += dot(prepared.gradient(slot), directions[slot]);
      check_close({&found, 1}, answer.exponent, {dot(weights, slopes)}, 1e-8);
    }
    const Prepared::Answer& along = copy.evaluate_along();
    check_close(along.values, along.exponent, start, 1e-12);
    check_close(along.slopes, along.exponent, slopes, 1e-8);
    if (trial.random.one_in(3)) check_second_order(copy, directions, weights);
  }
}

}  // namespace

TEST_CASE("prepared questions on random nets have the simulator's values and differences") {
  std::map<Method, int> used;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Trial trial{random, oracle::random_net(random, {.boxes = 1 + random.below(9),
                                                    .values = 12,
                                                    .dimension = random.one_in(6) ? 1U : 6U,
                                                    .classical_inputs = random.one_in(4) ? 1U : 0U,
                                                    .pure = random.one_in(2)})};
    trial.choose_request();
    check_trial(trial, used);
  }
  for (const Method method : {Method::real, Method::amplitudes, Method::doubled}) CHECK(used[method] > 20);
}

TEST_CASE("so do circuits, whose gates are undone or, with noise, whose states are kept") {
  std::map<Method, int> used;
  for (std::uint64_t seed = 0; seed < seeds / 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::vector<std::uint32_t> dimensions =
        random.one_in(2) ? std::vector{2U, 2U, 2U, 2U} : std::vector{2U, 3U, 2U};
    Circuit circuit(dimensions);
    std::map<std::vector<std::uint32_t>, TablePtr> tables;
    for (std::size_t count = 0; count < 16; ++count) {
      std::vector<std::size_t> all(dimensions.size()), on;
      std::iota(all.begin(), all.end(), 0);
      std::vector<std::uint32_t> sizes;
      while (on.size() < 1 + count % 2) sizes.push_back(dimensions[on.emplace_back(random.take(all))]);
      const Shape shape{.quantum_in = sizes, .quantum_out = sizes};
      TablePtr& table = tables[sizes];
      if (seed % 3 == 0 && count == 8) {
        table = oracle::random_table(random, shape);
      } else if (!table || !random.one_in(4)) {
        table = gate(oracle::random_isometry(random, shape.dimension_in(), shape.dimension_in()), sizes);
      }
      circuit.apply(table, on);
    }
    Trial trial{random, circuit.net};
    trial.choose_request();
    if (trial.request.quantum_out.empty() && trial.request.observables.empty()) trial.choose_observables();
    check_trial(trial, used);
  }
  CHECK(used[Method::amplitudes] > 4);
}
