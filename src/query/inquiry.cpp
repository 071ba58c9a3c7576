#include "query/inquiry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/ids.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "language/elaborate/table_writer.hpp"
#include "language/value/circuit.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

using namespace syntax;

/// The names, if the value is a name or a list of them.
std::optional<std::vector<NameId>> names_in(const Value& value) {
  if (const auto* name = value.named()) return std::vector{NameId(name->id)};
  if (!value.is_list()) return std::nullopt;
  std::vector<NameId> names;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const auto inner = names_in(value.at(i));
    if (!inner) return std::nullopt;
    names.insert(names.end(), inner->begin(), inner->end());
  }
  return names;
}

/// Pairs names with constants of the same shape. With `==`, a constant that is no label is merely false.
bool fix(const Subject& subject, const Value& names, const Value& constants, bool must_be_label, Span span,
         Item& item) {
  if (const auto* name = names.named()) {
    const auto label = constants.label();
    const auto position = label ? name->sort.find(*label) : std::nullopt;
    if (!position && must_be_label && !constants.is_list())
      throw not_a_label(label.value_or(Label(constants.text())), subject.variable(NameId(name->id)), span);
    if (position) item.fixed.push_back({NameId(name->id), *position});
    return position.has_value();
  }
  if (!constants.is_list() || constants.size() != names.size()) return false;
  for (std::size_t i = 0; i < names.size(); ++i)
    if (!fix(subject, names.at(i), constants.at(i), must_be_label, span, item)) return false;
  return true;
}

}  // namespace

void require_classical(const Subject& subject, std::span<const NameId> names, Span span) {
  for (const auto name : names)
    if (subject.variable(name).sort.is_quantum())
      throw Error(Code::query, span,
                  fmt::format("`{}` is quantum, but a classical name is needed here",
                              subject.variable(name).name.text()))
          .hint("ask for its `state(...)`, or measure it in the net");
}

Item item_of(Subject& subject, const Expr& expr, const Scope& scope) {
  auto& evaluator = subject.evaluator;
  Item item{expr.span};
  const auto* chain = expr.as<Chain>();
  if (chain != nullptr && (chain->operators[0] == Operator::is || chain->operators[0] == Operator::equal)) {
    const auto& left = chain->operands[0];
    const auto* word = left.as<Word>();
    const bool may_be_names = word != nullptr ? scope.local(word->text) != nullptr || subject.has(word->text)
                                              : left.as<Index>() != nullptr || left.as<List>() != nullptr;
    const auto names = may_be_names ? evaluator.unread(left, scope) : Value();
    if (const auto listed = names_in(names)) {
      require_classical(subject, *listed, left.span);
      const auto constants = evaluator.beside(names, chain->operands[1], scope);
      if (!constants.is_symbolic() &&
          fix(subject, names, constants, chain->operators[0] == Operator::is, chain->operands[1].span, item))
        return item;
      item.fixed.clear();
    } else if (may_be_names && chain->operators[0] == Operator::is && !names.is_symbolic()) {
      evaluator.refuse_hidden_name(left);
    }
  }
  const auto value = evaluator.unread(expr, scope);
  if (const auto* record = value.object<Record>()) {
    item.fixed = subject.records.cells_of(*record);
    item.record = value.share<Record>();
    return item;
  }
  if (!value.is_symbolic() && !(value.is_list() && value.size() == 0)) evaluator.refuse_hidden_name(expr);
  if (auto names = names_in(value))
    item.bare = std::move(*names);
  else
    item.expression = Evaluator::located(expr.span, [&] { return evaluator.read(value); });
  return item;
}

std::vector<NameId> bare_names(Subject& subject, std::span<const Expr> items, const Scope& scope) {
  std::vector<NameId> names;
  for (const auto& expr : items) {
    const auto item = item_of(subject, expr, scope);
    if (item.expression || item.record || !item.fixed.empty())
      throw Error(Code::query, expr.span, "only names and slices can stand here");
    names.insert(names.end(), item.bare.begin(), item.bare.end());
  }
  return names;
}

std::vector<NameId> distinct_names(std::span<const NameId> names) {
  std::vector<NameId> distinct;
  std::unordered_set<NameId> seen;
  std::ranges::copy_if(names, std::back_inserter(distinct),
                       [&](NameId name) { return seen.insert(name).second; });
  return distinct;
}

