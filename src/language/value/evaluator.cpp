#include "language/value/evaluator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/scoped_value.hpp"
#include "language/value/cancellation.hpp"
#include "language/value/convert.hpp"
#include "language/value/operator_sum.hpp"
#include "language/value/operators.hpp"
#include "language/value/random.hpp"
#include "language/value/tails.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

using namespace syntax;

Value ket_of(std::string_view qubits) {
  constexpr double half = std::numbers::sqrt2 / 2;
  check_size(std::ldexp(1.0, static_cast<int>(std::min<std::size_t>(qubits.size(), 1000))));
  std::vector<Complex> amplitudes{1};
  for (const char qubit : qubits) {
    const Complex phase = qubit == '+' ? 1 : qubit == '-' ? -1 : Complex(0, qubit == 'i' ? 1 : -1);
    const Complex zero = qubit == '0' ? 1 : qubit == '1' ? 0 : half;
    const Complex one = qubit == '0' ? 0 : qubit == '1' ? 1 : half * phase;
    amplitudes = kron(Matrix(amplitudes.size(), 1, amplitudes), Matrix(2, 1, {zero, one})).entries;
  }
  Work::spend(amplitudes.size());
  return Value::numbers(std::move(amplitudes), true);
}

Value dirac(const Dirac& literal) {
  if (literal.bra.empty()) return ket_of(literal.ket);
  const auto bra = apply(Operator::dagger, ket_of(literal.bra));
  return literal.ket.empty() ? bra : apply(Operator::multiply, ket_of(literal.ket), bra);
}

/// `by_cases`, without its cost for a constant.
template <class Result>
Value given(const Value& subject, const Result& result) {
  return subject.is_symbolic() ? by_cases(subject, result) : result(subject);
}

bool is_bit(const Value& value) { return value.named() != nullptr && value.named()->sort == Sort(); }

/// The names, if the values are quantum names or slices of them.
std::optional<std::vector<Named>> quantum_names(std::span<const Value> values) {
  std::vector<Named> names;
  for (const auto& value : values) {
    if (!value.is_symbolic()) return std::nullopt;
    for (std::size_t i = 0; i < (value.is_list() ? value.size() : 1); ++i) {
      const auto item = value.is_list() ? value.at(i) : value;
      if (item.named() == nullptr || !item.named()->sort.is_quantum()) return std::nullopt;
      names.push_back(*item.named());
    }
  }
  return names.empty() ? std::nullopt : std::optional(std::move(names));
}

}  // namespace

Value Evaluator::evaluate(const Expr& expr, const Scope& scope) {
  auto value = unread(expr, scope);
  return value.is_symbolic() ? located(expr.span, [&] { return read(value); }) : value;
}

Value Evaluator::unread(const Expr& expr, const Scope& scope) {
  return located(expr.span, [&] {
    Work::spend(1);
    const Work::Descent descent;
    if (on_constant == nullptr) return node(expr, scope);
    const bool is_constant = expr.as<Number>() != nullptr || expr.as<Word>() != nullptr ||
                             expr.as<NumberRow>() != nullptr || expr.as<Dirac>() != nullptr;
    return is_constant ? (*on_constant)(node(expr, scope)) : node(expr, scope);
  });
}

Value Evaluator::read(const Value& value) {
  if (const auto* family = value.family())
    throw Error(Code::unbound, fmt::format("`{}` needs an index here", family->base.text()))
        .hint(fmt::format("write `{0}[i]` for one name, or `{0}[0..n]` for several", family->base.text()));
  if (const auto* name = value.named()) {
    if (name->sort.is_quantum())
      throw Error(names_->is_query() ? Code::query : Code::sort,
                  fmt::format("`{}` is quantum, so it has no value to read", names_->spelling(*name).text()))
          .hint(names_->is_query() ? "ask for its `state(...)`, or measure it in the net"
                                   : "measure it first, or list it after `on`");
    ++reads_;
    return names_->read(*name);
  }
  if (!value.is_list() || !value.is_symbolic()) return defined(value);
  return map_items(value, [&](const Value& item) { return read(item); });
}

