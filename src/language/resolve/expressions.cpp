#include <algorithm>

#include "base/ids.hpp"
#include "base/scoped_value.hpp"
#include "language/resolve/resolver.hpp"
#include "syntax/parse.hpp"

namespace qpn::resolve {

using namespace syntax;

namespace {

/// The word that an operand is, or indexes.
Symbol base_of(const Expr& operand) {
  const auto* indexed = operand.as<Index>();
  const auto* word = (indexed != nullptr ? *indexed->target : operand).as<Word>();
  return word != nullptr ? word->text : Symbol();
}

}  // namespace

Symbol with_fewer_primes(Symbol name) {
  // Nobody declares a name with more primes than this, and trying each number would be quadratic.
  constexpr std::size_t most_primes = 16;
  const auto text = name.text();
  if (!text.ends_with('\'')) return {};
  return Symbol(text.substr(0, std::min(text.size() - 1, text.find_last_not_of('\'') + 1 + most_primes)));
}

void Resolver::exprs(const std::vector<Expr>& exprs) {
  for (const auto& each : exprs) expr(each);
}

void Resolver::expr(const Expr& whole, bool may_be_net, Symbol compared) {
  if (heads_only_) return;
  if (const auto* plain = whole.as<Word>()) {
    word({plain->text, whole.span}, may_be_net, compared);
  } else if (const auto* string = whole.as<String>()) {
    label(string->label, whole.span);
  } else if (const auto* called = whole.as<Call>()) {
    call(*called, may_be_net);
  } else if (const auto* parenthesized = whole.as<Parenthesized>()) {
    expr(*parenthesized->inner);
  } else if (const auto* unary = whole.as<Unary>()) {
    expr(*unary->operand);
  } else if (const auto* operators = whole.as<Chain>()) {
    chain(*operators);
  } else if (const auto* conditional = whole.as<Conditional>()) {
    exprs(conditional->conditions);
    exprs(conditional->results);
  } else if (const auto* match = whole.as<Match>()) {
    exprs(match->subjects);
    for (const auto& row : match->rows) {
      for (const auto& pattern : row.patterns)
        if (pattern.label) label(*pattern.label, pattern.span);
      expr(*row.result);
    }
  } else if (const auto* indexed = whole.as<Index>()) {
    expr(*indexed->target);
    exprs(indexed->indices);
  } else if (const auto* list = whole.as<List>()) {
    for (const auto& item : list->items) {
      if (const auto* listed = item.as<String>();
          list->is_sort && listed != nullptr && !listed->label.is_integer())
        label_listed({listed->label.word(), item.span}, whole.span);
      else
        expr(item, false, compared);
    }
  } else if (const auto* comprehension = whole.as<Comprehension>()) {
    const Nest nest(*this, whole.span.end);
    clauses(comprehension->clauses, whole.span.begin);
    expr(*comprehension->item);
  }
}

void Resolver::chain(const Chain& chain) {
  const auto op = chain.operators[0];
  if (op != Operator::equal && op != Operator::is && op != Operator::not_equal) return exprs(chain.operands);
  expr(chain.operands[0], false, base_of(chain.operands[1]));
  expr(chain.operands[1], false, base_of(chain.operands[0]));
}

void Resolver::clauses(const std::vector<Clause>& clauses, std::uint32_t from) {
  for (const auto& clause : clauses) {
    expr(*clause.expr);
    if (!clause.variable.text.empty())
      add_local(make(Role::value, clause.variable, clause.variable.span.through(clause.expr->span), "for "),
                from);
  }
}

void Resolver::word(const Identifier& word, bool may_be_net, Symbol compared) {
  const auto* meaning = local(Role::value, word.text);
  if (meaning != nullptr) return used(word, meaning, {}, false);
  if (const auto known = names_.find(word.text); known != names_.end())
    return used(word, known->second.entity, known->second.binding, false);
  if (place_.asked != nullptr)
    if (const auto known = place_.asked->names.find(word.text); known != place_.asked->names.end())
      return used(word, known->second, {}, false);
  if (may_be_net) meaning = find(Role::net, word.text);
  if (meaning == nullptr) meaning = global(Role::value, word.text);
  if (meaning == nullptr) meaning = global(Role::label, word.text);
  if (meaning == nullptr) meaning = local(Role::type, word.text);
  // What a function does not otherwise know is a name of the net queried.
  if (meaning == nullptr && place_.in_function) meaning = find_var(word.text);
  meaning != nullptr ? used(word, meaning, {}, false) : unknown(word, Wanted::operand, compared);
}

void Resolver::call(const Call& call, bool may_be_net) {
  const ScopedValue inside(place_.in_form, place_.in_form || is_query_form(call.callee.text.text()));
  if (const auto* parameter = parameter_varied(call)) {
    this->call(call.callee, {}, false);
    expr(call.arguments[0]);
    return used({parameter->name, call.arguments[1].span}, parameter, {}, false);
  }
  this->call(call.callee, call.arguments, may_be_net && !call.form);
  if (!call.form) return;
  exprs(call.form->conditions);
  for (const auto& group : call.form->later) {
    exprs(group.items);
    exprs(group.conditions);
  }
}

const Entity* Resolver::parameter_varied(const Call& call) const {
  if (place_.asked == nullptr || call.arguments.size() != 2 || call.callee.text.text() != "derivative")
    return nullptr;
  const auto* word = call.arguments[1].as<Word>();
  for (const auto& argument : place_.asked->arguments)
    if (word != nullptr && argument.parameter != nullptr && argument.parameter->name == word->text)
      return argument.parameter;
  return nullptr;
}

const Entity* Resolver::call(const Identifier& callee, const std::vector<Expr>& arguments, bool may_be_net) {
  const auto* entity = may_be_net ? find(Role::net, callee.text) : nullptr;
  if (entity == nullptr) entity = global(Role::function, callee.text);
  use(callee, entity, may_be_net ? Wanted::net : Wanted::function);
  // Nothing says what the arguments of an unknown net should be.
  const ScopedValue unsure(place_.in_foreign_words,
                           place_.in_foreign_words || (entity == nullptr && may_be_net));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto role = entity == nullptr              ? (may_be_net ? Role::net : Role::value)
                      : i < entity->arguments.size() ? entity->arguments[i].role
                                                     : entity->role;
    role == Role::type ? sort(arguments[i]) : expr(arguments[i], role == Role::net);
  }
  return entity;
}

void Resolver::label(const Label& label, Span span) {
  if (const auto* entity = global(Role::label, label.word())) used({label.word(), span}, entity, {}, false);
}

void Resolver::use(const Identifier& word, const Entity* entity, Wanted wanted) {
  entity != nullptr ? used(word, entity, {}, false) : unknown(word, wanted, {});
}

bool Resolver::is_name(Symbol text) const {
  return local(Role::value, text) == nullptr &&
         (names_.contains(text) || (place_.asked != nullptr && place_.asked->names.contains(text)));
}

const Entity* Resolver::local(Role role, Symbol text) const {
  const auto& words = meanings_[index(role)];
  const auto found = words.empty() ? words.end() : words.find(text);
  return found != words.end() && !found->second.empty() ? found->second.back() : nullptr;
}

const Entity* Resolver::find(Role role, Symbol text) {
  const auto* meaning = local(role, text);
  return meaning != nullptr ? meaning : global(role, text);
}

const Entity* Resolver::find_var(Symbol text) {
  for (; !text.empty(); text = with_fewer_primes(text))
    if (const auto* meaning = find(Role::name, text)) return meaning;
  return nullptr;
}

}  // namespace qpn::resolve
