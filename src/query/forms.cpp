#include "query/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/weights.hpp"
#include "language/value/convert.hpp"

namespace qpn {
namespace {

std::vector<Variable> variables_of(const Subject& subject, std::span<const NameId> names) {
  std::vector<Variable> variables;
  variables.reserve(names.size());
  for (const auto name : names) variables.push_back(subject.variable(name));
  return variables;
}

/// Rounding must not leave a probability above 1, nor evidence that is certain with a logarithm other than 0.
Weight probability_of(Weight part, Weight whole) {
  const Weight share = part / whole;
  return to_double(share) < 1 ? share : Weight{1};
}

double log_evidence_of(const Inquiry& inquiry, Weight evidence) {
  if (is_zero(evidence)) inquiry.impossible();
  const double logarithm = flush(log_of(evidence), 1);
  return inquiry.question.likelihoods.empty() ? std::min(logarithm, 0.0) : logarithm;
}

Result probabilities(const Form& form, bool as_logarithms) {
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  std::vector<NameId> bare;
  std::vector<Item> assumed;
  for (const auto& target : form.targets) {
    auto item = item_of(form.subject, target, form.scope);
    require_classical(form.subject, item.bare, target.span);
    bare.insert(bare.end(), item.bare.begin(), item.bare.end());
    if (item.bare.empty()) assumed.push_back(std::move(item));
  }
  auto evidence = assumed.empty() ? std::vector<Weight>(inquiry.rows_of(inquiry.given)) : inquiry.joint();
  for (const auto& item : assumed) inquiry.assume(item);
  const auto weights = inquiry.joint(bare);
  const auto rows = evidence.size();
  for (std::size_t i = 0; assumed.empty() && i < weights.size(); ++i)
    evidence[i % rows] = evidence[i % rows] + weights[i];
  return conditional_table(
      inquiry, form.name, bare, evidence, [&](Items& to, std::size_t target, std::size_t given) {
        const auto weight = weights[target * rows + given];
        if (!as_logarithms) return to.add(probability_of(weight, evidence[given]));
        if (!is_zero(weight)) return to.add(std::min(log_of(weight / evidence[given]), 0.0));
        if (weights.size() == 1)
          throw Error(Code::value, "this has probability zero, so its logarithm is not a finite number");
        to.add_missing();
      });
}

enum class Lists : std::uint8_t { at_most_one, one, two, any };

struct FormEntry {
  std::string_view name;
  Result (*handler)(const Form&);
  Lists lists;
  std::string_view signature;
};

constexpr std::array form_entries{
#define QPN_FORM(name, handler, lists, signature, help) FormEntry{#name, handler, Lists::lists, signature},
#include "syntax/forms.def"
#undef QPN_FORM
};

}  // namespace

Result probability(const Form& form) { return probabilities(form, false); }

Result log_probability(const Form& form) { return probabilities(form, true); }

Result quantum_state(const Form& form) {
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  const auto qubits = bare_names(form.subject, form.targets, form.scope);
  const auto open = distinct_names(inquiry.given);
  auto numbers = static_cast<double>(inquiry.rows_of(inquiry.given));
  for (const auto name : qubits) {
    const auto& variable = form.subject.variable(name);
    if (!variable.sort.is_quantum())
      throw Error(Code::query,
                  fmt::format("`state` is for quantum outputs, but `{}` is classical", variable.name.text()))
          .hint("use `P(...)`");
    numbers *= std::pow(variable.sort.size(), 2);
  }
  if (distinct_names(qubits).size() != qubits.size())
    throw Error(Code::query, "a quantum name is listed twice");
  check_size(numbers);

  const auto operators =
      form.subject.engine.operators(form.subject.qbn(), inquiry.question, open, {}, qubits);
  std::vector<const Matrix*> matrices(inquiry.rows_of(inquiry.given));
  std::vector<Weight> evidence(matrices.size());
  spread_rows(
      inquiry.given, open, [&](NameId name) { return inquiry.size_of(name); },
      [&](std::size_t to, std::size_t from) {
        matrices[to] = &operators[from].matrix;
        evidence[to] = {std::max(trace(*matrices[to]).real(), 0.0), operators[from].exponent};
      });
  auto result =
      conditional_table(inquiry, form.name, {}, evidence, [&](Items& to, std::size_t, std::size_t given) {
        auto density = *matrices[given];
        for (auto& entry : density.entries) entry /= evidence[given].mantissa;
        to.add(Value(std::move(density)));
      });
  for (const auto name : qubits) result.qubits.push_back(form.subject.variable(name).name.text());
  return result;
}

Result independence(const Form& form) {
  const auto names = [&](std::span<const syntax::Expr> items) {
    return bare_names(form.subject, items, form.scope);
  };
  const auto first = names(form.targets), second = names(form.others), given = names(form.conditions);
  require_classical(form.subject, given, {});
  return plain_result(Value::truth(separated(form.subject.qbn(), first, second, given)));
}

Result all_marginals(const Form& form) {
  if (!form.targets.empty() && !form.conditions.empty())
    throw Error(Code::query, "`marginals` takes only conditions")
        .hint("for the posterior of some names, write `P(names | conditions)`");
  Inquiry inquiry(form.subject, form.targets.empty() ? form.conditions : form.targets, form.scope);
  inquiry.forbid_bare(form.name);
  return marginals(inquiry);
}

Result most_probable(const Form& form) {
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  inquiry.forbid_bare(form.name);
  const auto names = distinct_names(bare_names(form.subject, form.targets, form.scope));
  require_classical(form.subject, names, {});
  auto best = form.subject.engine.most_probable(form.subject.qbn(), inquiry.question, names);
  Result result{.layout = Result::Layout::best,
                .names = variables_of(form.subject, names),
                .assignments = std::move(best.values),
                .assignment_count = 1,
                .heading = "P",
                .log_evidence = log_evidence_of(inquiry, best.evidence)};
  result.values.add(probability_of(best.joint, best.evidence));
  return result;
}

Result samples(const Form& form) {
  if (form.targets.size() != 1)
    throw Error(Code::arity, "`sample` takes the number of samples, as in `sample(100 | conditions)`");
  const auto count = form.subject.evaluator.evaluate(form.targets[0], form.scope,
                                                     [](const Value& value) { return as_count(value); });
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  inquiry.forbid_bare(form.name);
  const auto names = form.subject.classical_outputs();
  check_size(static_cast<double>(count) * static_cast<double>(std::max<std::size_t>(names.size(), 1)));
  auto drawn =
      form.subject.engine.sample(form.subject.qbn(), inquiry.question, names, count, form.subject.random());
  if (is_zero(drawn.evidence)) inquiry.impossible();
  return {.layout = Result::Layout::samples,
          .names = variables_of(form.subject, names),
          .assignments = std::move(drawn.values),
          .assignment_count = count};
}

Result marginals(Inquiry& inquiry) {
  auto& subject = inquiry.subject;
  const auto names = subject.classical_outputs();
  auto found = subject.engine.marginals(subject.qbn(), inquiry.question, names);
  const double log_evidence = log_evidence_of(inquiry, found.evidence);
  Items all;
  for (const auto& posterior : found.posteriors)
    for (const Weight share : posterior) all.add(share);
  return {.layout = Result::Layout::marginals,
          .names = variables_of(subject, names),
          .values = std::move(all),
          .heading = "P",
          .log_evidence = log_evidence,
          .net = subject.net};
}

Result conditional_table(Inquiry& inquiry, std::string_view heading, std::span<const NameId> targets,
                         std::span<const Weight> evidence,
                         const std::function<void(Items&, std::size_t, std::size_t)>& add_item) {
  Result result{.names = variables_of(inquiry.subject, targets),
                .target_count = targets.size(),
                .heading = std::string(heading)};
  if (inquiry.given.empty()) result.log_evidence = log_evidence_of(inquiry, evidence[0]);
  for (const auto name : inquiry.given) result.names.push_back(inquiry.subject.variable(name));
  const auto rows = inquiry.rows_of(targets);
  result.values.expect(rows * evidence.size());
  for (std::size_t target = 0; target < rows; ++target)
    for (std::size_t given = 0; given < evidence.size(); ++given)
      is_zero(evidence[given]) ? result.values.add_missing() : add_item(result.values, target, given);
  return result;
}

Result answer_form(Subject& subject, const syntax::Expr& expr, const Scope& scope) {
  const auto& call = *expr.as<syntax::Call>();
  Form form{subject, scope, call.callee.text.text(), call.arguments};
  const auto* const entry = std::ranges::find(form_entries, form.name, &FormEntry::name);
  invariant(entry != form_entries.end(), "each query form has a handler");
  if (call.form) {
    form.conditions = call.form->conditions;
    form.later = call.form->later;
  }
  if (entry->lists != Lists::any && !form.later.empty()) {
    if (entry->lists == Lists::two && (form.later.size() > 1 || !form.conditions.empty()))
      throw Error(Code::query, fmt::format("`{}` is written `{}`", form.name, entry->signature));
    form.others = form.later[0].items;
    form.conditions = form.later[0].conditions;
  }
  if (entry->lists == Lists::two && (form.targets.empty() || form.others.empty()))
    throw Error(Code::query, fmt::format("`{}` takes two lists, as in `{}`", form.name, entry->signature));
  if (entry->lists < Lists::two && !form.others.empty())
    throw Error(Code::query, fmt::format("`{}` takes no `;`", form.name));
  if (entry->lists == Lists::one && form.targets.empty())
    throw Error(Code::query, fmt::format("`{}` needs something to ask about", form.name));
  return entry->handler(form);
}

}  // namespace qpn
