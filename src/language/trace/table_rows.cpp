#include "language/trace/table_rows.hpp"

#include <algorithm>
#include <iterator>

#include "qbn/validate.hpp"

namespace qpn::tracing {
namespace {

class RowCheck : public Block {
 public:
  RowCheck(const Table& table, std::span<const Term> terms)
      : row_{.shape = table.shape}, numbers_(terms.size()) {
    role = Role::checks_table;
    inputs = sources_of(terms);
    std::ranges::transform(terms, numbers_.begin(), &Term::value);
    if (const auto* operations = std::get_if<Operations>(&table.entries)) {
      const auto own = std::span(operations->maps).last(table.shape.outcomes());
      row_.entries = Operations{{own.begin(), own.end()}};
    } else {
      row_.entries = Probabilities{std::vector<double>(terms.size())};
    }
  }

  Verdict forward(std::span<const Complex> values, std::span<Complex> /*outputs*/, Replay replay) override {
    if (replay == Replay::off_branch_points) return Verdict::holds;
    if (refill(numbers_, inputs, values)) flaw_ = check();
    const bool passes =
        !flaw_ || (replay == Replay::normalization && flaw_->kind == Flaw::Kind::not_positive);
    return passes ? Verdict::holds : Verdict::is_invalid;
  }

 private:
  std::optional<Flaw> check() {
    set_numbers(row_, numbers_);
    if (auto* operations = std::get_if<Operations>(&row_.entries))
      return find_flaw(operations->maps, row_.shape, effects_);
    if (std::ranges::any_of(numbers_, [](Complex z) { return std::abs(z.imag()) > tolerance; }))
      return Flaw{Flaw::Kind::not_real};
    // A search may end at the edge of the tolerance, where the evaluator's last digits must not fail.
    if (std::ranges::any_of(numbers_, [](Complex z) { return z.real() < -0.9999 * tolerance; }))
      return Flaw{Flaw::Kind::not_positive};
    return check_row(std::get<Probabilities>(row_.entries).values);
  }

  Table row_;
  Matrix effects_;
  std::vector<Complex> numbers_;
  std::optional<Flaw> flaw_;
};

}  // namespace

void record_row(Table& table, const Value& numbers) {
  const Recording recording({&numbers, 1});
  const auto terms = recording.terms(numbers);
  std::ranges::transform(terms, std::back_inserter(table.sources), &Term::source);
  recording->record(std::make_unique<RowCheck>(table, terms));
}

std::vector<Complex> numbers_in(const Table& table) {
  if (const auto* probabilities = std::get_if<Probabilities>(&table.entries))
    return {probabilities->values.begin(), probabilities->values.end()};
  std::vector<Complex> numbers;
  if (const auto* operations = std::get_if<Operations>(&table.entries)) {
    for (const auto& operation : operations->maps)
      for (const auto& matrix : matrices_of(operation))
        numbers.insert(numbers.end(), matrix.entries.begin(), matrix.entries.end());
  }
  return numbers;
}

void set_numbers(Table& table, std::span<const Complex> numbers) {
  const auto* next = numbers.data();
  if (auto* probabilities = std::get_if<Probabilities>(&table.entries)) {
    for (double& probability : probabilities->values) probability = next++->real();
  } else if (auto* operations = std::get_if<Operations>(&table.entries)) {
    for (auto& operation : operations->maps)
      for (auto& matrix : matrices_of(operation))
        for (auto& entry : matrix.entries) entry = *next++;
  }
}

}  // namespace qpn::tracing
