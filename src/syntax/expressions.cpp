#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "syntax/builder.hpp"
#include "syntax/literals.hpp"
#include "syntax/parse.hpp"
#include "syntax/stray.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

/// From loosest to tightest.
enum class Level : std::uint8_t {
  end,
  conditional,
  likelihood,
  logical_or,
  logical_xor,
  logical_and,
  logical_not,
  comparison,
  range,
  sum,
  product,
  negation,
  power,
};

struct Infix {
  std::string_view text;
  Operator op;
  Level level;
};

constexpr auto infixes = std::to_array<Infix>({
    {"+", Operator::add, Level::sum},
    {"-", Operator::subtract, Level::sum},
    {"*", Operator::multiply, Level::product},
    {"/", Operator::divide, Level::product},
    {"%", Operator::modulo, Level::product},
    {"⊗", Operator::kron, Level::product},
    {"^", Operator::power, Level::power},
    {"..", Operator::range, Level::range},
    {"==", Operator::equal, Level::comparison},
    {"=", Operator::is, Level::comparison},
    {"!=", Operator::not_equal, Level::comparison},
    {"<", Operator::less, Level::comparison},
    {"<=", Operator::less_equal, Level::comparison},
    {">", Operator::greater, Level::comparison},
    {">=", Operator::greater_equal, Level::comparison},
    {"~=", Operator::near, Level::comparison},
    {"and", Operator::logical_and, Level::logical_and},
    {"xor", Operator::logical_xor, Level::logical_xor},
    {"or", Operator::logical_or, Level::logical_or},
    {"~", Operator::likelihood, Level::likelihood},
});

ExprPtr boxed(Expr&& expr) { return std::make_unique<Expr>(std::move(expr)); }

/// Plain numbers make a row however they are spaced, so that the tree does not depend on layout.
Expr list_of(Span span, std::vector<Expr> items) {
  NumberRow row;
  for (const auto& item : items) {
    const auto* unary = item.as<Unary>();
    const bool is_negated = unary != nullptr && unary->op == Operator::negate;
    const auto* number = (is_negated ? *unary->operand : item).as<Number>();
    if (number == nullptr || number->value.imag() != 0) break;
    row.values.push_back(is_negated ? 0 - number->value.real() : number->value.real());
  }
  if (!items.empty() && row.values.size() == items.size()) return {span, std::move(row)};
  return {span, List{std::move(items)}};
}

[[noreturn]] void throw_misplaced(Operator op, Span span) {
  if (op == Operator::is)
    throw Error(Code::syntax, span, "`=` compares only inside a query form such as `P(...)`")
        .hint("write `==` to compare; arguments are given in order, without their names")
        .fix("Write `==`", span, "==");
  throw Error(Code::syntax, span, "`~` gives soft evidence, which must be a whole condition of a query form")
      .hint("as in `P(X | Y ~ [0.2, 0.8])`; write `~=` to compare to within 1e-9");
}

[[noreturn]] void throw_chained(Level level, Span span) {
  if (level == Level::comparison)
    throw Error(Code::syntax, span, "comparisons cannot be chained").hint("write `a < b and b < c`");
  throw Error(Code::syntax, span, "a range has only two ends, as in `0..n`");
}

}  // namespace

/// The operators that still wait for their last operand. No recursion is spent on precedence.
class Builder::OperatorStack {
 public:
  explicit OperatorStack(Builder& builder) : builder_(builder) {}

  void push(const G::PrefixContext* rule) {
    const auto span = builder_.tokens_.span(rule->start);
    if (rule->start->getType() == G::MINUS) return open(Level::negation, {span, Unary{Operator::negate}});
    if (rule->start->getType() == G::NOT)
      return open(Level::logical_not, {span, Unary{Operator::logical_not}});
    if (top() != Level::conditional) open(Level::conditional, {span, Conditional{}});
    auto& conditional = std::get<Conditional>(waiting_.back().expr.node);
    conditional.conditions.push_back(builder_.expr(rule->condition));
    conditional.results.push_back(builder_.expr(rule->result));
  }

  void push(Expr&& left, const antlr4::Token* token, bool is_item) {
    const auto& infix = *std::ranges::find(infixes, builder_.tokens_.text(token), &Infix::text);
    const auto span = builder_.tokens_.span(token);
    close_above(infix.level, left);
    if ((infix.op == Operator::is && !builder_.in_form_) ||
        (infix.op == Operator::likelihood && (!is_item || !waiting_.empty())))
      throw_misplaced(infix.op, span);
    if (top() != infix.level || infix.level == Level::power) {
      open(infix.level, {left.span, Chain{}});
    } else if (infix.level == Level::comparison || infix.level == Level::range) {
      throw_chained(infix.level, span);
    }
    auto& chain = std::get<Chain>(waiting_.back().expr.node);
    chain.operands.push_back(std::move(left));
    chain.operators.push_back(infix.op);
  }

