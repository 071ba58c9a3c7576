#include <fmt/format.h>

#include <random>

#include "compiled.hpp"
#include "language/elaborate/sequent_names.hpp"
#include "language/value/circuit.hpp"

namespace qpn {
namespace {

/// Names that read as random values or, once `row` is set, as its labels.
struct Dice : SequentNames<Names> {
  using SequentNames::SequentNames;
  Value read(Named name) override { return row.empty() ? random_name(name) : name.sort.label(row[name.id]); }
  std::vector<std::uint32_t> row;
};

std::vector<Variable> dice(int count, Sort sort) {
  std::vector<Variable> names;
  names.reserve(count);
  for (int i = 0; i < count; ++i) names.push_back({Name(Symbol("X"), i), sort});
  return names;
}

/// The gates of a value, which can be run on a row.
struct Gates {
  Gates(const Value& value, std::uint32_t name_count) : table(distinct_values(value)) {
    output = add_circuit(*table->scope[0], [&](auto inputs, auto outcomes, std::uint32_t size) {
      widest = std::max(widest, size);
      gates.emplace_back(std::vector(inputs.begin(), inputs.end()), std::move(outcomes));
      return Named{static_cast<std::uint32_t>(name_count + gates.size() - 1), Sort::range(0, size)};
    });
  }

  [[nodiscard]] Value at(std::vector<std::uint32_t> row) const {
    for (const auto& [inputs, outcomes] : gates) {
      std::size_t place = 0;
      for (const auto input : inputs) place = place * input.sort.size() + row[input.id];
      row.push_back(outcomes[place]);
    }
    return table->cells[row[output.id]];
  }

  std::shared_ptr<const Random> table;
  std::vector<std::pair<std::vector<Named>, std::vector<std::uint32_t>>> gates;
  Named output;
  std::uint32_t widest = 0;
};

TEST_CASE("a comparison of long arithmetic rounds as it does on constants, even at its threshold") {
  constexpr int count = 7;
  const auto names = dice(count, Sort::range(-1, 3));
  Compiled empty("");
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat.
  const auto pick = [&](std::initializer_list<std::string_view> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const auto sum = [&](int first, int end) {
    std::string text = "0";
    for (int i = first; i < end; ++i)
      text += fmt::format(" {} {} * X[{}]", pick({"+", "+", "-"}), pick({"1", "2", "0.1", "0.3", "1e17"}), i);
    return text;
  };
  for (int round = 0; round < 40; ++round) {
    const auto side =
        fmt::format("({} {} ({})) {} {}", sum(0, count - round % 2 * 3), pick({"+", "-"}),
                    sum(count - round % 3 * 2, count), pick({"/", "*"}), pick({"49", "-0.7", "1"}));
    Dice read(names);
    std::vector<std::vector<std::uint32_t>> rows(12, std::vector<std::uint32_t>(count));
    for (auto& row : rows)
      for (auto& position : row) position = random() % 3;
    read.row = rows[0];
    const auto threshold =
        round % 5 == 0 ? sum(0, 5) : fmt::format("{}", empty.value(side, &read).number()->real());
    const auto event =
        fmt::format("{} {} {}", side, pick({"==", "!=", "<", "<=", ">", ">=", "~="}), threshold);
    INFO(event);
    read.row.clear();
    const Gates gates(empty.value(event, &read), count);
    for (const auto& row : rows) {
      read.row = row;
      CHECK(gates.at(row) == empty.value(event, &read));
    }
  }
}

TEST_CASE("a low threshold keeps few values of a long sum") {
  constexpr int count = 60;
  const auto names = dice(count, Sort());
  Compiled empty("");
  Dice read(names);
  // Without saturation, this sum has 2^50 values.
  const Gates gates(empty.value("sum([2^i * X[i] for i in 0..50]) / 4 <= 5", &read), count);
  CHECK(gates.widest <= 22);
  std::vector<std::uint32_t> row(count);
  row[2] = row[4] = 1;
  CHECK(gates.at(row) == Value(1.0));
  row[0] = 1;
  CHECK(gates.at(row) == Value(0.0));
}

}  // namespace
}  // namespace qpn
