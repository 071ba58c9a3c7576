#include "language/elaborate/sequents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "base/ids.hpp"
#include "language/resolve/messages.hpp"
#include "language/resolve/resolver.hpp"
#include "language/value/convert.hpp"
#include "language/value/name_sorts.hpp"
#include "language/value/random.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

std::uint32_t sort_size(std::int64_t count) {
  if (count < 1) throw Error(Code::sort, "a sort needs at least one value");
  check_size(static_cast<double>(count));
  return static_cast<std::uint32_t>(count);
}

/// Types are a namespace of their own, so a `type` parameter is kept under a word that no program can write.
Symbol type_parameter(Symbol name) { return Symbol(fmt::format("`{}", name.text())); }

Sort named_sort(Symbol word, Span span, const Scope& scope) {
  if (const auto* argument = scope.locals ? scope.local(type_parameter(word)) : nullptr)
    return sort_from(*argument);
  const auto& file = file_of(scope);
  if (const auto* type = file.types.find(word, scope.horizon)) {
    if (!*type) throw AlreadyReported();
    return **type;
  }
  if (word.text() == "bit") return {};
  if (word.text() == "qubit") return Sort::qubit();
  if (word.text() == "any")
    throw Error(Code::sort, span,
                "`any` can only be the sort of a name in the `where` of a box, net or proof");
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

Sort evaluated_sort(const syntax::Expr& written, Evaluator& evaluator, const Scope& scope) {
  if (const auto* word = written.as<syntax::Word>()) return named_sort(word->text, written.span, scope);
  if (const auto* range = written.as<syntax::Chain>();
      range != nullptr && range->operators[0] == syntax::Operator::range) {
    const auto first = evaluator.evaluate(range->operands[0], scope, as_integer);
    return Sort::range(first, sort_size(evaluator.evaluate(range->operands[1], scope, as_integer) - first));
  }
  if (const auto* list = written.as<syntax::List>(); list != nullptr && list->is_sort)
    return sort_from(evaluator.evaluate(written, scope));
  const auto* call = written.as<syntax::Call>();
  if (call == nullptr || call->callee.text.text() != "qudit" || call->arguments.size() != 1)
    throw Error(Code::sort, "a sort is `bit`, `qubit`, `qudit(d)`, `a..b`, `{labels}` or a `type`");
  return Sort::qudit(sort_size(evaluator.evaluate(call->arguments[0], scope, as_integer)));
}

Sort evaluated_sort(const syntax::SortExpr& written, Evaluator evaluator, const Scope& scope) {
  return Evaluator::located(written.span, [&] {
    return written.expr ? evaluated_sort(*written.expr, evaluator, scope) : listed_sort(written.labels);
  });
}

/// Thrown on asking for the sort of an open name.
struct NotSortedYet : std::exception {};

/// Lets a sort in a `where` be made from an earlier one, as in `K : 0..dimension(q)`. No name has a value
/// there.
class WhereNames : public Names {
 public:
  explicit WhereNames(const Heading& heading) : heading_(heading) {}

  std::optional<Sort> sort_of(const Name& name, Span /*span*/) override {
    if (heading_.is_open(name)) throw NotSortedYet();
    return heading_.declared_sort(name);
  }
  [[nodiscard]] bool has(Symbol /*base*/) const override { return false; }
  [[nodiscard]] bool has(Symbol /*base*/, bool /*indexed*/) const override { return false; }
  Named find(const Name& /*name*/, Span /*span*/) override { broken_invariant("a sort reads no name"); }
  [[nodiscard]] Name spelling(Named /*name*/) const override { broken_invariant("a sort reads no name"); }
  Value read(Named /*name*/) override { broken_invariant("a sort reads no name"); }
  void list(std::vector<std::string>& /*words*/) const override {}

 private:
  const Heading& heading_;
};

}  // namespace

Sort sort_of(const syntax::SortExpr& written, const Scope& scope) {
  return evaluated_sort(written, Evaluator(), scope);
}

bool is_any(const syntax::SortExpr& written, const NetDeclaration& net) {
  const auto* word = written.expr ? written.expr->as<syntax::Word>() : nullptr;
  const auto hides = [&](const syntax::Parameter& parameter) {
    return parameter.is_type && parameter.name.text == word->text;
  };
  return word != nullptr && word->text.text() == "any" &&
         std::ranges::none_of(net.syntax->parameters, hides) &&
         file_of(net.scope).types.find(word->text, net.scope.horizon) == nullptr;
}

