// No net of a type beats the type's bound, and the net that is returned attains it.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <random>

#include "base/linear/spectral.hpp"
#include "running.hpp"

namespace qpn::testing {
namespace {

/// Names start with their sorts: `B` a bit, `T` a trit, and `q` a qubit.
using NameList = std::vector<std::string>;
constexpr std::string_view declarations = "var B : bit; var T : 0..3; var q : qubit;\n";

std::size_t size_of(const std::string& name) { return name[0] == 'T' ? 3 : 2; }

NameList joined(NameList first, const NameList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class RandomText {
 public:
  explicit RandomText(std::uint64_t seed) : random_(seed), is_complex_(seed % 2 == 0) {}

  /// A statement that makes these outputs by a random instrument of low rank.
  std::string box(const NameList& inputs, const NameList& outputs) {
    NameList reads, qubits;
    std::size_t in = 1, out = 1, outcomes = 1;
    for (const auto& name : inputs) (name[0] == 'q' ? qubits : reads).push_back(name);
    for (const auto& name : qubits) in *= size_of(name);
    for (const auto& name : outputs) (name[0] == 'q' ? out : outcomes) *= size_of(name);
    return fmt::format("  {} ~ qcpt {}{}{};\n", fmt::join(outputs, ", "),
                       indexed(reads, [&] { return instrument(in, out, outcomes); }),
                       qubits.empty() ? "" : " on ", fmt::join(qubits, ", "));
  }

  /// A random number for each value of some names.
  std::string score(const NameList& names) {
    return indexed(names, [&] { return fmt::format("{}", normal_(random_)); });
  }

  /// One of each kind of name, or nothing; at least one if `is_needed`.
  NameList names(bool allows_qubit, bool is_needed) {
    const auto kind = allows_qubit ? random_() % 4 : 2;
    NameList chosen;
    if (kind >= 2 || (is_needed && kind == 0)) chosen.push_back(fresh(random_() % 4 == 0 ? 'T' : 'B'));
    if (kind % 2 == 1) chosen.push_back(fresh('q'));
    return chosen;
  }

  std::string fresh(char sort) { return fmt::format("{}[{}]", sort, count_++); }

 private:
  template <class Item>
  std::string indexed(const NameList& names, const Item& item, std::size_t depth = 0) {
    if (depth == names.size()) return item();
    NameList items(size_of(names[depth]));
    for (auto& each : items) each = indexed(names, item, depth + 1);
    return fmt::format("[{}]", fmt::join(items, ", ")) +
           (depth == 0 ? fmt::format("[{}]", fmt::join(names, ", ")) : "");
  }

  std::string instrument(std::size_t in, std::size_t out, std::size_t outcomes) {
    const auto rank = (in + out * outcomes - 1) / (out * outcomes);
    Matrix isometry(outcomes * rank * out, in);
    for (auto& entry : isometry.entries) entry = {normal_(random_), is_complex_ ? normal_(random_) : 0};
    auto [values, vectors] = spectrum(adjoint(isometry) * isometry);
    for (std::size_t i = 0; i < vectors.entries.size(); ++i) vectors.entries[i] /= std::sqrt(values[i % in]);
    isometry = isometry * vectors;
    NameList matrices;
    for (std::size_t outcome = 0; outcome < outcomes; ++outcome) {
      NameList rows;
      for (std::size_t i = 0; i < in * out; ++i) {
        NameList row;
        for (std::size_t j = 0; j < in * out; ++j) {
          Complex entry;
          for (auto k = outcome * rank * out; k < (outcome + 1) * rank * out; k += out)
            entry += isometry(k + i % out, i / out) * std::conj(isometry(k + j % out, j / out));
          row.push_back(fmt::format("{}{:+}i", entry.real(), entry.imag()));
        }
        rows.push_back(fmt::format("[{}]", fmt::join(row, ", ")));
      }
      matrices.push_back(fmt::format("[{}]", fmt::join(rows, ", ")));
    }
    return outcomes == 1 ? matrices[0] : fmt::format("[{}]", fmt::join(matrices, ", "));
  }

  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  bool is_complex_;
  int count_ = 0;
};

std::string stage_text(const NameList& inputs, const NameList& outputs) {
  return fmt::format("{}{}{}", fmt::join(inputs, " * "), inputs.empty() ? "" : " -o ",
                     fmt::join(outputs, " * "));
}

TEST_CASE("steps: a random net does no better than the bound, and the net returned as well") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    RandomText text(seed);
    // The game and the random player both keep a qubit between steps.
    NameList memory{text.fresh('q')}, own{text.fresh('q')}, inputs, outputs, last;
    auto game = text.box({}, memory), player = text.box({}, own);
    std::string type;
    const std::size_t steps = seed % 6 == 5 ? 3 : 1 + seed % 4 / 2;
    for (std::size_t k = 0; k < steps; ++k) {
      const auto in = text.names(steps<3, k> 0), out = text.names(steps < 3 || k == 1, true);
      const NameList next{text.fresh('q')}, kept{text.fresh('q')};
      game += text.box(joined(last, memory), joined(in, next));
      player += text.box(joined(in, own), joined(out, kept));
      type += (k > 0 ? " * (" : "") + stage_text(in, out);
      std::tie(memory, own, last) = std::tie(next, kept, out);
      inputs = joined(inputs, in);
      outputs = joined(outputs, out);
    }
    type.append(steps - 1, ')');
    const auto program = fmt::format(
        "{0} var Score : 0..3;\n net game(net N) : |- Score {{\n{1} = N({2});\n{3}{4} Score = T[99]; }}\n"
        "net player : |- {5} {{\n{6} discard {7}; }}\n"
        "query game(player) : P(Score = 0);\n"
        "bound game(N) : P(Score = 0) for net N : |- {5} {{ query game(N) : P(Score = 0); }}\n",
        declarations, fmt::join(outputs, ", "), fmt::join(inputs, ", "), game,
        text.box(joined(last, memory), {"T[99]"}), type, player, own[0]);
    CAPTURE(seed);
    CAPTURE(type);
    const auto free = values_of(program + "query game(player) : P(Score = 1);");
    CHECK(free[0] <= free[1]);
    CHECK(free[2] <= free[1] + 1e-12);
    CHECK(free[2] >= free[1] - 1e-6);

    const auto held = values_of(
        program + fmt::format("bound game(N) : P(Score = 0) for net N : |- {} given P(Score = 1) == {} {{"
                              "query game(N) : P(Score = 0); query game(N) : P(Score = 1); }}",
                              type, free[3]));
    CHECK(free[0] <= held[3]);
    CHECK(held[3] <= free[1] + 1e-6);
    CHECK(std::abs(held[4] - held[3]) < 1e-6);
    CHECK(std::abs(held[5] - free[3]) < 1e-6);
  }
}

TEST_CASE("parties: the bounds are in order, and a random quantum net does no better than the quantum ones") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    RandomText text(seed);
    NameList qubits, names, parties;
    std::string referee, devices;
    NameList settings, outcomes;
    for (std::size_t p = 0; p < 2 + seed % 3 / 2; ++p) {
      const auto in = p == 2 ? NameList() : text.names(false, true), out = text.names(false, true);
      qubits.push_back(text.fresh('q'));
      devices += text.box(joined(in, {qubits.back()}), out);
      if (!in.empty()) referee += text.box({}, in);
      parties.push_back("(" + stage_text(in, out) + ")");
      settings = joined(settings, in);
      outcomes = joined(outcomes, out);
    }
    names = joined(settings, outcomes);
    const auto type = fmt::format("|- {}", fmt::join(parties, " * "));
    const auto start = fmt::format(
        "{} net lab : {} {{\n{}{}}}\n net game(net N) : |- {} {{\n{}{} = N({}); }}\n"
        "fn first() = E({}); fn second() = E({});\n",
        declarations, type, text.box({}, qubits), devices, fmt::join(names, " * "), referee,
        fmt::join(outcomes, ", "), fmt::join(settings, ", "), text.score(names), text.score(names));
    CAPTURE(seed);
    const auto found = values_of(fmt::format(
        "{0} query game(lab) : first(); query game(lab) : second();"
        "bound game(N) : first() for classical net N : {1} {{ query game(N) : first(); query game(N) : "
        "second(); }}"
        "bound game(N) : first() for net N : {1}; bound game(N) : first() for nonsignalling net N : {1};",
        start, type));
    CHECK(std::abs(found[3] - found[2]) < 1e-10);
    CHECK(std::max(found[0], found[3]) <= found[5]);
    CHECK(found[5] <= found[6] + 1e-6);

