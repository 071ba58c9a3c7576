#include "query/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/scoped_value.hpp"
#include "engine/ranking.hpp"
#include "language/value/convert.hpp"
#include "query/digits/refine.hpp"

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

Weight log_one_minus(Weight x) {
  const double plain = to_double(x);
  return is_zero(x) ? x : plain < double_rounding ? -1 * x : Weight{std::log1p(-plain)};
}

/// The logarithm of the share of the weight of `whole` that `part`, which observes more, has. Near 1, the
/// share has lost the digits of what it lacks.
Weight log_near_one(Subject& subject, const Question& whole, const Question& part, Weight evidence) {
  const Qbn& net = subject.qbn();
  const auto rough = [&](bool measures) {
    const Estimate all = subject.engine.estimate_joint(net, whole, {}, measures);
    const Estimate own = subject.engine.estimate_joint(net, part, {}, measures);
    const Approximation lack{.value = all.weights[0] - own.weights[0],
                             .error = all.error(0) + own.error(0),
                             .terms = evidence,
                             .may_be_rare = true};
    const bool is_nothing =
        !measures && !(lack.error < lack.value) && subject.engine.is_certain(net, whole, part);
    return std::vector{is_nothing ? Approximation() : lack};
  };
  const auto big = [&](unsigned variant, double seconds) -> std::optional<std::vector<BigFloat>> {
    const auto all = subject.engine.big_joint(net, whole, {}, {variant, seconds});
    const auto own = all ? subject.engine.big_joint(net, part, {}, {variant, seconds}) : std::nullopt;
    return own ? std::optional(std::vector{flush(all->front() - own->front(), all->front())}) : std::nullopt;
  };
  return log_one_minus(refine(subject, rough, big)[0] / evidence);
}

/// Nothing if it is so near 0 that its digits cannot be had.
std::optional<double> log_evidence_of(const Inquiry& inquiry, Weight evidence) {
  if (is_zero(evidence)) inquiry.impossible();
  const double logarithm = flush(log_of(evidence), 1);
  Subject& subject = inquiry.subject;
  const Question& question = inquiry.question;
  if (!question.likelihoods.empty()) return logarithm;
  const double rounding = rounding_after(subject.qbn().nodes.size());
  if (is_precise(logarithm, rounding)) return logarithm;
  if (question.observed.empty()) return 0;
  const Question free = question.without_evidence(subject.qbn());
  if (free.observed.size() == question.observed.size()) return 0;
  try {
    return to_double(log_near_one(subject, free, question, {1}));
  } catch (const Error& error) {
    if (error.diagnostic.code != Code::imprecise) throw;
    return std::nullopt;
  }
}

/// The targets of `P`: bare names, and items that are assumed.
struct Targets {
  explicit Targets(const Form& form) {
    for (const auto& target : form.targets) {
      auto item = item_of(form.subject, target, form.scope);
      require_classical(form.subject, item.bare, target.span);
      bare.insert(bare.end(), item.bare.begin(), item.bare.end());
      if (item.bare.empty()) assumed.push_back(std::move(item));
    }
  }

  std::vector<NameId> bare;
  std::vector<Item> assumed;
};

/// The logarithm of an entry of `P` that is over 1/2, from the probability of everything else.
Weight log_of_likely(Inquiry& inquiry, const Question& conditions, const Targets& targets,
                     std::span<const Weight> weights, std::size_t target, std::size_t given,
                     Weight evidence) {
  const std::size_t rows = inquiry.rows_of(inquiry.given);
  const auto sum_of_others = [&](std::span<const Weight> table, std::size_t own) {
    Weight others;
    for (std::size_t other = 0; other < table.size() / rows; ++other)
      if (other != own) others = others + table[other * rows + given];
    return others;
  };
  if (targets.assumed.empty()) return log_one_minus(sum_of_others(weights, target) / evidence);
  // Above this, neither the evidence nor its complement can have lost more than a few digits.
  constexpr double ample = 1e-3;
  const Weight share = weights[target * rows + given] / evidence;
  if (to_double(share) < 1 - ample && to_double(evidence) > ample) return {log_of(share)};

  const ScopedValue own_question(inquiry.question, inquiry.question);
  auto& observed = inquiry.question.observed;
  const auto observe = [&](std::span<const NameId> names, std::size_t row, Question& question) {
    for (auto name = names.rbegin(); name != names.rend(); row /= inquiry.size_of(*name++))
      question.observed.push_back({*name, static_cast<std::uint32_t>(row % inquiry.size_of(*name))});
  };
  observe(targets.bare, target, inquiry.question);
  if (observed.size() == conditions.observed.size() + 1) {
    const auto [name, value] = observed.back();
    observed.pop_back();
    return log_one_minus(sum_of_others(inquiry.joint({&name, 1}), value) / evidence);
  }
  Question whole = conditions;
  observe(inquiry.given, given, whole);
  observe(inquiry.given, given, inquiry.question);
  return log_near_one(inquiry.subject, whole, inquiry.question, evidence);
}

