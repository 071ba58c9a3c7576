#include "language/elaborate/sequents.hpp"

#include <fmt/format.h>

#include <array>
#include <unordered_set>
#include <utility>

#include "base/ids.hpp"
#include "language/elaborate/not_built.hpp"
#include "language/resolve/messages.hpp"
#include "language/resolve/resolver.hpp"
#include "language/value/convert.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

std::uint32_t sort_size(std::int64_t count) {
  if (count < 1) throw Error(Code::sort, "a sort needs at least one value");
  check_size(static_cast<double>(count));
  return static_cast<std::uint32_t>(count);
}

Sort named_sort(Symbol word, Span span, const Scope& scope) {
  const auto& file = file_of(scope);
  if (const auto* type = file.types.find(word, scope.horizon)) {
    if (!*type) throw AlreadyReported();
    return **type;
  }
  if (word.text() == "bit") return {};
  if (word.text() == "qubit") return Sort::qubit();
  if (file.is_incomplete) throw AlreadyReported();
  throw no_such_sort({word, span}, scope);
}

Sort listed_sort(std::span<const syntax::Pattern> written) {
  std::vector<Label> labels;
  std::unordered_set<Label, Hash> seen;
  for (const auto& pattern : written) {
    const auto label = pattern.label.value_or(Label("_"));
    if (!seen.insert(label).second)
      throw Error(Code::duplicate, pattern.span, fmt::format("the label `{}` is listed twice", label.text()));
    labels.push_back(label);
  }
  sort_size(static_cast<std::int64_t>(labels.size()));
  return Sort::of(labels);
}

/// Calls `visit` with the scope of each round of an indexed formula's clauses.
void each_round(std::span<const syntax::Clause> clauses, const Scope& scope, Evaluator& evaluator,
                const std::function<void(const Scope&)>& visit) {
  if (clauses.empty()) return visit(scope);
  const auto& [variable, expr] = clauses.front();
  if (variable.text.empty()) {
    if (evaluator.evaluate(*expr, scope, [](const Value& value) { return as_truth(value); }))
      each_round(clauses.subspan(1), scope, evaluator, visit);
    return;
  }
  const auto items = evaluator.evaluate(*expr, scope, [](const Value& value) { return as_list(value); });
  for (std::size_t i = 0; i < items.size(); ++i) {
    Work::spend(2);
    each_round(clauses.subspan(1), scope.with(variable.text, items.at(i)), evaluator, visit);
  }
}

}  // namespace

Sort sort_of(const syntax::SortExpr& written, const Scope& scope) {
  return Evaluator::located(written.span, [&] {
    if (!written.expr) return listed_sort(written.labels);
    Evaluator evaluator;
    if (const auto* word = written.expr->as<syntax::Word>())
      return named_sort(word->text, written.span, scope);
    if (const auto* range = written.expr->as<syntax::Chain>();
        range != nullptr && range->operators[0] == syntax::Operator::range) {
      const auto first = evaluator.evaluate(range->operands[0], scope, as_integer);
      return Sort::range(first, sort_size(evaluator.evaluate(range->operands[1], scope, as_integer) - first));
    }
    const auto* call = written.expr->as<syntax::Call>();
    if (call == nullptr || call->callee.text.text() != "qudit" || call->arguments.size() != 1)
      throw Error(Code::sort, "a sort is `bit`, `qubit`, `qudit(d)`, `a..b`, `{labels}` or a `type`");
    return Sort::qudit(sort_size(evaluator.evaluate(call->arguments[0], scope, as_integer)));
  });
}

std::vector<Name> names_of(const syntax::NameRef& written, Evaluator& evaluator, const Scope& scope) {
  if (written.indices.empty()) return {Name(written.base.text)};
  std::vector<Value> indices;
  for (const auto& each : written.indices) indices.push_back(evaluator.evaluate(each, scope));
  return Evaluator::located(written.span, [&] { return indexed_names(written.base.text, indices); });
}

Heading::Heading(const NetDeclaration& declared, std::string net_title, Scope with_parameters,
                 const Observer& type_observer)
    : net(*declared.syntax),
      title(std::move(net_title)),
      scope(std::move(with_parameters)),
      observer(type_observer),
      start_(declared.start) {
  for (const auto& parameter : net.parameters)
    if (parameter.is_type) not_built(parameter.name.span, "a `type` parameter");
  for (const auto& typing : net.where) {
    const auto sort = sort_of(typing.sort, scope);
    for (const auto& name : typing.names) sorts_[name.text] = sort;
  }
  sequent = sequent_of(net.sequent, name_spans);
}

