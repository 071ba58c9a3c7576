// `==`, `=` and `!=`: what a word or a literal means beside a name, and comparisons that can never hold.

#include <fmt/format.h>

#include <algorithm>

#include "language/value/evaluator.hpp"
#include "language/value/operators.hpp"

namespace qpn {
namespace {

using namespace syntax;

/// The label that a string or a number, perhaps negated, spells.
std::optional<Label> literal_label(const Expr& expr) {
  if (const auto* string = expr.as<String>()) return string->label;
  const auto* unary = expr.as<Unary>();
  const bool negates = unary != nullptr && unary->op == Operator::negate;
  const auto* number = (negates ? *unary->operand : expr).as<Number>();
  return number != nullptr ? Value(negates ? -number->value : number->value).label() : std::nullopt;
}

bool share_a_label(Sort a, Sort b) {
  if (a.is_range() && b.is_range()) return a.find(b.label(0)) || b.find(a.label(0));
  if (a == b) return true;
  if (a.size() > b.size()) std::swap(a, b);
  for (std::uint32_t i = 0; i < a.size(); ++i)
    if (b.find(a.label(i))) return true;
  return false;
}

bool has_integers(Sort sort) {
  for (std::uint32_t i = 0; i < sort.size(); ++i)
    if (sort.label(i).is_integer()) return true;
  return false;
}

}  // namespace

Value Evaluator::comparison(const Chain& chain, const Scope& scope) {
  // A word or literal takes its meaning from the name on the other side, so that side goes first.
  const bool swaps = is_literal(chain.operands[0], scope) && !is_literal(chain.operands[1], scope);
  const auto names = unread(chain.operands[swaps ? 1 : 0], scope);
  const auto one = read(names);
  const auto other = beside(names, chain.operands[swaps ? 0 : 1], scope);
  return swaps ? apply(chain.operators[0], other, one) : apply(chain.operators[0], one, other);
}

bool Evaluator::is_literal(const Expr& expr, const Scope& scope) const {
  const auto are_literals = [&](std::span<const Expr> parts) {
    return std::ranges::all_of(parts, [&](const Expr& part) { return is_literal(part, scope); });
  };
  if (const auto* identifier = expr.as<Word>()) {
    const auto* local = scope.local(identifier->text);
    return local != nullptr ? !local->is_symbolic() : !means_name(identifier->text, scope);
  }
  if (const auto* item = expr.as<Index>())
    return is_literal(*item->target, scope) && are_literals(item->indices);
  if (const auto* list = expr.as<List>()) return are_literals(list->items);
  if (const auto* group = expr.as<Parenthesized>()) return is_literal(*group->inner, scope);
  return expr.as<Number>() != nullptr || expr.as<String>() != nullptr || expr.as<Unary>() != nullptr ||
         expr.as<NumberRow>() != nullptr;
}

void Evaluator::check_label(Named name, Label label, Span span) const {
  if (!name.sort.is_quantum() && !name.sort.find(label))
    throw not_a_label(label, {names_->spelling(name), name.sort}, span);
}

void Evaluator::check_comparable(const Value& names, const Value& other, Fixity fixity, Span span) const {
  if (names.is_list() && names.is_symbolic() && other.is_list() && names.size() == other.size())
    for (std::size_t i = 0; i < names.size(); ++i) check_comparable(names.at(i), other.at(i), fixity, span);
  const auto* name = names.named();
  if (name == nullptr || name->sort.is_quantum()) return;
  if (const auto* second = other.named()) {
    if (fixity == Fixity::varies_by_row || second->sort.is_quantum() ||
        share_a_label(name->sort, second->sort))
      return;
    throw Error(Code::sort, span,
                fmt::format("`{}` and `{}` have no label in common: their sorts are `{}` and `{}`",
                            names_->spelling(*name).text(), names_->spelling(*second).text(),
                            name->sort.text(), second->sort.text()));
  }
  if (fixity == Fixity::varies_by_row || other.is_symbolic() || other.is_list()) return;
  const auto label = other.label();
  // A loop may well run over more numbers than a name has.
  const bool may_miss = other.number() != nullptr && fixity == Fixity::constant && has_integers(name->sort);
  if (!may_miss && !(label && name->sort.find(*label)))
    throw not_a_label(label.value_or(Label(other.text())), {names_->spelling(*name), name->sort}, span);
}

Value Evaluator::beside(const Value& names, const Expr& expr, const Scope& scope) {
  if (const auto* list = expr.as<List>();
      list != nullptr && names.is_list() && names.size() == list->items.size()) {
    ListBuilder items;
    for (std::size_t i = 0; i < names.size(); ++i) items.add(beside(names.at(i), list->items[i], scope));
    return std::move(items).finish();
  }
  if (!names.is_symbolic()) return evaluate(expr, scope);
  const auto* identifier = expr.as<Word>();
  if (const auto* name = names.named()) {
    auto label = literal_label(expr);
    if (identifier != nullptr) {
      const auto text = identifier->text;
      const bool is_label = name->sort.find(Label(text)).has_value();
      if (is_label && means_value(text, scope))
        throw Error(Code::sort, expr.span,
                    fmt::format("`{}` is both a label of `{}` and a value", text.text(),
                                names_->spelling(*name).text()))
            .hint(fmt::format("write `\"{0}\"` for the label, or `({0})` for the value", text.text()));
      if (!means_value(text, scope))
        label = !is_label && truth_word(text) ? truth_word(text)->label() : Label(text);
    }
    if (label) {
      check_label(*name, *label, expr.span);
      return *label;
    }
  }
  const auto reads_before = reads_;
  const auto other = unread(expr, scope);
  const bool is_global = identifier != nullptr && scope.local(identifier->text) == nullptr;
  // In a table, the arguments of a function may come from the names of the row.
  const bool may_be_from_row = scope.in_function && !names_->is_query() && other.named() == nullptr;
  const auto fixity = is_global || expr.as<NumberRow>() != nullptr || expr.as<Number>() != nullptr
                          ? Fixity::written
                      : reads_ != reads_before || may_be_from_row ? Fixity::varies_by_row
                                                                  : Fixity::constant;
  check_comparable(names, other, fixity, expr.span);
  return other.is_symbolic() ? located(expr.span, [&] { return read(other); }) : other;
}

}  // namespace qpn