Value Evaluator::held(const Expr& expr, const Scope& scope) {
  auto value = unread(expr, scope);
  if (value.named() != nullptr) located(expr.span, [&] { names_->touch(*value.named()); });
  return value;
}

Value Evaluator::truth(const Expr& expr, const Scope& scope) {
  return given(evaluate(expr, scope), [&](const Value& value) {
    return located(expr.span, [&] { return Value::truth(as_truth(value)); });
  });
}

Value Evaluator::node(const Expr& expr, const Scope& scope) {
  if (const auto* number = expr.as<Number>()) return finite(tails::literal(number->value));
  if (const auto* identifier = expr.as<Word>()) return word(identifier->text, expr.span, scope);
  if (expr.as<Chain>() != nullptr) return chain(expr, scope);
  if (const auto* indexed = expr.as<Index>()) return index(*indexed, expr.span, scope);
  if (expr.as<Call>() != nullptr) return call(expr, scope);
  if (const auto* group = expr.as<Parenthesized>()) return evaluate(*group->inner, scope);
  if (const auto* unary = expr.as<Unary>()) return apply(unary->op, evaluate(*unary->operand, scope));
  if (const auto* row = expr.as<NumberRow>()) {
    Work::spend(row->values.size() / 4);
    return finite(Value::numbers({row->values.begin(), row->values.end()}));
  }
  if (const auto* list = expr.as<List>()) {
    ListBuilder items;
    for (const auto& item : list->items) items.add(held(item, scope));
    return std::move(items).finish();
  }
  if (const auto* choice = expr.as<Conditional>()) return conditional(*choice, 0, scope);
  if (const auto* rows = expr.as<Match>()) return match(*rows, scope);
  if (const auto* loops = expr.as<Comprehension>()) return comprehension(*loops, scope, {});
  if (const auto* literal = expr.as<Dirac>()) return dirac(*literal);
  return expr.as<String>()->label;
}

Value Evaluator::chain(const Expr& expr, const Scope& scope) {
  const auto& chain = *expr.as<Chain>();
  const auto first = chain.operators[0];
  const ScopedValue comparing(is_comparing_,
                              is_comparing_ || (Operator::equal <= first && first <= Operator::near));
  if (first == Operator::equal || first == Operator::is || first == Operator::not_equal)
    return comparison(chain, scope);
  if (first == Operator::power) {
    const auto base = unread(chain.operands[0], scope), exponent = unread(chain.operands[1], scope);
    if (is_bit(base) && is_bit(exponent))
      throw Error(Code::value, "`^` is a power, which is not what two bits need")
          .hint("write `xor` for exclusive or");
    const auto number = read(base);
    // The way to a power of a matrix depends on whether its exponent may vary.
    return apply(first, number,
                 on_constant != nullptr && number.is_matrix() ? exponent.plain() : read(exponent));
  }
  const bool is_logical =
      first == Operator::logical_and || first == Operator::logical_or || first == Operator::logical_xor;
  const std::size_t answers_before = answers_used_, calls_before = rounded_calls_, spent = Work::spent();
  Loss loss = Loss::none;
  auto total = is_logical ? truth(chain.operands[0], scope) : evaluate(chain.operands[0], scope);
  for (std::size_t i = 1; i < chain.operands.size(); ++i) {
    const auto op = chain.operators[i - 1];
    const auto& next = chain.operands[i];
    if (op == Operator::logical_and || op == Operator::logical_or) {
      total = given(total, [&](const Value& so_far) {
        return as_truth(so_far) == (op == Operator::logical_or) ? so_far : truth(next, scope);
      });
      continue;
    }
    const auto operand = is_logical ? truth(next, scope) : evaluate(next, scope);
    auto result = apply(op, total, operand);
    const bool after_function =
        rounded_calls_ !=
        (scope.in_function && !operand.plain().label() ? rounded_before_call_ : calls_before);
    loss = std::max(loss, loss_of(op, total, operand, result, after_function));
    total = std::move(result);
  }
  if (loss != Loss::none && answers_used_ == answers_before)
    return with_digits(expr, scope, total, loss, spent);
  return total;
}

