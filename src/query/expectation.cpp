#include <algorithm>

#include "base/scoped_value.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "query/forms.hpp"
#include "query/long_sums.hpp"
#include "query/weights.hpp"

namespace qpn {
namespace {

/// One value for each row of the bare conditions.
using Means = std::vector<Value>;

class Expectation {
 public:
  explicit Expectation(Inquiry& inquiry) : inquiry_(inquiry), evidence_(inquiry.joint()) {}

  [[nodiscard]] const std::vector<Weight>& evidence() const { return evidence_; }

  Means of(const Value& value) {
    if (value.is_list() && value.is_symbolic()) return of_items(value);
    if (value.object<Series>() == nullptr)
      return value.is_symbolic() ? of_table(value) : Means(evidence_.size(), value);
    const auto terms = terms_of(value);
    auto means = of_many_terms(inquiry_, terms, evidence_);
    return means ? std::move(*means) : term_by_term(terms);
  }

 private:
  Means term_by_term(std::span<const Term> terms) {
    Means total(evidence_.size());
    std::vector<double> magnitudes(total.size());
    for (const auto& term : terms) {
      const auto means =
          term.value.object<Series>() != nullptr ? of_product(factors_of(term.value)) : of(term.value);
      for (std::size_t row = 0; row < total.size(); ++row) {
        const auto part = apply(Operator::multiply, means[row], term.coefficient);
        magnitudes[row] += std::abs(*part.number());
        total[row] = apply(Operator::add, total[row], part);
      }
    }
    for (std::size_t row = 0; row < total.size(); ++row)
      total[row] = flush(*total[row].number(), magnitudes[row]);
    return total;
  }

  Means of_items(const Value& list) {
    std::vector<ListBuilder> lists(evidence_.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
      const auto means = of(list.at(i));
      for (std::size_t row = 0; row < lists.size(); ++row) lists[row].add(means[row]);
    }
    Means means;
    for (auto& each : lists) means.push_back(std::move(each).finish());
    return means;
  }

  Means of_table(const Value& value) {
    const ScopedValue own_boxes(inquiry_.question, inquiry_.question);
    const auto derived = inquiry_.derive(value);
    const auto weights = inquiry_.joint({&derived.name, 1});
    Means means(evidence_.size());
    for (std::size_t row = 0; row < means.size(); ++row) {
      std::optional<Value> total;
      double magnitude = 0;
      for (std::size_t i = 0; i < derived.cells.size() && !is_zero(evidence_[row]); ++i) {
        const auto weight = weights[i * means.size() + row];
        if (is_zero(weight) ||
            (derived.cells[i].is_symbolic() && inquiry_.subject.engine.settings().plan_only))
          continue;
        if (derived.cells[i].word() != nullptr) throw expected("numbers to average", derived.cells[i]);
        const auto term =
            apply(Operator::multiply, defined(derived.cells[i]), to_double(weight / evidence_[row]));
        if (term.number() != nullptr) magnitude += std::abs(*term.number());
        total = total ? apply(Operator::add, *total, term) : term;
      }
      if (total) means[row] = total->number() != nullptr ? flush(*total->number(), magnitude) : *total;
    }
    return means;
  }

  /// The size of each factor is a likelihood, which leaves a product of signs or phases with few values.
  Means of_product(std::span<const Value> factors) {
    Value scale = 1.0;
    std::vector<Value> random;
    for (const auto& factor : factors) {
      if (factor.is_symbolic())
        random.push_back(factor);
      else
        scale = apply(Operator::multiply, scale, factor);
    }
    Means means;
    if (random.size() == 1) {
      means = of(random[0]);
    } else {
      const ScopedValue own_likelihoods(inquiry_.question, inquiry_.question);
      Value phase = 1.0;
      for (const auto& factor : random) {
        const auto derived = inquiry_.derive(factor);
        auto& likelihood = inquiry_.question.likelihoods.emplace_back(Question::Likelihood{derived.name});
        for (const auto& cell : derived.cells)
          likelihood.weights.push_back(std::abs(as_number(defined(cell))));
        phase = apply(Operator::multiply, phase, lift({factor}, [](auto values) -> Value {
                        const auto number = as_number(values[0]);
                        return number == 0.0 ? 1 : number / std::abs(number);
                      }));
      }
      means = of_table(phase);
    }
    for (auto& mean : means) mean = apply(Operator::multiply, mean, scale);
    return means;
  }

  Inquiry& inquiry_;
  std::vector<Weight> evidence_;
};

}  // namespace

Result expectation(const Form& form) {
  if (form.targets.size() != 1)
    throw Error(Code::arity, "`E` takes one expression").hint("for several, write a list: `E([A, B])`");
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  const auto value = form.subject.evaluator.evaluate(form.targets[0], form.scope);
  if (!value.is_symbolic()) form.subject.evaluator.refuse_hidden_name(form.targets[0]);
  Expectation expectation(inquiry);
  const auto means = Evaluator::located(form.targets[0].span, [&] { return expectation.of(value); });
  return conditional_table(inquiry, form.name, {}, expectation.evidence(),
                           [&](Items& to, std::size_t, std::size_t row) { to.add(means[row]); });
}

}  // namespace qpn