void spread_rows(std::span<const NameId> listed, std::span<const NameId> distinct,
                 const std::function<std::uint32_t(NameId)>& size_of,
                 const std::function<void(std::size_t, std::size_t)>& place) {
  std::vector<std::size_t> strides(distinct.size());
  std::vector<std::uint32_t> sizes, digits(distinct.size());
  std::size_t stride = 1, rows = 1;
  for (auto name = listed.rbegin(); name != listed.rend(); stride *= size_of(*name++))
    strides[std::ranges::find(distinct, *name) - distinct.begin()] += stride;
  for (const auto name : distinct) rows *= sizes.emplace_back(size_of(name));
  for (std::size_t row = 0, listed_row = 0; row < rows; ++row) {
    place(listed_row, row);
    for (auto i = distinct.size(); i-- > 0;) {
      listed_row += strides[i];
      if (++digits[i] < sizes[i]) break;
      listed_row -= strides[i] * std::exchange(digits[i], 0);
    }
  }
}

Inquiry::Inquiry(Subject& queried, std::span<const std::span<const Expr>> groups, const Scope& scope,
                 bool allows_quantum)
    : subject(queried) {
  constexpr std::size_t steps_per_form = 100;
  Work::spend(steps_per_form);
  for (const auto conditions : groups)
    if (!conditions.empty())
      span_ = (span_.known() ? span_ : conditions.front().span).through(conditions.back().span);
  for (const auto input : subject.net->component->inputs)
    if (subject.variable(input).sort.is_quantum())
      throw Error(Code::query,
                  fmt::format("`{}` has the quantum input `{}`, so it has no probabilities of its own",
                              subject.net->title(), subject.variable(input).name.text()))
          .hint("call it from a net that prepares the input, or ask for its semantics with `query NET;`");
  question.observed = subject.standing_evidence;
  note_assumptions({}, true);
  const auto* form = subject.form_in_hand;
  std::vector<Item> events;
  for (const auto conditions : groups) {
    for (const auto& condition : conditions) add_condition(condition, scope, events);
    group_ends.push_back(given.size());
  }
  const auto records =
      std::stable_partition(events.begin(), events.end(), [](const Item& item) { return !item.record; });
  add_records({records, events.end()}, form, groups.empty() ? std::span<const Expr>() : groups.front(),
              scope);
  events.erase(records, events.end());
  if (!allows_quantum) require_classical(subject, given, span_);
  check_inputs(span_);
  for (const auto& event : events) {
    assume(event);
    note_assumptions(event.span, false);
  }
}

void Inquiry::add_condition(const Expr& expr, const Scope& scope, std::vector<Item>& events) {
  if (const auto* chain = expr.as<Chain>(); chain != nullptr && chain->operators[0] == Operator::likelihood) {
    add_likelihood(*chain, scope);
    return note_assumptions(expr.span, false);
  }
  const auto* call = expr.as<Call>();
  const bool is_do = call != nullptr && call->callee.text.text() == "do" &&
                     !Evaluator::is_function(call->callee.text, scope);
  for (const auto& part : is_do ? call->arguments : std::span(&expr, 1)) {
    auto item = item_of(subject, part, scope);
    if (item.record && !is_do) return events.push_back(std::move(item));
    if (is_do && item.expression)
      throw Error(Code::query, part.span, "`do` takes `X = value`, or a bare name");
    if (is_do) require_classical(subject, item.bare, part.span);
    for (const auto name : item.bare) {
      given.push_back(name);
      if (is_do || subject.is_input(name)) free_condition = part.span;
      if (is_do) question.intervened.push_back(name);
    }
    for (const auto& observation : item.fixed) {
      question.observed.push_back(observation);
      if (is_do) question.intervened.push_back(observation.name);
    }
    note_assumptions(part.span, true, is_do);
    if (item.expression) events.push_back(std::move(item));
  }
  if (is_do) question.intervened = distinct_names(question.intervened);
}

void Inquiry::add_likelihood(const Chain& chain, const Scope& scope) {
  const auto names = bare_names(subject, std::span(chain.operands).first(1), scope);
  if (names.size() != 1) throw Error(Code::query, chain.operands[0].span, "a likelihood is for one name");
  require_classical(subject, names, chain.operands[0].span);
  const auto& variable = subject.variable(names[0]);
  auto& likelihood = question.likelihoods.emplace_back(Question::Likelihood{names[0]});
  subject.evaluator.evaluate(chain.operands[1], scope, [&](const Value& weights) {
    if (as_list(weights).size() != variable.sort.size())
      throw Error(Code::query,
                  fmt::format("`{}` has {}, but this gives {}", variable.name.text(),
                              counted(variable.sort.size(), "label"), counted(weights.size(), "likelihood")));
    for (std::size_t i = 0; i < weights.size(); ++i)
      if (likelihood.weights.emplace_back(as_real(weights.at(i))) < 0)
        throw Error(Code::value, "a likelihood cannot be negative");
  });
}

