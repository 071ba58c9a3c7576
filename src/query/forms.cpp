#include "query/forms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "language/value/convert.hpp"
#include "query/weights.hpp"

namespace qpn {
namespace {

std::vector<Variable> variables_of(const Subject& subject, std::span<const NameId> names) {
  std::vector<Variable> variables;
  variables.reserve(names.size());
  for (const auto name : names) variables.push_back(subject.variable(name));
  return variables;
}

/// Rounding must not leave a probability above 1, nor evidence that is certain with a logarithm other than 0.
double probability_of(Weight part, Weight whole) { return std::min(to_double(part / whole), 1.0); }

double log_evidence_of(const Inquiry& inquiry, Weight evidence) {
  if (is_zero(evidence)) inquiry.impossible();
  const double logarithm = flush(log_of(evidence), 1);
  return inquiry.question.likelihoods.empty() ? std::min(logarithm, 0.0) : logarithm;
}

Result probability(const Form& form) {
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
      inquiry, form.name, bare, evidence, [&](std::size_t target, std::size_t given) -> std::optional<Value> {
        const auto weight = weights[target * rows + given];
        if (form.name == "P") return probability_of(weight, evidence[given]);
        if (!is_zero(weight)) return std::min(log_of(weight / evidence[given]), 0.0);
        if (weights.size() == 1)
          throw Error(Code::value, "this has probability zero, so its logarithm is not a finite number");
        return std::nullopt;
      });
}

Result state(const Form& form) {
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
  auto result = conditional_table(inquiry, form.name, {}, evidence, [&](std::size_t, std::size_t given) {
    auto density = *matrices[given];
    for (auto& entry : density.entries) entry /= evidence[given].mantissa;
    return Value(std::move(density));
  });
  for (const auto name : qubits)
    std::get<Grid>(result.answer).qubits.push_back(form.subject.variable(name).name.text());
  return result;
}

Result independence(const Form& form) {
  const auto names = [&](std::span<const syntax::Expr> items) {
    return bare_names(form.subject, items, form.scope);
  };
  const auto first = names(form.targets), second = names(form.others), given = names(form.conditions);
  require_classical(form.subject, given, {});
  const auto holds = Value::truth(separated(form.subject.qbn(), first, second, given));
  return {.answer = Grid{.values = Value::list({&holds, 1})}};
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
  return {.log_evidence = log_evidence_of(inquiry, best.evidence),
          .answer = BestAssignment{variables_of(form.subject, names), std::move(best.values),
                                   probability_of(best.joint, best.evidence)}};
}

Result sample(const Form& form) {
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
  return {.answer = Draws{variables_of(form.subject, names), count, std::move(drawn.values)}};
}

}  // namespace

Result marginals(Inquiry& inquiry) {
  auto& subject = inquiry.subject;
  const auto names = subject.classical_outputs();
  auto found = subject.engine.marginals(subject.qbn(), inquiry.question, names);
  return {.net = subject.net,
          .log_evidence = log_evidence_of(inquiry, found.evidence),
          .answer = Posteriors{variables_of(subject, names), std::move(found.posteriors)}};
}

Result conditional_table(Inquiry& inquiry, std::string_view heading, std::span<const NameId> targets,
                         std::span<const Weight> evidence,
                         const std::function<std::optional<Value>(std::size_t, std::size_t)>& item) {
  Result result;
  if (inquiry.given.empty()) result.log_evidence = log_evidence_of(inquiry, evidence[0]);
  Grid grid{.names = variables_of(inquiry.subject, targets),
            .target_count = targets.size(),
            .heading = std::string(heading)};
  for (const auto name : inquiry.given) grid.names.push_back(inquiry.subject.variable(name));
  ListBuilder values;
  const auto rows = inquiry.rows_of(targets);
  for (std::size_t target = 0; target < rows; ++target) {
    for (std::size_t given = 0; given < evidence.size(); ++given) {
      const auto value = is_zero(evidence[given]) ? std::nullopt : item(target, given);
      grid.missing.push_back(!value);
      values.add(value.value_or(0.0));
    }
  }
  grid.values = std::move(values).finish();
  result.answer = std::move(grid);
  return result;
}

Result answer_form(Subject& subject, const syntax::Expr& expr, const Scope& scope) {
  const auto& call = *expr.as<syntax::Call>();
  Form form{subject, scope, call.callee.text.text(), call.arguments};
  if (call.form) {
    form.others = call.form->others;
    form.conditions = call.form->conditions;
  }
  const bool compares = form.name == "I" || form.name == "independent";
  if (compares && (form.targets.empty() || form.others.empty()))
    throw Error(Code::query, fmt::format("`{0}` takes two lists of names, as in `{0}(A; B | C)`", form.name));
  if (!compares && !form.others.empty())
    throw Error(Code::query, fmt::format("`{}` takes no `;`", form.name));
  if (form.name == "marginals") return all_marginals(form);
  if (form.name == "sample") return sample(form);
  if (form.targets.empty())
    throw Error(Code::query, fmt::format("`{}` needs something to ask about", form.name));
  if (form.name == "E") return expectation(form);
  if (form.name == "state") return state(form);
  if (form.name == "H") return entropy(form);
  if (form.name == "I") return mutual_information(form);
  if (form.name == "independent") return independence(form);
  return form.name == "map" ? most_probable(form) : probability(form);
}

}  // namespace qpn
