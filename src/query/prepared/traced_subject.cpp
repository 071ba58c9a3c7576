#include "query/prepared/traced_subject.hpp"

#include <algorithm>
#include <numbers>

#include "base/ids.hpp"
#include "language/trace/arithmetic.hpp"
#include "language/value/matrix_builtins.hpp"
#include "query/prepared/derivative.hpp"

namespace qpn {
namespace {

using tracing::Op;
using Terms = std::vector<tracing::Term>;

/// Items for each combination of the names, as a list with a level for each name.
Value by_names(const Inquiry& inquiry, std::span<const NameId> names, std::span<const Value> items) {
  if (names.empty()) return items[0];
  const auto each = items.size() / inquiry.size_of(names[0]);
  ListBuilder level;
  for (std::size_t first = 0; first < items.size(); first += each)
    level.add(by_names(inquiry, names.subspan(1), items.subspan(first, each)));
  return std::move(level).finish();
}

tracing::Term logarithm(tracing::Tape& tape, tracing::Term mantissa, tracing::Term exponent) {
  const Terms parts{tape.record(Elementary::log, mantissa),
                    tape.record(Op::multiply, exponent, std::numbers::ln2)};
  return tracing::sum(tape, parts, 1);
}

/// Takes the observations from `first` on out of a question, and gives their names and their row, if the rows
/// are few. One contraction then gives both a probability and its evidence, on one scale.
std::optional<std::pair<std::vector<NameId>, std::size_t>> reopened(Inquiry& inquiry, std::size_t first) {
  constexpr std::size_t most_rows = 16;
  auto& observed = inquiry.question.observed;
  std::vector<NameId> names;
  std::size_t rows = 1, row = 0;
  for (const auto& [name, value] : std::span(observed).subspan(first)) {
    if ((rows *= inquiry.size_of(name)) > most_rows) return std::nullopt;
    row = row * inquiry.size_of(name) + value;
    names.push_back(name);
  }
  observed.resize(first);
  return std::pair{names, row};
}

Value square_matrix(const tracing::Recording& recording, std::span<const tracing::Term> entries,
                    std::size_t size) {
  return recording.like(Matrix(size, size), entries);
}

/// The trace of each of some matrices.
TracedAnswer traces_of(tracing::Tape& tape, const TracedAnswer& matrices, std::size_t size) {
  TracedAnswer traces{{}, matrices.exponent};
  Terms diagonal(size);
  for (std::size_t first = 0; first < matrices.values.size(); first += size * size) {
    for (std::size_t i = 0; i < size; ++i) diagonal[i] = matrices.values[first + i * (size + 1)];
    traces.values.push_back(tape.record(Op::real, tracing::sum(tape, diagonal)));
  }
  return traces;
}

bool is_quantum_name(const Subject& subject, NameId name) {
  return index(name) < subject.net->sequent().names.size() && subject.variable(name).sort.is_quantum();
}

/// The terms of the entropy of weights that sum to 1. A multiple of that sum less 1 is added, which takes
/// the slope of the largest term to 0 at 1, where even 256 bits may not see its weight move.
Terms flattened_entropy_terms(tracing::Tape& tape, const Terms& weights) {
  const auto largest =
      std::ranges::max_element(weights, {}, [](tracing::Term weight) { return weight.value.real(); });
  Terms others(weights.begin(), largest), terms;
  others.insert(others.end(), largest + 1, weights.end());
  for (const tracing::Term weight : others) terms.push_back(tape.record(Op::entropy_term, weight));
  const auto in_bits = [&](tracing::Term nats) {
    return tape.record(Op::multiply, nats, std::numbers::log2e);
  };
  terms.push_back(in_bits(tracing::sum(tape, others)));
  terms.push_back(tape.record(Op::add, tape.record(Op::entropy_term, *largest),
                              in_bits(tape.record(Op::subtract, *largest, 1))));
  return terms;
}

/// The terms of the entropy of some names together with the bare conditions.
Terms entropy_terms(TracedInquiry& asked, std::vector<NameId> names) {
  auto& inquiry = asked.inquiry;
  auto& tape = *asked.recording;
  names.insert(names.end(), inquiry.given.begin(), inquiry.given.end());
  if (names.empty()) return {};
  Request request;
  for (const auto name : distinct_names(names))
    (is_quantum_name(inquiry.subject, name) ? request.quantum_out : request.open).push_back(name);
  const bool is_classical = request.quantum_out.empty();
  const auto size = inquiry.rows_of(request.quantum_out);
  const auto found = asked.contractions.answer(inquiry.question, std::move(request));
  const auto total = tracing::sum(tape, traces_of(tape, found, size).values);
  auto weights = asked.ratios(found, {{total}, found.exponent});
  if (!is_classical) {
    Terms eigenvalues;
    for (std::size_t first = 0; first < weights.size(); first += size * size) {
      const auto block = square_matrix(asked.recording, std::span(weights).subspan(first, size * size), size);
      std::ranges::copy(asked.recording.terms(weight_list(block)), std::back_inserter(eigenvalues));
    }
    weights = std::move(eigenvalues);
  }
  if (is_classical && asked.contractions.digits == Digits::six) return flattened_entropy_terms(tape, weights);
  for (auto& weight : weights) weight = tape.record(Op::entropy_term, weight);
  return weights;
}

}  // namespace

bool is_traced_form(std::string_view name) {
  return name == "P" || name == "logP" || name == "E" || name == "state" || name == "H" || name == "I";
}

TracedSubject::TracedSubject(InstancePtr queried, Origin from, Engine& inference,
                             const tracing::Recording& recording, Digits digits, double evaluations)
    : Subject(std::move(queried), inference, randomness_),
      contractions(*this, recording, digits, evaluations) {
  origin = std::move(from);
}

Value TracedSubject::form(const syntax::Expr& expr, const Scope& scope) {
  const auto asked_for = form_of(*this, expr, scope);
  const auto name = asked_for.name;
  if (name == "derivative") return derivative_value(asked_for, &contractions);
  has_used_tables_ = true;
  const bool is_information = name == "H" || name == "I";
  if (!is_traced_form(name)) {
    if (name != "independent") {
      contractions.pin_tables();
      untraced_form_ = expr.as<syntax::Call>();
    }
    return Subject::form(expr, scope);
  }
  Inquiry inquiry(*this, asked_for.conditions, scope, is_information);
  TracedInquiry asked(contractions, inquiry);
  const auto result = is_information    ? information(asked_for, asked)
                      : name == "E"     ? means(asked_for, asked)
                      : name == "state" ? states(asked_for, asked)
                                        : probabilities(asked_for, asked);
  evidence_ = asked.last_evidence;
  if (result && !asked.has_impossible_rows) return *result;
  if (asked.has_impossible_rows && contractions.digits == Digits::any) inquiry.impossible();
  // The plain form words the error, unless a table may have rounded the probability away.
  if (!contractions.recording->loses_digits()) Subject::form(expr, scope);
  throw Error(Code::imprecise,
              "a probability here is too small beside the others to be followed as it changes");
}

void TracedSubject::rely_on_zeros(Inquiry& inquiry, const Derived& derived) {
  const auto joint = TracedInquiry(contractions, inquiry).answer({&derived.name, 1});
  const auto rows = joint.values.size() / derived.cells.size();
  for (std::size_t i = 0; i < joint.values.size(); ++i)
    if (derived.cells[i / rows].is_symbolic()) contractions.recording->record(Op::equal, joint.values[i], 0);
}

Value TracedSubject::log_evidence() const {
  const auto& recording = contractions.recording;
  if (!evidence_ || (evidence_->values[0].source == tracing::fixed && evidence_->values[0].value == 1.0 &&
                     evidence_->exponent.value == 0.0))
    return 0.0;
  return recording.number(logarithm(*recording, evidence_->values[0], evidence_->exponent));
}

std::optional<Value> TracedSubject::probabilities(const Form& form, TracedInquiry& asked) const {
  auto& inquiry = asked.inquiry;
  auto& tape = *asked.recording;
  std::vector<NameId> bare;
  std::vector<Item> assumed;
  for (const auto& target : form.targets) {
    auto item = item_of(form.subject, target, form.scope);
    require_classical(form.subject, item.bare, target.span);
    bare.insert(bare.end(), item.bare.begin(), item.bare.end());
    if (item.bare.empty()) assumed.push_back(std::move(item));
  }
  const bool is_certain = asked.is_certain(), as_logarithms = form.name == "logP";
  auto conditions = inquiry.question;
  for (const auto& item : assumed) inquiry.assume(item);
  const bool may_reopen =
      assumed.empty() ||
      (!is_certain && !as_logarithms && inquiry.question.likelihoods.size() == conditions.likelihoods.size());
  TracedAnswer joint, evidence;
  if (auto opened = may_reopen ? reopened(inquiry, conditions.observed.size()) : std::nullopt) {
    auto& [names, row] = *opened;
    names.insert(names.end(), bare.begin(), bare.end());
    joint = asked.answer(names);
    evidence = asked.totals(joint);
    const auto count = inquiry.rows_of(bare) * asked.rows();
    const auto own = std::span(joint.values).subspan(row * count, count);
    joint.values = Terms(own.begin(), own.end());
  } else {
    joint = asked.answer(bare);
    inquiry.question = std::move(conditions);
    evidence = is_certain ? asked.certainty() : asked.answer({});
  }
  // Dividing on one scale comes first, since a logarithm needs no more.
  auto shares = asked.ratios({joint.values, evidence.exponent}, evidence);
  const bool is_aligned =
      joint.exponent.source == evidence.exponent.source && joint.exponent.source != tracing::fixed;
  const auto shift =
      is_aligned ? tracing::Term() : tape.record(Op::subtract, joint.exponent, evidence.exponent);
  std::vector<Value> items;
  for (const auto share : shares) {
    if (as_logarithms ? share.value == 0.0 : !tracing::is_known(compute(Op::shift, share.value, shift.value)))
      return std::nullopt;
    items.push_back(asked.recording.number(as_logarithms ? logarithm(tape, share, shift)
                                                         : tape.record(Op::shift, share, shift)));
  }
  bare.insert(bare.end(), inquiry.given.begin(), inquiry.given.end());
  if (bare.size() > limits::nesting) return std::nullopt;
  return by_names(inquiry, bare, items);
}

std::optional<Value> TracedSubject::means(const Form& form, TracedInquiry& asked) {
  if (form.targets.size() != 1) return std::nullopt;
  const auto value = evaluator.evaluate(form.targets[0], form.scope);
  if (!value.is_symbolic()) evaluator.refuse_hidden_name(form.targets[0]);
  const auto items = Evaluator::located(form.targets[0].span, [&] { return traced_means(asked, value); });
  return by_names(asked.inquiry, asked.inquiry.given, items);
}

std::optional<Value> TracedSubject::states(const Form& form, TracedInquiry& asked) const {
  const auto qubits = bare_names(form.subject, form.targets, form.scope);
  if (qubits.empty() || distinct_names(qubits).size() != qubits.size() ||
      !std::ranges::all_of(qubits, [&](NameId name) { return is_quantum_name(*this, name); }))
    return std::nullopt;
  const auto size = asked.inquiry.rows_of(qubits);
  const auto found = asked.answer({}, {.quantum_out = qubits});
  const auto evidence = asked.is_certain() ? asked.certainty() : traces_of(*asked.recording, found, size);
  const auto entries = asked.ratios(found, evidence, size * size);
  std::vector<Value> items;
  for (std::size_t first = 0; first < entries.size(); first += size * size)
    items.push_back(square_matrix(asked.recording, std::span(entries).subspan(first, size * size), size));
  return by_names(asked.inquiry, asked.inquiry.given, items);
}

std::optional<Value> TracedSubject::information(const Form& form, TracedInquiry& asked) {
  auto& inquiry = asked.inquiry;
  if (inquiry.free_condition.known()) return std::nullopt;
  const auto first = inquiry.names_for(form.targets, form.scope),
             second = inquiry.names_for(form.others, form.scope);
  for (const auto name : first)
    if (is_quantum_name(*this, name) && std::ranges::count(second, name) > 0) return std::nullopt;
  auto& tape = *asked.recording;
  Terms terms;
  const auto add = [&](double sign, const std::vector<NameId>& names) {
    terms.push_back(tape.record(Op::multiply, sign, tracing::sum(tape, entropy_terms(asked, names))));
  };
  add(1, first);
  add(-1, {});
  if (form.name == "I") {
    auto both = first;
    both.insert(both.end(), second.begin(), second.end());
    add(1, second);
    add(-1, both);
  }
  return asked.recording.number(tracing::sum(tape, terms, 1));
}

}  // namespace qpn
