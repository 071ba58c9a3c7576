#include <algorithm>

#include "apps/lsp/resolver.hpp"
#include "base/ids.hpp"

namespace qpn::lsp {

using namespace syntax;

namespace {

const std::vector<NameRef>* outputs_of(const Statement& statement) {
  if (const auto* box = std::get_if<BoxStatement>(&statement.node)) return &box->outputs;
  const auto* assignment = std::get_if<Assignment>(&statement.node);
  return assignment != nullptr ? &assignment->outputs : nullptr;
}

}  // namespace

void Resolver::introduce_outputs(const Block& block) {
  for (const auto& statement : block) {
    if (const auto* outputs = outputs_of(statement)) {
      for (const auto& output : *outputs) {
        if (output.discards) continue;
        auto& binding = introduce(output.base).binding;
        if (!binding.known()) binding = output.base.span;
      }
    } else if (const auto* loop = std::get_if<For>(&statement.node)) {
      introduce_outputs(loop->body);
    } else if (const auto* branches = std::get_if<If>(&statement.node)) {
      for (const auto& branch : branches->blocks) introduce_outputs(branch);
    }
  }
}

void Resolver::statements(const Block& block, std::uint32_t end) {
  const Scope scope(*this, end);
  for (const auto& statement : block) {
    if (const auto* box = std::get_if<BoxStatement>(&statement.node)) {
      expr(box->body.expr);
      for (const auto& input : box->inputs) name(input, false);
    } else if (const auto* assignment = std::get_if<Assignment>(&statement.node)) {
      for (const auto& value : assignment->values) expr(value, true);
    } else if (const auto* discard = std::get_if<Discard>(&statement.node)) {
      for (const auto& dropped : discard->names) name(dropped, false);
    } else if (const auto* constant = std::get_if<Const>(&statement.node)) {
      expr(constant->value);
      add_local(Role::value, constant->name, text(statement.span.through(constant->value.span)));
    } else if (const auto* loop = std::get_if<For>(&statement.node)) {
      expr(loop->list);
      const Scope inner(*this, statement.span.end);
      add_local(Role::value, loop->variable, text(statement.span.through(loop->list.span)));
      statements(loop->body, statement.span.end);
    } else {
      const auto& branches = std::get<If>(statement.node);
      for (std::size_t i = 0; i < branches.blocks.size(); ++i) {
        if (i < branches.conditions.size()) expr(branches.conditions[i]);
        statements(branches.blocks[i], statement.span.end);
      }
    }
    if (const auto* outputs = outputs_of(statement))
      for (const auto& output : *outputs) name(output, true);
  }
}

void Resolver::links(const std::vector<ProofLink>& links) {
  for (const auto& link : links)
    for (const auto& edge : link.conclusions) add_local(Role::edge, edge, text(edge.span));
  for (const auto& link : links) {
    for (const auto& edge : link.premises) use(edge, find(Role::edge, edge.text));
    if (link.formula) formula(*link.formula, false, nullptr);
    if (link.net) call(link.net->name, link.net->arguments, true);
    if (link.renaming) sequent(*link.renaming, nullptr);
  }
}

void Resolver::sequent(const SequentExpr& sequent, Entity* net) {
  for (const auto& part : sequent.left) formula(part, true, net);
  for (const auto& part : sequent.right) formula(part, false, net);
}

void Resolver::formula(const Formula& formula, bool is_input, Entity* net) {
  is_input = is_input != formula.dual;
  for (const auto& operand : formula.operands) {
    const bool is_premise =
        formula.kind == Formula::Kind::implication && &operand != &formula.operands.back();
    this->formula(operand, is_input != is_premise, net);
  }
  if (formula.kind != Formula::Kind::atom) return;
  const auto& base = formula.name.base;
  auto& known = introduce(base);
  use(base, known.entity);
  exprs(formula.name.indices);
  if (net == nullptr) return;
  net->names[base.text] = known.entity;
  if (is_input && (!known.binding.known() || !formula.name.indices.empty()))
    net->arguments.push_back({text(formula.name.span), true});
  if (is_input) known.binding = base.span;
}

Resolver::Name& Resolver::introduce(const Identifier& name) {
  auto& known = names_[name.text];
  if (known.entity != nullptr) return known;
  known.entity = find_var(name.text);
  if (known.entity == nullptr)
    known.entity =
        &index_.entities.emplace_back(Entity{.role = Role::name, .name = name.text, .definition = name.span});
  if (is_main_) index_.visible.push_back({name.text, known.entity, declaration_.begin, declaration_.end});
  return known;
}

void Resolver::name(const NameRef& name, bool binds) {
  exprs(name.indices);
  const auto known = names_.find(name.base.text);
  if (name.discards) return;
  if (known == names_.end()) return use(name.base, nullptr);
  if (binds) known->second.binding = name.base.span;
  use(name.base, known->second.entity, binds ? Span() : known->second.binding, binds);
}

void Resolver::exprs(const std::vector<Expr>& exprs) {
  for (const auto& each : exprs) expr(each);
}

void Resolver::expr(const Expr& whole, bool may_be_net) {
  if (!is_main_) return;
  if (const auto* plain = whole.as<Word>()) {
    word({plain->text, whole.span}, may_be_net);
  } else if (const auto* string = whole.as<String>()) {
    label(string->label, whole.span);
  } else if (const auto* called = whole.as<Call>()) {
    call(called->callee, called->arguments, may_be_net);
    if (called->form) {
      exprs(called->form->conditions);
      for (const auto& group : called->form->later) {
        exprs(group.items);
        exprs(group.conditions);
      }
    }
  } else if (const auto* parenthesized = whole.as<Parenthesized>()) {
    expr(*parenthesized->inner);
  } else if (const auto* unary = whole.as<Unary>()) {
    expr(*unary->operand);
  } else if (const auto* chain = whole.as<Chain>()) {
    exprs(chain->operands);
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
  } else if (const auto* indexed = whole.as<syntax::Index>()) {
    expr(*indexed->target);
    exprs(indexed->indices);
  } else if (const auto* list = whole.as<List>()) {
    exprs(list->items);
  } else if (const auto* comprehension = whole.as<Comprehension>()) {
    const Scope scope(*this, whole.span.end);
    for (const auto& clause : comprehension->clauses) {
      expr(*clause.expr);
      if (clause.variable.text.empty()) continue;
      add_local(Role::value, clause.variable, "for " + text(clause.variable.span.through(clause.expr->span)));
      index_.visible.back().begin = whole.span.begin;
    }
    expr(*comprehension->item);
  }
}

void Resolver::word(const Identifier& word, bool may_be_net) {
  const auto* value = find(Role::value, word.text);
  if (value != nullptr && value->definition.known() && !value->declaration.known()) return use(word, value);
  if (const auto known = names_.find(word.text); known != names_.end())
    return use(word, known->second.entity, known->second.binding);
  if (asked_ != nullptr)
    if (const auto known = asked_->names.find(word.text); known != asked_->names.end())
      return use(word, known->second);
  const auto* net = find(Role::net, word.text);
  // What a function does not otherwise know is a name of the net queried.
  for (const auto* meaning : {may_be_net ? net : nullptr, value, find(Role::label, word.text),
                              in_function_ ? find_var(word.text) : nullptr})
    if (meaning != nullptr) return use(word, meaning);
  if (!in_function_) use(word, nullptr);
}

const Entity* Resolver::call(const Identifier& callee, const std::vector<Expr>& arguments, bool may_be_net) {
  const auto* entity = may_be_net ? find(Role::net, callee.text) : nullptr;
  if (entity == nullptr) entity = find(Role::function, callee.text);
  use(callee, entity);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_listed = entity != nullptr && i < entity->arguments.size();
    expr(arguments[i], is_listed           ? entity->arguments[i].may_be_net
                       : entity == nullptr ? may_be_net
                                           : entity->role == Role::net);
  }
  return entity;
}

void Resolver::label(const Label& label, Span span) {
  if (const auto* entity = find(Role::label, label.word())) use({label.word(), span}, entity);
}

const Entity* Resolver::find(Role role, Symbol text) const {
  const auto& words = meanings_[index(role)];
  const auto found = words.find(text);
  return found != words.end() && !found->second.empty() ? found->second.back() : nullptr;
}

const Entity* Resolver::find_var(Symbol text) const {
  const auto* exact = find(Role::name, text);
  if (!text.text().ends_with('\'')) return exact;
  const auto* unprimed = find_var(Symbol(text.text().substr(0, text.text().find_last_not_of('\'') + 1)));
  // A `where` comes before any `var`.
  const bool is_nearer = unprimed != nullptr && !unprimed->declaration.known();
  return exact == nullptr || (is_nearer && exact->declaration.known()) ? unprimed : exact;
}

void Resolver::use(const Identifier& word, const Entity* entity, Span target, bool binds) {
  if (!target.known() && entity != nullptr) target = entity->definition;
  if (is_main_) index_.uses.push_back({word.span, entity, word.text, target, binds, declarations_, asked_});
}

}  // namespace qpn::lsp