void Inquiry::check_inputs(Span span) const {
  const auto& inputs = subject.net->component->inputs;
  if (inputs.empty()) return;
  std::unordered_set<NameId> settled(given.begin(), given.end());
  for (const auto& observation : question.observed) settled.insert(observation.name);
  for (const auto input : inputs) {
    if (settled.contains(input)) continue;
    const auto& variable = subject.variable(input);
    throw Error(Code::query, span,
                fmt::format("`{}` is an input of `{}`, so it must be among the conditions",
                            variable.name.text(), subject.net->title()))
        .hint(fmt::format("add `| {0}` for a table over its values, or `| {0} = {1}` for one",
                          variable.name.text(), variable.sort.label(0).text()));
  }
}

Derived Inquiry::derive(const Value& value) {
  const auto distinct = distinct_values(value);
  const auto named = add_circuit(*distinct->scope[0], [&](auto inputs, auto outcomes, std::uint32_t size) {
    const Variable output{Name(), Sort::range(0, size)};
    const auto name = NameId(subject.qbn().names.size() + question.derived.names.size());
    question.derived.names.push_back(output);
    std::vector<NameId> reads;
    for (const auto input : inputs) reads.push_back(NameId(input.id));
    question.derived.add_node(std::make_shared<const Table>(gate_table(inputs, std::move(outcomes), size)),
                              reads, {&name, 1});
    return Named{static_cast<std::uint32_t>(name), output.sort};
  });
  return {NameId(named.id), distinct->cells};
}

void Inquiry::assume(const Item& item) {
  if (item.record) return use_record(item.record, [](NameId) { return true; });
  question.observed.insert(question.observed.end(), item.fixed.begin(), item.fixed.end());
  if (!item.expression) return;
  Evaluator::located(item.span, [&] {
    const auto event =
        derive(lift({*item.expression}, [](auto values) { return Value::truth(as_truth(values[0])); }));
    check_defined(event);
    const auto position = std::ranges::find(event.cells, Value(1.0)) - event.cells.begin();
    if (static_cast<std::size_t>(position) < event.cells.size())
      question.observed.push_back({event.name, static_cast<std::uint32_t>(position)});
    else
      question.likelihoods.push_back({event.name, std::vector<double>(event.cells.size())});
  });
}

std::vector<bool> Inquiry::possible_values(const Derived& derived) {
  Question sizes = question;
  for (auto& likelihood : sizes.likelihoods)
    for (double& weight : likelihood.weights) weight = std::abs(weight);
  const ScopedValue unsigned_weights(question, std::move(sizes));
  const auto weights = joint({&derived.name, 1});
  std::vector<bool> possible(derived.cells.size());
  for (std::size_t i = 0; i < weights.size(); ++i)
    if (!is_zero(weights[i])) possible[i / (weights.size() / possible.size())] = true;
  return possible;
}

void Inquiry::check_defined(const Derived& derived) {
  if (std::ranges::none_of(derived.cells, &Value::is_symbolic)) return;
  const auto possible = possible_values(derived);
  for (std::size_t i = 0; i < possible.size(); ++i)
    if (possible[i]) defined(derived.cells[i]);
  subject.rely_on_zeros(*this, derived);
}

std::vector<NameId> Inquiry::names_for(std::span<const Expr> items, const Scope& scope) {
  std::vector<NameId> names;
  for (const auto& expr : items) {
    const auto item = item_of(subject, expr, scope);
    names.insert(names.end(), item.bare.begin(), item.bare.end());
    if (!item.expression && item.fixed.empty()) continue;
    const auto derived = derive(subject.evaluator.evaluate(expr, scope));
    check_defined(derived);
    names.push_back(derived.name);
  }
  return names;
}

std::uint32_t Inquiry::size_of(NameId name) const { return question.size_of(subject.qbn(), name); }