Result probabilities(const Form& form, bool as_logarithms) {
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  const Targets targets(form);
  const bool assumes = !targets.assumed.empty();
  auto evidence = assumes ? inquiry.joint() : std::vector<Weight>(inquiry.rows_of(inquiry.given));
  // The conditions and the targets, while the inquiry keeps the conditions alone.
  Inquiry both = inquiry;
  for (const auto& item : targets.assumed) both.assume(item);
  const auto weights = both.joint(targets.bare);
  const auto rows = evidence.size();
  for (std::size_t i = 0; !assumes && i < weights.size(); ++i)
    evidence[i % rows] = evidence[i % rows] + weights[i];
  return conditional_table(
      inquiry, form.name, targets.bare, evidence, [&](Items& to, std::size_t target, std::size_t given) {
        const auto weight = weights[target * rows + given];
        if (!as_logarithms) return to.add(probability_of(weight, evidence[given]));
        if (evidence[given] < 2 * weight)
          return to.add(
              log_of_likely(both, inquiry.question, targets, weights, target, given, evidence[given]));
        if (!is_zero(weight)) return to.add(log_of(weight / evidence[given]));
        if (weights.size() == 1 && !form.subject.records.skips_impossible)
          throw Error(Code::value, "this has probability zero, so its logarithm is not a finite number");
        to.add_missing();
      });
}

/// `map(k; names | conditions)`.
Result ranked_assignments(const Form& form) {
  const auto& group = form.later[0];
  if (form.targets.size() != 1 || !form.conditions.empty() || form.later.size() > 1 || group.items.empty())
    throw Error(Code::query, "`map` is written `map(names | conditions)` or `map(k; names | conditions)`");
  const auto count = form.subject.evaluator.evaluate(form.targets[0], form.scope,
                                                     [](const Value& value) { return as_count(value, 1); });
  Inquiry inquiry(form.subject, group.conditions, form.scope);
  inquiry.forbid_bare(form.name);
  const auto names = distinct_names(bare_names(form.subject, group.items, form.scope));
  require_classical(form.subject, names, {});
  double rows = 1;
  for (const auto name : names) rows *= inquiry.size_of(name);
  check_size(std::min(static_cast<double>(count), rows) * static_cast<double>(names.size()));
  const auto ranking =
      most_probable_few(form.subject.engine, form.subject.qbn(), inquiry.question, names, count);
  Result result{.layout = Result::Layout::ranking,
                .names = variables_of(form.subject, names),
                .assignment_count = ranking.size(),
                .heading = "P",
                .log_evidence = log_evidence_of(inquiry, ranking.empty() ? Weight{} : ranking[0].evidence)};
  for (const auto& [evidence, values, joint] : ranking) {
    result.assignments.insert(result.assignments.end(), values.begin(), values.end());
    result.values.add(probability_of(joint, evidence));
  }
  return result;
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
  if (!form.later.empty()) return ranked_assignments(form);
  if (form.targets.empty()) throw Error(Code::query, "`map` needs something to ask about");
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  inquiry.forbid_bare(form.name);
  const auto names = distinct_names(bare_names(form.subject, form.targets, form.scope));
  require_classical(form.subject, names, {});
  auto batched = inquiry.most_probable_for_record(names);
  auto best = batched ? std::move(*batched)
                      : form.subject.engine.most_probable(form.subject.qbn(), inquiry.question, names);
  Result result{.layout = Result::Layout::best,
                .names = variables_of(form.subject, names),
                .assignments = std::move(best.values),
                .assignment_count = 1,
                .heading = "P",
                .log_evidence = log_evidence_of(inquiry, best.evidence)};
  result.values.add(probability_of(best.joint, best.evidence));
  return result;
}

Result marginals(Inquiry& inquiry) {
  auto& subject = inquiry.subject;
  const auto names = subject.classical_outputs();
  auto found = subject.engine.marginals(subject.qbn(), inquiry.question, names);
  const auto log_evidence = log_evidence_of(inquiry, found.evidence);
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
  for (const Weight weight : evidence)
    if (!is_zero(weight))
      inquiry.subject.least_evidence = std::min(inquiry.subject.least_evidence, to_double(weight));
  const auto rows = inquiry.rows_of(targets);
  result.values.expect(rows * evidence.size());
  for (std::size_t target = 0; target < rows; ++target)
    for (std::size_t given = 0; given < evidence.size(); ++given)
      is_zero(evidence[given]) ? result.values.add_missing() : add_item(result.values, target, given);
  return result;
}

Form form_of(Subject& subject, const syntax::Expr& expr, const Scope& scope) {
  const auto& call = *expr.as<syntax::Call>();
  subject.form_in_hand = &call;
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
  return form;
}

Result answer_form(Subject& subject, const syntax::Expr& expr, const Scope& scope) {
  const ScopedValue outer_form(subject.form_in_hand, {});
  const auto form = form_of(subject, expr, scope);
  return std::ranges::find(form_entries, form.name, &FormEntry::name)->handler(form);
}

}  // namespace qpn