Value Evaluator::conditional(const Conditional& conditional, std::size_t first, const Scope& scope) {
  for (auto i = first; i < conditional.conditions.size(); ++i) {
    const auto holds = truth(conditional.conditions[i], scope);
    if (holds.is_symbolic()) {
      const Work::Descent descent;
      return by_cases(holds, [&](const Value& value) {
        return as_truth(value) ? evaluate(conditional.results[i], scope)
                               : this->conditional(conditional, i + 1, scope);
      });
    }
    if (as_truth(holds)) return evaluate(conditional.results[i], scope);
  }
  return evaluate(conditional.results.back(), scope);
}

Value Evaluator::match(const Match& match, const Scope& scope) {
  std::vector<Value> subjects;
  for (const auto& subject : match.subjects) {
    const auto value = unread(subject, scope);
    const bool is_first_row = value.named() != nullptr && checked_matches_.insert(&subject).second;
    for (std::size_t i = 0; is_first_row && i < match.rows.size(); ++i)
      if (const auto& pattern = match.rows[i].patterns[subjects.size()]; pattern.label)
        check_label(*value.named(), *pattern.label, pattern.span);
    subjects.push_back(located(subject.span, [&] { return read(value); }));
  }
  const auto first_fit = [&](std::span<const Value> values) -> Value {
    std::vector<std::optional<Label>> labels;
    for (const auto& value : values) labels.push_back(value.label());
    const auto fits = [](const Pattern& pattern, const auto& label) {
      return !pattern.label || pattern.label == label;
    };
    const auto found = std::ranges::find_if(
        match.rows, [&](const MatchRow& row) { return std::ranges::equal(row.patterns, labels, fits); });
    Work::spend((found - match.rows.begin()) / 16);
    if (found != match.rows.end()) return static_cast<double>(found - match.rows.begin());
    std::vector<std::string> texts;
    for (const auto& value : values) texts.push_back(value.text());
    throw Error(Code::value, fmt::format("no row of this `match` fits `{}`", fmt::join(texts, ", ")))
        .hint("add that row, or a last row of `_`");
  };
  const auto row =
      std::ranges::any_of(subjects, &Value::is_symbolic) ? lift(subjects, first_fit) : first_fit(subjects);
  return given(row,
               [&](const Value& chosen) { return evaluate(*match.rows[as_count(chosen)].result, scope); });
}

Value Evaluator::index(const Index& index, Span span, const Scope& scope) {
  const auto* base = index.target->as<Word>();
  const bool is_family =
      base != nullptr && scope.local(base->text) == nullptr && means_name(base->text, scope);
  const auto target = is_family ? Value(Family{base->text}) : unread(*index.target, scope);
  std::vector<Value> indices;
  for (const auto& each : index.indices) indices.push_back(unread(each, scope));
  if (auto systems = quantum_names(indices); systems && names_->is_query() && target.is_matrix())
    return operator_on(target, *std::move(systems));
  for (std::size_t i = 0; i < indices.size(); ++i)
    if (indices[i].is_symbolic())
      indices[i] = located(index.indices[i].span, [&] { return read(indices[i]); });
  if (std::ranges::none_of(indices, &Value::is_symbolic)) return select(target, indices, span);
  if (!target.is_symbolic())
    return lift(indices, [&](auto constants) { return select(target, constants, span); });
  return by_cases(Value::list(indices), [&](const Value& constants) {
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = constants.at(i);
    return read(select(target, indices, span));
  });
}