  /// Gives `last` to each operator that binds more tightly than `level`, and leaves the result in it.
  void close_above(Level level, Expr& last) {
    while (top() > level) {
      auto& expr = waiting_.back().expr;
      expr.span.end = last.span.end;
      if (auto* chain = std::get_if<Chain>(&expr.node)) {
        chain->operands.push_back(std::move(last));
      } else if (auto* unary = std::get_if<Unary>(&expr.node)) {
        unary->operand = boxed(std::move(last));
      } else {
        std::get<Conditional>(expr.node).results.push_back(std::move(last));
      }
      last = std::move(expr);
      builder_.depth_ -= deepens(top());
      waiting_.pop_back();
    }
  }

 private:
  struct Waiting {
    Level level;
    Expr expr;
  };

  /// The others add a bounded depth between two brackets.
  static std::size_t deepens(Level level) {
    return level == Level::conditional || level == Level::logical_not || level >= Level::negation ? 1 : 0;
  }
  [[nodiscard]] Level top() const { return waiting_.empty() ? Level::end : waiting_.back().level; }
  void open(Level level, Expr&& expr) {
    builder_.deepen(deepens(level), expr.span);
    waiting_.push_back({level, std::move(expr)});
  }

  Builder& builder_;
  std::vector<Waiting> waiting_;
};

void Builder::deepen(std::size_t levels, Span span) {
  depth_ += levels;
  if (depth_ > limits::nesting) throw too_deep(span);
}

Expr Builder::operations(const std::vector<G::TermContext*>& terms,
                         const std::vector<antlr4::Token*>& operators, bool is_item) {
  OperatorStack stack(*this);
  for (std::size_t i = 0;; ++i) {
    for (const auto* prefix : terms[i]->prefixes) stack.push(prefix);
    auto value = operand(terms[i]);
    if (i == operators.size()) {
      stack.close_above(Level::end, value);
      return value;
    }
    stack.push(std::move(value), operators[i], is_item);
  }
}

Expr Builder::operand(const G::TermContext* rule) {
  deepen(rule->suffixes.size(), tokens_.span(rule->base->start));
  auto value = primary(rule->base);
  for (const auto* suffix : rule->suffixes) {
    const auto span = value.span.through(tokens_.span(suffix));
    auto inner = boxed(std::move(value));
    value = suffix->at != nullptr ? Expr{span, Index{std::move(inner), indices(suffix->at)}}
                                  : Expr{span, Unary{Operator::dagger, std::move(inner)}};
    --depth_;
  }
  return value;
}

Expr Builder::primary(const G::PrimaryContext* rule) {
  const auto span = tokens_.span(rule);
  const auto text = tokens_.text(rule->start);
  switch (rule->start->getType()) {
    case G::NUMBER: return {span, read_number(text, span)};
    case G::ROW: return {span, read_row(text, span)};
    case G::STRING: return {span, String{Label(read_string(text, span))}};
    case G::KET:
    case G::BRA: return {span, read_dirac(text)};
    case G::LEFT_PAREN: return {span, Parenthesized{boxed(expr(rule->inner))}};
    case G::LEFT_BRACKET: return list(rule->bracketed);
    case G::MATCH: return matching(rule->table);
    default:
      return rule->call != nullptr ? call(rule->id, rule->call) : Expr{span, Word{identifier(rule->id).text}};
  }
}

Expr Builder::call(const G::WordContext* callee, const G::ArgumentsContext* rule) {
  Call call{identifier(callee)};
  const bool is_form = is_query_form(call.callee.text.text());
  const auto* separator =
      rule->bar != nullptr || rule->semicolons.empty() ? rule->bar : rule->semicolons.front();
  if (separator != nullptr && !is_form)
    throw not_a_form(tokens_.span(separator), tokens_.text(separator), call.callee.text.text());
  const bool outer = std::exchange(in_form_, in_form_ || is_form || call.callee.text.text() == "do");
  call.arguments = actuals(rule->values, is_form);
  if (separator != nullptr) call.form = std::make_unique<FormParts>(FormParts{exprs(rule->conditions, true)});
  for (const auto* group : rule->later)
    call.form->later.push_back({exprs(group->items, true), exprs(group->conditions, true)});
  in_form_ = outer;
  return {tokens_.span(callee).through(tokens_.span(rule)), std::move(call)};
}

