#pragma once

#include <algorithm>
#include <span>

#include "syntax/fragment_parser.hpp"
#include "syntax/tree.hpp"

namespace qpn::syntax {

/// The enumerator whose place in `words` is that of `word`.
template <class Enum>
Enum enumerator(std::span<const std::string_view> words, std::string_view word) {
  return static_cast<Enum>(std::ranges::find(words, word) - words.begin());
}

/// Turns what the generated rules give into the syntax tree, and throws an `Error` for the mistakes
/// that the grammar lets through. Use a new one for each fragment.
class Builder {
 public:
  explicit Builder(const Tokens& tokens) : tokens_(tokens) {}

  Declaration definition(const G::DefinitionContext* rule);
  Declaration question(const G::QuestionContext* rule);
  Search search(const G::SearchHeadContext* rule);
  Noise noise(const G::NoiseHeadContext* rule);
  void add_rule(const G::NoiseRuleContext* rule, Noise& noise);
  Net signature(const G::SignatureContext* rule);
  Statement statement(const G::SimpleStatementContext* rule);
  ProofLink link(const G::LinkContext* rule);
  NetRef net_ref(const G::NetRefContext* rule);
  Expr expr(const G::ExprContext* rule) { return operations(rule->terms, rule->operators, false); }
  [[nodiscard]] Identifier identifier(const antlr4::Token* token) const;
  [[nodiscard]] Identifier identifier(const G::WordContext* rule) const { return identifier(rule->start); }

 private:
  class OperatorStack;

  Import import(const G::DefinitionContext* rule);
  Unknown unknown(const G::UnknownContext* rule);
  Expr constraint(const G::ExprContext* rule);
  void add_option(const G::OptionContext* rule, std::vector<Option>& options);
  std::vector<Typing> typings(const G::WhereClauseContext* rule);
  [[nodiscard]] std::vector<Pattern> labels(const G::LabelSetContext* rule) const;
  Typing typing(const G::TypingContext* rule);
  SortExpr sort(const G::SortContext* rule);
  SequentExpr sequent(const G::SequentContext* rule);
  Formula formula(const G::FormulaContext* rule);
  Formula factor(const G::FactorContext* rule);
  Formula indexed(const G::FactorContext* rule);
  NameRef name(const G::NameContext* rule);
  std::vector<NameRef> names(const G::NamesContext* rule);
  BoxBody box_body(const antlr4::Token* kind, const G::ExprContext* value);
  [[nodiscard]] std::vector<Identifier> identifiers(const G::WordsContext* rule) const;

  Expr operations(const std::vector<G::TermContext*>& terms, const std::vector<antlr4::Token*>& operators,
                  bool is_item);
  Expr operand(const G::TermContext* rule);
  Expr primary(const G::PrimaryContext* rule);
  Expr call(const G::WordContext* callee, const G::ArgumentsContext* rule);
  Expr list(const G::ListContext* rule);
  std::vector<Clause> clauses(const std::vector<G::ClauseContext*>& rules);
  std::vector<Expr> actuals(const G::ActualsContext* rule, bool are_items = false);
  Expr matching(const G::MatchingContext* rule);
  std::vector<Expr> exprs(const G::ExprsContext* rule, bool are_items = false);
  std::vector<Expr> exprs(const std::vector<G::ExprContext*>& rules, bool are_items = false);
  std::vector<Expr> indices(const G::IndicesContext* rule);
  [[nodiscard]] Pattern pattern(const G::LabelContext* rule) const;
  /// Counts operators that make the tree deeper without brackets, as in `- - x` and `a[0][0]`.
  void deepen(std::size_t levels, Span span);

  const Tokens& tokens_;
  std::size_t depth_ = 0;
  /// Whether this is within a query form, where `=` compares.
  bool in_form_ = false;
};

}  // namespace qpn::syntax
