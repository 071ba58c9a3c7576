#include "language/resolve/resolver.hpp"

namespace qpn::resolve {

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
  const Nest nest(*this, end);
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
      add_local(Role::value, constant->name, statement.span.through(constant->value.span));
    } else if (const auto* loop = std::get_if<For>(&statement.node)) {
      expr(loop->list);
      const Nest inner(*this, statement.span.end);
      add_local(Role::value, loop->variable, statement.span.through(loop->list.span));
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
    for (const auto& edge : link.conclusions) add_local(Role::edge, edge, edge.span);
  for (const auto& link : links) {
    for (const auto& edge : link.premises) use(edge, local(Role::edge, edge.text), Wanted::edge);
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
  const Nest nest(*this, formula.span.end);
  clauses(formula.clauses, formula.span.begin);
  is_input = is_input != formula.dual;
  for (const auto& operand : formula.operands) {
    const bool is_premise =
        formula.kind == Formula::Kind::implication && &operand != &formula.operands.back();
    this->formula(operand, is_input != is_premise, net);
  }
  if (formula.kind != Formula::Kind::atom) return;
  const auto& base = formula.name.base;
  auto& known = introduce(base);
  used(base, known.entity, {}, false);
  exprs(formula.name.indices);
  if (net == nullptr) return;
  if (net->names.emplace(base.text, known.entity).second && !formula.name.discards &&
      find_var(base.text) == nullptr)
    unknown(base, Wanted::sorted_name, {});
  if (is_input && (!known.binding.known() || !formula.name.indices.empty()))
    net->arguments.push_back({text(formula.name.span), Role::net});
  if (is_input) known.binding = base.span;
}

Resolver::Name& Resolver::introduce(const Identifier& name) {
  auto& known = names_[name.text];
  if (known.entity != nullptr) return known;
  known.entity = find_var(name.text);
  if (known.entity == nullptr)
    known.entity =
        &entities_.emplace_back(Entity{.role = Role::name, .name = name.text, .definition = name.span});
  visible(name.text, *known.entity, extent_);
  return known;
}

void Resolver::name(const NameRef& name, bool binds) {
  exprs(name.indices);
  const auto known = names_.find(name.base.text);
  if (name.discards) return;
  if (known == names_.end()) return unknown(name.base, Wanted::bound_name, {});
  if (binds) known->second.binding = name.base.span;
  used(name.base, known->second.entity, binds ? Span() : known->second.binding, binds);
}

}  // namespace qpn::resolve
