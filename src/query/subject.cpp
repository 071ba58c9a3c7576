#include "query/subject.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.hpp"
#include "base/limits.hpp"
#include "base/scoped_value.hpp"
#include "engine/precision/exact_tables.hpp"
#include "language/value/operator_sum.hpp"
#include "language/value/random.hpp"
#include "query/digits/arithmetic.hpp"
#include "query/digits/refine.hpp"
#include "query/digits/table_replay.hpp"
#include "query/forms.hpp"
#include "syntax/parse.hpp"

namespace qpn {
namespace {

/// The items of a table from `next` on, as a list with a level for each name from `depth` on.
Value nested(const Result& table, std::size_t depth, std::size_t& next) {
  if (depth == table.names.size()) return table.values.at(next++);
  ListBuilder level;
  for (std::uint32_t i = 0; i < table.names[depth].sort.size(); ++i)
    level.add(nested(table, depth + 1, next));
  return std::move(level).finish();
}

}  // namespace

bool is_form(const syntax::Expr& expr, const Scope& scope) {
  const auto* call = expr.as<syntax::Call>();
  return call != nullptr && syntax::is_query_form(call->callee.text.text()) &&
         (call->form || !Evaluator::is_function(call->callee.text, scope));
}

Subject::Subject(InstancePtr queried, Engine& inference, std::mt19937_64& randomness)
    : SequentNames(queried->sequent().names),
      net(std::move(queried)),
      engine(inference),
      random(randomness) {}

const Variable& Subject::variable(NameId name) const { return net->sequent().names[index(name)]; }

bool Subject::is_input(NameId name) const {
  return std::ranges::find(net->component->inputs, name) != net->component->inputs.end();
}

std::vector<NameId> Subject::classical_outputs() const {
  auto names = net->component->outputs;
  std::erase_if(names, [&](NameId name) { return variable(name).sort.is_quantum(); });
  return names;
}

Named Subject::find(const Name& name, Span span) {
  const auto found = SequentNames::find(name, span);
  if (names_found != nullptr) names_found->push_back(NameId(found.id));
  return found;
}

Value Subject::read(Named name) { return random_name(name); }

bool Subject::has_label(Symbol word) const {
  if (!labels_) {
    labels_.emplace();
    for (const auto& each : net->sequent().names)
      for (std::uint32_t i = 0; !each.sort.is_range() && !each.sort.is_quantum() && i < each.sort.size(); ++i)
        labels_->insert(each.sort.label(i).word());
  }
  return labels_->contains(word);
}

bool Subject::has_faint_tables() const {
  if (!is_faint_) is_faint_ = qpn::has_faint_tables(qbn());
  return *is_faint_;
}

bool Subject::has_qubits() const {
  if (!has_qubits_) has_qubits_ = is_quantum(qbn());
  return *has_qubits_;
}

Value Subject::form(const syntax::Expr& expr, const Scope& scope) {
  if (!intercept) return form_value(expr, scope);
  const Intercept outermost = intercept;
  const ScopedValue inner_forms(intercept, Intercept());
  return outermost(expr, [&] { return form_value(expr, scope); });
}

Value Subject::form_value(const syntax::Expr& expr, const Scope& scope) {
  const ScopedValue own_names(names_found, {});
  const auto result = answer_form(*this, expr, scope);
  const auto name = expr.as<syntax::Call>()->callee.text.text();
  if (result.layout != Result::Layout::table)
    throw Error(Code::query,
                fmt::format("`{}(...)` stands alone, and cannot be part of an expression", name));
  if (result.values.has_missing())
    throw Error(Code::impossible, "some entries of this table have probability zero to divide by")
        .hint("as a query of its own, the table leaves just those entries empty");
  if (result.values.has_tiny())
    throw Error(Code::value, "this probability is below 1e-308, which is too small to compute with")
        .hint("use `logP(...)`, or ask for it as a query of its own");
  if (result.names.size() > limits::nesting)
    throw Error(Code::limit, "this table has too many names to be a nested list");
  std::size_t next = 0;
  return nested(result, 0, next);
}

Value Subject::value(const syntax::Expr& expr, const Scope& scope) {
  const Leniency lenient;
  auto result = evaluator.evaluate(expr, scope);
  if (has_operators(result))
    throw Error(Code::query, expr.span,
                "this is an operator on the net's quantum names, so it has no one value")
        .hint("ask for its expectation with `E(...)`");
  if (holds_record(result))
    throw Error(Code::query, expr.span,
                "a record is a target or a condition of a form, and is no answer itself")
        .hint("for the numbers in a column, write `table(records, \"heading\")`");
  if (result.is_symbolic())
    throw Error(Code::query, expr.span, "this depends on the names of the net, so it has no one value")
        .hint("ask for its probability with `P(...)`, or for its expectation with `E(...)`");
  return result;
}

Result Subject::answer(const syntax::Expr& expr, const Scope& scope) {
  const ExactTables exact{TableReplay(*this)};
  if (is_form(expr, scope))
    return Evaluator::located(expr.span, [&] { return answer_form(*this, expr, scope); });
  return plain_result(value_with_digits(*this, expr, scope));
}

}  // namespace qpn
