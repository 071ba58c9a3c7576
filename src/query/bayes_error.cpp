#include <algorithm>

#include "query/forms.hpp"
#include "query/information/classical.hpp"

namespace qpn {
namespace {

template <class Number>
struct Guesses {
  Number wrong{}, total{};
};

/// Of a table in runs of `length`, one for each thing that may be seen. It adds up the entries that are not
/// the largest of their run, so a rare error keeps its digits.
template <class Number>
Guesses<Number> best_guesses(std::span<const Number> table, std::size_t length) {
  Guesses<Number> sums;
  for (std::size_t start = 0; start < table.size(); start += length) {
    Number largest = table[start], others{};
    for (const Number& entry : table.subspan(start + 1, length - 1)) {
      others = others + std::min(entry, largest);
      largest = std::max(entry, largest);
    }
    sums.wrong = sums.wrong + others;
    sums.total = sums.total + (others + largest);
  }
  return sums;
}

}  // namespace

Result bayes_error(const Form& form) {
  Subject& subject = form.subject;
  Inquiry inquiry(subject, form.conditions, form.scope);
  if (inquiry.free_condition.known())
    throw Error(Code::query, inquiry.free_condition,
                "`bayes_error` averages over its bare conditions, but an input or a `do` has no distribution")
        .hint("give it a value, or draw it in a net around this one");
  const auto targets = bare_names(subject, form.targets, form.scope);
  require_classical(subject, targets, {});
  const auto seen = distinct_names(inquiry.given), all = distinct_names(joined_groups({seen, targets}));
  const std::size_t length = inquiry.rows_of(all) / inquiry.rows_of(seen);

  Guesses<Weight> sums;
  if (const auto table = subject.engine.parity_joint(subject.qbn(), inquiry.question, all)) {
    const auto [wrong, total] = best_guesses<double>(table->weights, length);
    sums = {{wrong}, {total}};
  } else {
    const Estimate estimate = subject.engine.estimate_joint(subject.qbn(), inquiry.question, all);
    sums = best_guesses<Weight>(estimate.weights, length);
    // The errors of the entries add up to the most if the entries are all alike.
    const auto count = static_cast<double>(estimate.weights.size());
    if (is_zero(sums.total) || !is_precise(sums.wrong, 2 * count * estimate.bound.of(1 / count * sums.wrong)))
      sums = best_guesses<Weight>(subject.engine.joint(subject.qbn(), inquiry.question, all), length);
  }
  if (is_zero(sums.total)) inquiry.impossible();
  Result result{.heading = std::string(form.name)};
  result.values.add(sums.wrong / sums.total);
  return result;
}

}  // namespace qpn