Value sort_argument(const syntax::Expr& written, const Scope& scope) {
  Evaluator evaluator;
  const auto sort =
      Evaluator::located(written.span, [&] { return evaluated_sort(written, evaluator, scope); });
  return sort.is_quantum() ? Value(static_cast<double>(sort.size())) : labels_of(sort);
}

Sort sort_from(const Value& argument) {
  if (!defined(argument).is_list()) return Sort::qudit(sort_size(as_integer(argument)));
  std::vector<syntax::Pattern> labels;
  for (std::size_t i = 0; i < argument.size(); ++i)
    if (!labels.emplace_back(syntax::Pattern{argument.at(i).label(), {}}).label)
      throw expected("a label", argument.at(i));
  return listed_sort(labels);
}

Scope with_parameters(const NetDeclaration& declaration, std::span<const Value> arguments) {
  auto scope = declaration.scope;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& [name, is_net, is_type] = declaration.syntax->parameters[i];
    scope = scope.with(is_type ? type_parameter(name.text) : name.text, arguments[i], is_net);
  }
  return scope;
}

std::vector<Name> names_of(const syntax::NameRef& written, Evaluator& evaluator, const Scope& scope) {
  if (written.indices.empty()) return {Name(written.base.text)};
  std::vector<Value> indices;
  for (const auto& each : written.indices) indices.push_back(evaluator.evaluate(each, scope));
  return Evaluator::located(written.span, [&] { return indexed_names(written.base.text, indices); });
}

Heading::Heading(const NetDeclaration& declared, std::string net_title, Scope with_parameters,
                 const Observer& type_observer, Sorts known)
    : net(*declared.syntax),
      title(std::move(net_title)),
      scope(std::move(with_parameters)),
      observer(type_observer),
      start_(declared.start),
      known_(known),
      given_(declared.sorts) {
  WhereNames earlier(*this);
  for (const auto& clause : net.where) {
    Typing meaning{.is_any = true};
    try {
      if (!is_any(clause.sort, declared)) meaning = {evaluated_sort(clause.sort, Evaluator(&earlier), scope)};
    } catch (const NotSortedYet&) {
      meaning.is_any = true;
    }
    for (const auto& name : clause.names) typings_[name.text] = meaning;
  }
  sequent = sequent_of(net.sequent, name_spans);
}

Heading::Typing Heading::typing(Symbol base) const {
  if (const auto known = typings_.find(base); known != typings_.end()) return known->second;
  if (const auto* sort = file_of(scope).vars.find(base, scope.horizon)) {
    if (!*sort) throw AlreadyReported();
    return {*sort};
  }
  const auto plainer = resolve::with_fewer_primes(base);
  return typings_[base] = plainer.empty() ? Typing() : typing(plainer);
}

std::optional<Sort> Heading::declared_sort(const Name& name) const {
  const auto [sort, takes_any] = typing(name.base());
  const auto given = takes_any ? given_.find(name) : given_.end();
  return given != given_.end() ? given->second : sort;
}

std::vector<std::optional<Sort>> Heading::sorts_so_far() const {
  std::vector<std::optional<Sort>> sorts;
  sorts.reserve(sequent.names.size());
  for (const auto& variable : sequent.names) sorts.push_back(declared_sort(variable.name));
  return sorts;
}

Sort Heading::needed_sort(const Name& name, Span span) const {
  if (const auto sort = declared_sort(name)) return *sort;
  if (!is_open(name)) throw name_without_sort(name, span, {net.name.span.file, start_, start_});
  if (known_ == Sorts::some) return {};
  throw Error(Code::sort, span, fmt::format("`{}` may have any sort, and nothing says which", name.text()))
      .hint("only the names in the sequent of a declared box, net or proof take their sorts from its calls");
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
  Evaluator evaluator;
  // Counting is far quicker than building, and takes no memory.
  constexpr std::size_t most_items = limits::links / 4;
  std::size_t count = 0;
  each_round(written.clauses, within, evaluator, [&](const Scope& /*round*/) {
    if (++count > most_items)
      throw Error(Code::limit, written.span, fmt::format("this formula has more than {} items", most_items));
  });
  std::vector<FormulaId> items;
  items.reserve(count);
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