Expr Builder::list(const G::ListContext* rule) {
  if (rule->clauses.empty()) return list_of(tokens_.span(rule), exprs(rule->items));
  // Each clause is a loop inside the one before it.
  deepen(rule->clauses.size() - 1, tokens_.span(rule->start));
  Comprehension comprehension{boxed(expr(rule->items.front())), clauses(rule->clauses)};
  depth_ -= rule->clauses.size() - 1;
  return {tokens_.span(rule), std::move(comprehension)};
}

std::vector<Clause> Builder::clauses(const std::vector<G::ClauseContext*>& rules) {
  if (rules.front()->id == nullptr)
    throw Error(Code::syntax, tokens_.span(rules.front()->start), "a filter comes after a `for`")
        .hint("write `[e for i in list if condition]`, or `if condition then a else b`");
  std::vector<Clause> result;
  result.reserve(rules.size());
  for (const auto* clause : rules)
    result.push_back(
        {clause->id != nullptr ? identifier(clause->id) : Identifier{}, boxed(expr(clause->value))});
  return result;
}

std::vector<Expr> Builder::actuals(const G::ActualsContext* rule, bool are_items) {
  if (rule == nullptr) return {};
  auto values = exprs(rule->items, are_items);
  if (rule->sorts.empty()) return values;
  for (const auto* sort : rule->sorts) {
    List list{.is_sort = true};
    for (const auto& [label, span] : labels(sort)) list.items.push_back({span, String{*label}});
    values.push_back({tokens_.span(sort), std::move(list)});
  }
  std::ranges::sort(values, {}, [](const Expr& value) { return value.span.begin; });
  return values;
}

Expr Builder::matching(const G::MatchingContext* rule) {
  Match match{exprs(rule->subjects)};
  match.rows.reserve(rule->rows.size());
  for (const auto* row : rule->rows) {
    if (row->patterns.size() != match.subjects.size())
      throw Error(
          Code::arity, tokens_.span(row->start).through(tokens_.span(row->patterns.back())),
          fmt::format("this row has {}, but the `match` has {}", counted(row->patterns.size(), "pattern"),
                      counted(match.subjects.size(), "subject")))
          .hint("give a label, or `_`, for each subject");
    auto& built = match.rows.emplace_back();
    built.patterns.reserve(row->patterns.size());
    for (const auto* label : row->patterns) built.patterns.push_back(pattern(label));
    built.result = boxed(expr(row->result));
  }
  return {tokens_.span(rule), std::move(match)};
}

std::vector<Expr> Builder::exprs(const G::ExprsContext* rule, bool are_items) {
  return rule != nullptr ? exprs(rule->items, are_items) : std::vector<Expr>();
}

std::vector<Expr> Builder::exprs(const std::vector<G::ExprContext*>& rules, bool are_items) {
  std::vector<Expr> values;
  values.reserve(rules.size());
  for (const auto* rule : rules) values.push_back(operations(rule->terms, rule->operators, are_items));
  return values;
}

std::vector<Expr> Builder::indices(const G::IndicesContext* rule) {
  if (rule->values != nullptr) return exprs(rule->values);
  std::vector<Span> spans;
  const auto row = read_row(tokens_.text(rule->start), tokens_.span(rule), &spans);
  std::vector<Expr> values;
  values.reserve(spans.size());
  for (std::size_t i = 0; i < spans.size(); ++i) {
    Expr value{spans[i], Number{std::abs(row.values[i])}};
    if (tokens_.file.text()[spans[i].begin] == '-') {
      ++value.span.begin;
      value = {spans[i], Unary{Operator::negate, boxed(std::move(value))}};
    }
    values.push_back(std::move(value));
  }
  return values;
}

Pattern Builder::pattern(const G::LabelContext* rule) const {
  const auto span = tokens_.span(rule);
  const auto text = tokens_.text(rule->stop);
  if (text == "_") return {std::nullopt, span};
  if (rule->id != nullptr) return {Label(identifier_text(text)), span};
  if (rule->stop->getType() == G::STRING) return {Label(read_string(text, span)), span};
  return {read_integer_label(rule->start->getType() == G::MINUS, text, span), span};
}

Identifier Builder::identifier(const antlr4::Token* token) const {
  return {Symbol(identifier_text(tokens_.text(token))), tokens_.span(token)};
}

}  // namespace qpn::syntax
