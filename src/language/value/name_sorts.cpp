#include "language/value/name_sorts.hpp"

#include "language/value/convert.hpp"

namespace qpn {
namespace {

Sort sort_of_name(const Value& argument) {
  if (argument.named() == nullptr) throw expected("one name of the net", argument);
  return argument.named()->sort;
}

}  // namespace

Value name_argument(Evaluator& evaluator, Names* names, const syntax::Expr& expr, const Scope& scope) {
  const auto* indexed = expr.as<syntax::Index>();
  const auto* base = (indexed != nullptr ? *indexed->target : expr).as<syntax::Word>();
  if (names == nullptr || base == nullptr || scope.in_function || scope.local(base->text) != nullptr)
    return evaluator.unread(expr, scope);
  std::vector<Value> indices;
  if (indexed != nullptr)
    for (const auto& each : indexed->indices) indices.push_back(evaluator.evaluate(each, scope));
  const auto all = indexed_names(base->text, indices);
  if (all.size() != 1) throw Error(Code::value, expr.span, "this is a slice, but one name is needed");
  const auto sort = names->sort_of(all[0], expr.span);
  return sort ? Value(Named{0, *sort}) : evaluator.unread(expr, scope);
}

Value labels_of(Sort sort) {
  if (sort.is_range()) return Value::range(sort.label(0).integer(), sort.label(0).integer() + sort.size());
  ListBuilder labels;
  for (std::uint32_t position = 0; position < sort.size(); ++position) labels.add(sort.label(position));
  return std::move(labels).finish();
}

Value labels_of_name(Arguments arguments) {
  const Sort sort = sort_of_name(arguments[0]);
  if (sort.is_quantum())
    throw Error(Code::sort, "a quantum system has no labels").hint("`dimension(q)` gives its dimension");
  return labels_of(sort);
}

Value dimension_of_name(Arguments arguments) {
  return static_cast<double>(sort_of_name(arguments[0]).size());
}

}  // namespace qpn