std::optional<Sort> Heading::declared_sort(Symbol base) const {
  if (const auto known = sorts_.find(base); known != sorts_.end()) return known->second;
  if (const auto* sort = file_of(scope).vars.find(base, scope.horizon)) {
    if (!*sort) throw AlreadyReported();
    return *sort;
  }
  const auto plainer = resolve::with_fewer_primes(base);
  return sorts_[base] = plainer.empty() ? std::nullopt : declared_sort(plainer);
}

Sort Heading::needed_sort(const Name& name, Span span) const {
  if (const auto sort = declared_sort(name.base())) return *sort;
  throw name_without_sort(name, span, {net.name.span.file, start_, start_});
}

void Heading::observe(Span span, Sort sort) const {
  if (observer) observer(span, sort.text());
}

FormulaId Heading::formula(const syntax::Formula& written, Formulas& formulas, const NameTable& table) const {
  return formula(written, scope, formulas, table);
}

FormulaId Heading::indexed(const syntax::Formula& written, const Scope& within, Formulas& formulas,
                           const NameTable& table) const {
  using Kind = syntax::Formula::Kind;
  std::vector<FormulaId> items;
  Evaluator evaluator;
  each_round(written.clauses, within, evaluator, [&](const Scope& round) {
    items.push_back(formula(written.operands[0], round, formulas, table));
  });
  if (items.empty())
    throw Error(Code::sequent, written.span, "an indexed formula needs at least one item, and this has none");
  if (written.kind != Kind::comb)
    return formulas.join(written.kind == Kind::tensor ? Formulas::Kind::tensor : Formulas::Kind::par, items);
  // Each step is `F^ | G`, and the later steps join its `G`.
  auto later = items.back();
  for (auto step = items.rbegin() + 1; step != items.rend(); ++step)
    later = formulas.par(formulas.left(*step), formulas.tensor(formulas.right(*step), later));
  return later;
}

FormulaId Heading::formula(const syntax::Formula& written, const Scope& within, Formulas& formulas,
                           const NameTable& table) const {
  using Kind = syntax::Formula::Kind;
  if (!written.clauses.empty()) {
    const auto joined = indexed(written, within, formulas, table);
    return written.dual ? formulas.dual(joined) : joined;
  }
  std::vector<FormulaId> operands;
  if (written.kind == Kind::atom) {
    Evaluator evaluator;
    for (const auto& name : names_of(written.name, evaluator, within))
      operands.push_back(formulas.atom(table(name, written.name.span), Sign::positive));
    if (operands.empty() || written.name.discards)
      throw Error(Code::sequent, written.span, "a formula needs at least one name, and this has none");
  }
  for (const auto& operand : written.operands) {
    operands.push_back(formula(operand, within, formulas, table));
    if (written.kind == Kind::implication && &operand != &written.operands.back())
      operands.back() = formulas.dual(operands.back());
  }
  const bool is_tensor = written.kind == Kind::atom || written.kind == Kind::tensor;
  const auto joined = formulas.join(is_tensor ? Formulas::Kind::tensor : Formulas::Kind::par, operands);
  return written.dual ? formulas.dual(joined) : joined;
}

Sequent Heading::sequent_of(const syntax::SequentExpr& written, std::vector<Span>& places) const {
  Sequent result;
  std::unordered_map<Name, NameId, Hash> positions;
  const NameTable table = [&](const Name& name, Span span) {
    const auto [entry, is_new] = positions.try_emplace(name, NameId(result.names.size()));
    if (is_new) {
      result.names.push_back({name, needed_sort(name, span)});
      places.push_back(span);
    }
    observe(span, result.names[index(entry->second)].sort);
    return entry->second;
  };
  for (const auto& each : written.left)
    result.conclusions.push_back(result.formulas.dual(formula(each, result.formulas, table)));
  for (const auto& each : written.right) result.conclusions.push_back(formula(each, result.formulas, table));

  const bool may_repeat_inputs = std::holds_alternative<std::vector<syntax::ProofLink>>(net.body);
  std::vector<std::array<bool, 2>> seen(result.names.size());
  for (const auto conclusion : result.conclusions) {
    for (const auto atom : result.formulas.atoms(conclusion)) {
      const auto& variable = result.names[index(atom.name)];
      const bool is_input = atom.sign == Sign::negative;
      if (std::exchange(seen[index(atom.name)][index(atom.sign)], true) &&
          (variable.sort.is_quantum() || (is_input && !may_repeat_inputs)))
        throw Error(
            Code::sequent, written.span,
            fmt::format("`{}` is listed twice as an {}", variable.name.text(), is_input ? "input" : "output"))
            .hint(variable.sort.is_quantum() ? "a quantum system cannot be copied; give each its own name"
                                             : "list it once; the body may read it many times");
    }
  }
  return result;
}

}  // namespace qpn