    const auto held = values_of(fmt::format(
        "{0} for wanted in [{2}] {{ bound game(N) : first() for net N : {1} given second() == wanted;"
        "bound game(N) : first() for nonsignalling net N : {1} given second() == wanted; }}"
        "bound game(N) : -first() for classical net N : {1} given second() >= {3} {{"
        "query game(N) : -first(); query game(N) : second(); }}",
        start, type, found[1], found[4] - 0.01));
    CHECK(found[0] <= held[0]);
    CHECK(held[0] <= held[1] + 1e-6);
    CHECK(std::abs(held[3] - held[2]) < 1e-8);
    CHECK(held[4] >= found[4] - 0.01 - 1e-9);
  }
}

TEST_CASE("a search comes close to the bound, and does not beat it") {
  std::mt19937_64 random(4);
  std::normal_distribution<double> normal;
  for (int round = 0; round < 2; ++round) {
    std::vector<double> weights(4);
    for (auto& weight : weights) weight = normal(random);
    // A Bell pair and measurements in a plane are the best there is for correlators with two settings.
    const auto found = values_of(fmt::format(R"(
        import std.bell;
        var X, Y, A, B : bit;
        net lab(s, t, u) : |- (X -o A) * (Y -o B) {{
          a, b = bell_pair();
          A = measure(ry(X * s, a));
          B = measure(ry([t, u][Y], b));
        }}
        fn score() = sum([[{}][2 * x + y] * correlator([A, B], [X, Y], [x, y]) for x in 0..2 for y in 0..2]);
        maximize lab(s, t, u) : score() for s in [-4, 4], t in [-4, 4], u in [-4, 4];
        bound N : score() for net N : |- (X -o A) * (Y -o B);)",
                                             fmt::join(weights, ", ")));
    CHECK(found[0] <= found[1]);
    CHECK(found[0] >= found[1] - 1e-5);
  }
}

}  // namespace
}  // namespace qpn::testing