Value Evaluator::select(const Value& target, std::span<const Value> indices, Span span) {
  if (indices.empty()) return target;
  const bool slices = std::ranges::any_of(indices, &Value::is_list);
  if (const auto* family = target.family()) {
    ListBuilder names;
    for (const auto& name : indexed_names(family->base, indices)) {
      if (!slices) return names_->find(name, span);
      names.add(names_->find(name, span));
    }
    return std::move(names).finish();
  }
  if (!target.is_list() && target.is_symbolic())
    return given(read(target), [&](const Value& constant) { return select(constant, indices, span); });
  if (target.is_matrix() && target.traced() == nullptr && indices.size() == 2 && !slices) {
    const auto* matrix = target.matrix();
    const auto row = as_count(indices[0]), column = as_count(indices[1]);
    if (row < matrix->rows && column < matrix->columns) return (*matrix)(row, column);
  }
  const auto rest = [&](const Value& item) { return select(item, indices.subspan(1), span); };
  const auto part = item_of(target, indices[0]);
  return indices[0].is_list() ? map_items(part, rest) : rest(part);
}

Value Evaluator::comprehension(const Comprehension& comprehension, const Scope& scope,
                               const std::vector<Value>& assumed) {
  // The length of a list cannot be random, so a random range or filter starts it again for each value.
  std::size_t assumptions = 0;
  std::optional<Value> unknown;
  ListBuilder items;
  const auto unroll = [&](const auto& self, std::size_t depth, const Scope& inner) -> void {
    if (depth == comprehension.clauses.size()) return items.add(held(*comprehension.item, inner));
    const Work::Descent descent;
    const auto& clause = comprehension.clauses[depth];
    const auto before = answers_used_;
    auto value = unread(*clause.expr, inner);
    const bool is_answer = answers_used_ != before;
    if (!value.is_list()) value = read(value);
    if (!value.is_list() && value.is_symbolic()) {
      if (assumptions == assumed.size()) {
        unknown = value;
        return;
      }
      value = assumed[assumptions++];
    }
    if (clause.variable.text.empty()) {
      answers_used_ = before;
      if (located(clause.expr->span, [&] { return as_truth(value); })) self(self, depth + 1, inner);
      return;
    }
    const auto count = located(clause.expr->span, [&] { return as_list(value).size(); });
    Work::spend(2 * count);
    for (std::size_t i = 0; i < count && !unknown; ++i)
      self(self, depth + 1,
           inner.with({.name = clause.variable.text, .value = value.at(i), .is_answer = is_answer}));
  };
  unroll(unroll, 0, scope);
  if (!unknown) return std::move(items).finish();
  return by_cases(*unknown, [&](const Value& value) {
    const Work::Descent descent;
    auto more = assumed;
    more.push_back(value);
    return read(this->comprehension(comprehension, scope, more));
  });
}

std::vector<Name> indexed_names(Symbol base, std::span<const Value> indices) {
  const auto narrow = [](const Value& value) {
    const auto index = as_integer(value);
    if (index < INT32_MIN || index > INT32_MAX)
      throw Error(Code::limit, "the index of a name must be within ±2^31");
    return static_cast<std::int32_t>(index);
  };
  if (indices.size() == 1 && !indices[0].is_list()) return {Name(base, narrow(indices[0]))};
  double count = 1;
  for (const auto& index : indices) count *= index.is_list() ? static_cast<double>(index.size()) : 1;
  if (count > limits::links / 4.0)
    throw Error(Code::limit,
                fmt::format("this slice has {:.3g} names, and the limit is {}", count, limits::links / 4));
  Work::spend(static_cast<std::size_t>(count));
  std::vector<Name> names;
  std::vector<std::int32_t> place(indices.size());
  for (std::size_t n = 0; n < static_cast<std::size_t>(count); ++n) {
    auto rest = n;
    for (auto i = indices.size(); i-- > 0;) {
      place[i] = narrow(indices[i].is_list() ? indices[i].at(rest % indices[i].size()) : indices[i]);
      if (indices[i].is_list()) rest /= indices[i].size();
    }
    names.emplace_back(base, place);
  }
  return names;
}

}  // namespace qpn