std::size_t Inquiry::rows_of(std::span<const NameId> names) const {
  double rows = 1;
  for (const auto name : names) rows *= size_of(name);
  if (rows > limits::table)
    throw Error(Code::limit, fmt::format("a table over these {} would hold more than 2^26 numbers",
                                         counted(names.size(), "name")))
        .hint("ask about fewer names at once, or use `marginals`, `map` or `sample`");
  return static_cast<std::size_t>(rows);
}

std::vector<NameId> Inquiry::listed(std::span<const NameId> leading) const {
  std::vector<NameId> names(leading.begin(), leading.end());
  std::ranges::copy_if(given, std::back_inserter(names),
                       [&](NameId name) { return !subject.variable(name).sort.is_quantum(); });
  std::ignore = rows_of(names);
  return names;
}

template <class Number>
std::vector<Number> Inquiry::spread(std::vector<Number> table, std::span<const NameId> listed) const {
  if (table.empty() || table.size() == rows_of(listed)) return table;
  std::vector<Number> whole(rows_of(listed));
  spread_rows(
      listed, distinct_names(listed), [&](NameId name) { return size_of(name); },
      [&](std::size_t to, std::size_t from) { whole[to] = table[from]; });
  return whole;
}

std::vector<Weight> Inquiry::joint(std::span<const NameId> leading) {
  const auto names = listed(leading);
  const auto open = names.size() > 1 ? distinct_names(names) : names;
  return spread(record_ ? subject.records.joint(question, open, *record_, record_columns_)
                        : subject.engine.joint(subject.qbn(), question, open),
                names);
}

Estimate Inquiry::estimate(std::span<const NameId> leading, bool measures) {
  const auto names = listed(leading);
  Estimate found = subject.engine.estimate_joint(subject.qbn(), question, distinct_names(names), measures);
  return {spread(std::move(found.weights), names), found.bound, spread(std::move(found.measured), names)};
}

std::optional<std::vector<BigFloat>> Inquiry::big_joint(std::span<const NameId> leading, unsigned variant,
                                                        double seconds) {
  const auto names = listed(leading);
  auto table = subject.engine.big_joint(subject.qbn(), question, distinct_names(names), {variant, seconds});
  return table ? std::optional(spread(std::move(*table), names)) : std::nullopt;
}

void Inquiry::forbid_bare(std::string_view form) const {
  if (given.empty()) return;
  const auto& variable = subject.variable(given[0]);
  throw Error(Code::query, span_, fmt::format("`{}` takes no bare conditions", form))
      .hint(fmt::format("give `{0}` a value, as in `{0} = {1}`", variable.name.text(),
                        variable.sort.label(0).text()));
}

void Inquiry::note_assumptions(Span span, bool is_plain, bool is_intervention) {
  while (noted_observations_ < question.observed.size())
    assumptions_.push_back({span, is_plain, is_intervention, true, noted_observations_++});
  while (noted_likelihoods_ < question.likelihoods.size())
    assumptions_.push_back({span, false, false, false, noted_likelihoods_++});
}

void Inquiry::impossible() const {
  if (subject.records.skips_impossible)
    throw Error(Code::impossible, span_, "these conditions have probability zero");
  const auto clash = smallest_clash(subject.engine, subject.qbn(), question, assumptions_);
  const auto text_of = [&](const Assumption& assumption) -> std::string {
    if (!assumption.is_plain) return "this condition";
    const auto [name, value] = question.observed[assumption.place];
    const auto& variable = subject.variable(name);
    const auto text = fmt::format("{} = {}", variable.name.text(), variable.sort.label(value).text());
    return assumption.is_intervention ? "`do(" + text + ")`" : "`" + text + "`";
  };
  constexpr std::size_t most_shown = 12;
  if (clash.empty() || clash.size() > most_shown)
    throw Error(Code::impossible, span_, "these conditions have probability zero");
  std::vector<std::string> others;
  for (const Assumption& other : std::span(clash).first(clash.size() - 1))
    others.push_back(other.is_plain ? text_of(other) : "another condition");
  Error error(Code::impossible, clash.back().span.known() ? clash.back().span : span_,
              fmt::format("{} has probability zero{}{}", text_of(clash.back()),
                          others.empty() ? "" : " together with ", fmt::join(others, " and ")));
  Span last = clash.back().span;
  for (const Assumption& other : clash)
    if (other.span.known() && other.span != clash.back().span &&
        std::exchange(last, other.span) != other.span)
      error.diagnostic.related.push_back({other.span, "it clashes with this condition"});
  throw Error(std::move(error));
}

}  // namespace qpn
