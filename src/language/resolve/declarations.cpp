#include <utility>

#include "base/ids.hpp"
#include "base/scoped_value.hpp"
#include "language/resolve/resolver.hpp"

namespace qpn::resolve {

using namespace syntax;

namespace {

Role role_of(const Parameter& parameter) {
  return parameter.is_net ? Role::net : parameter.is_type ? Role::type : Role::value;
}

std::string_view prefix_of(const Parameter& parameter) {
  return parameter.is_net ? "net " : parameter.is_type ? "type " : "";
}

Span head_of(const Net& net) { return net.where.empty() ? net.sequent.span : net.where.back().sort.span; }

bool is_any(const SortExpr& sort) {
  return sort.expr && sort.expr->as<Word>() != nullptr && sort.expr->as<Word>()->text.text() == "any";
}

void add_names(const Formula& formula, Entity& net) {
  if (formula.kind == Formula::Kind::atom) net.names.emplace(formula.name.base.text, &net);
  for (const auto& operand : formula.operands) add_names(operand, net);
}

}  // namespace

Resolver::Nest::Nest(Resolver& resolver, std::uint32_t end)
    : resolver_(resolver),
      locals_(resolver.locals_.size()),
      outer_end_(std::exchange(resolver.block_end_, end)) {}

Resolver::Nest::~Nest() {
  for (auto& locals = resolver_.locals_; locals.size() > locals_; locals.pop_back())
    resolver_.meanings_[index(locals.back()->role)][locals.back()->name].pop_back();
  resolver_.block_end_ = outer_end_;
}

void Resolver::resolve(const Declaration& declaration, Span extent) {
  extent_ = extent;
  place_ = {};
  if (!names_.empty()) names_ = {};
  const Nest nest(*this, extent.end);
  this->declaration(declaration);
}

void Resolver::declaration(const Declaration& whole) {
  const auto head = [&](Span last) { return whole.span.through(last); };
  if (const auto* import = std::get_if<Import>(&whole.node)) {
    parameters(import->parameters, nullptr);
    if (import->noise) {
      // It may be a channel or a noise model, and the import itself looks it up.
      used(import->noise->name, find(Role::net, import->noise->name.text), {}, false);
      for (const auto& argument : import->noise->arguments) expr(argument, true);
    }
    imported(*import, whole);
  } else if (const auto* constant = std::get_if<Const>(&whole.node)) {
    expr(constant->value);
    declared(make(Role::value, constant->name, head(constant->value.span)), whole);
  } else if (const auto* function = std::get_if<Function>(&whole.node)) {
    auto& entity = make(Role::function, function->name, head(function->body.span));
    parameters(function->parameters, &entity);
    place_.in_function = true;
    expr(function->body);
    declared(entity, whole);
  } else if (const auto* type = std::get_if<Type>(&whole.node)) {
    sort(type->sort);
    declared(make(Role::type, type->name, head(type->sort.span)), whole);
  } else if (const auto* typing = std::get_if<Typing>(&whole.node)) {
    sort(typing->sort);
    for (const auto& name : typing->names) declared(make(Role::name, name, typing->sort.span), whole);
  } else if (const auto* written = std::get_if<Net>(&whole.node)) {
    net(*written, whole);
  } else if (const auto* model = std::get_if<Noise>(&whole.node)) {
    noise(*model, whole);
  } else if (const auto* broken = std::get_if<Broken>(&whole.node)) {
    for (const auto& rest : broken->remains) {
      const auto* start = std::get_if<Net>(&rest.node);
      start != nullptr ? net(*start, whole) : command(rest);
    }
  } else {
    command(whole);
  }
}

void Resolver::parameters(const std::vector<Identifier>& names, Entity* of) {
  for (const auto& name : names) {
    add_local(Role::value, name, name.span).is_parameter = true;
    if (of != nullptr) of->arguments.push_back({text(name.span)});
  }
}

void Resolver::net(const Net& net, const Declaration& whole) {
  auto& entity = make(Role::net, net.name, whole.span.through(head_of(net)));
  {
    const Nest nest(*this, extent_.end);
    heading(net, entity);
    if (heads_only_) {
      // The body declares nothing that others can see.
    } else if (const auto* box = std::get_if<BoxBody>(&net.body)) {
      expr(box->expr);
    } else if (const auto* block = std::get_if<Block>(&net.body)) {
      introduce_outputs(*block);
      statements(*block, extent_.end);
    } else {
      links(std::get<std::vector<ProofLink>>(net.body));
    }
  }
  declared(entity, whole);
}

void Resolver::heading(const Net& net, Entity& entity) {
  for (const auto& parameter : net.parameters) {
    auto& own = add_local(role_of(parameter), parameter.name, parameter.name.span, prefix_of(parameter));
    own.is_parameter = true;
    entity.arguments.push_back(
        {std::string(prefix_of(parameter)) + text(parameter.name.span), role_of(parameter), &own});
    place_.in_generic_net |= parameter.is_net || parameter.is_type;
  }
  for (const auto& typing : net.where) {
    for (const auto& name : typing.names) add_local(Role::name, name, typing.sort.span);
    place_.in_generic_net |= is_any(typing.sort);
  }
  sequent(net.sequent, &entity);
  // A sort may ask about the names, as `0..dimension(q)` does.
  for (const auto& typing : net.where) sort(typing.sort);
}

void Resolver::describe(const Net& net, Entity& entity) {
  for (const auto& parameter : net.parameters)
    entity.arguments.push_back({std::string(parameter.name.text.text()), role_of(parameter)});
  for (const auto* side : {&net.sequent.left, &net.sequent.right})
    for (const auto& formula : *side) add_names(formula, entity);
}

void Resolver::noise(const Noise& noise, const Declaration& whole) {
  auto& entity = make(Role::net, noise.name, whole.span.through(noise.name.span));
  parameters(noise.parameters, &entity);
  for (const auto& setting : noise.settings) {
    expr(setting.value);
    add_local(Role::value, setting.name, setting.name.span.through(setting.value.span));
  }
  for (const auto& rule : noise.rules) {
    const Nest nest(*this, rule.span.end);
    for (const auto& gate : rule.gates) parameters(gate.parameters, nullptr);
    exprs(rule.qubits);
    call(rule.channel.name, rule.channel.arguments, true);
  }
  declared(entity, whole);
}

void Resolver::command(const Declaration& whole) {
  if (heads_only_) return;
  const Nest nest(*this, whole.span.begin == extent_.begin ? extent_.end : whole.span.end);
  if (const auto* query = std::get_if<Query>(&whole.node)) {
    ask(query->net, query->expr ? &*query->expr : nullptr);
  } else if (const auto* assertion = std::get_if<Assert>(&whole.node)) {
    ask(assertion->net, std::get_if<Expr>(&assertion->claim));
    if (const auto* other = std::get_if<NetRef>(&assertion->claim)) ask(*other, nullptr);
  } else if (const auto* sweep = std::get_if<Sweep>(&whole.node)) {
    expr(sweep->list);
    add_local(Role::value, sweep->variable, sweep->variable.span.through(sweep->list.span), "for ");
    for (const auto& inner : sweep->body) command(inner);
  } else if (const auto* goal = std::get_if<Search>(&whole.node)) {
    search(*goal);
  }
}

void Resolver::search(const Search& search) {
  const bool is_fit = search.goal == Search::Goal::fit;
  if (is_fit) expr(search.objective);
  std::vector<const Entity*> unknowns;
  for (const auto& unknown : search.unknowns) {
    if (unknown.start) expr(*unknown.start);
    if (unknown.bounds) expr(*unknown.bounds);
    if (unknown.start_net) ask(*unknown.start_net, nullptr);
    if (unknown.heading) {
      auto& entity = make(Role::net, unknown.name, unknown.span.through(head_of(*unknown.heading)));
      const Nest nest(*this, unknown.span.end);
      heading(*unknown.heading, entity);
      names_.clear();
      unknowns.push_back(&entity);
    } else if (unknown.kind == Unknown::Kind::number) {
      unknowns.push_back(&make(Role::value, unknown.name, unknown.name.span));
    }
  }
  for (const auto* unknown : unknowns) add_local(*unknown, search.net.span.begin);
  for (const auto& option : search.options) expr(option.value);
  const ScopedValue outside(place_, place_);
  place_.in_foreign_words |= is_fit;
  place_.asked = call(search.net.name, search.net.arguments, true);
  place_.in_question = true;
  if (!is_fit) expr(search.objective);
  exprs(search.constraints);
  place_.asked = nullptr;
  place_.in_question = false;
  for (const auto& inner : search.body) command(inner);
}

void Resolver::ask(const NetRef& net, const Expr* question) {
  const ScopedValue outside(place_, place_);
  place_.asked = call(net.name, net.arguments, true);
  place_.in_question = true;
  if (question != nullptr) expr(*question);
}

void Resolver::sort(const SortExpr& sort) {
  for (const auto& pattern : sort.labels)
    if (pattern.label && !pattern.label->is_integer())
      label_listed({pattern.label->word(), pattern.span}, sort.span);
  if (sort.expr) this->sort(*sort.expr);
}

void Resolver::sort(const Expr& sort) {
  if (const auto* word = sort.as<Word>()) {
    use({word->text, sort.span}, find(Role::type, word->text), Wanted::sort);
  } else if (const auto* sized = sort.as<Call>()) {
    use(sized->callee, find(Role::type, sized->callee.text), Wanted::sort);
    exprs(sized->arguments);
  } else {
    expr(sort);
  }
}

Entity& Resolver::make(Role role, const Identifier& name, Span head, std::string_view prefix) {
  auto& entity = entities_.emplace_back(Entity{.role = role, .name = name.text, .definition = name.span});
  made(entity, prefix, head);
  used(name, &entity, {}, role == Role::edge);
  return entity;
}

Entity& Resolver::add_local(Role role, const Identifier& name, Span head, std::string_view prefix) {
  auto& entity = make(role, name, head, prefix);
  add_local(entity, name.span.begin);
  return entity;
}

void Resolver::add_local(const Entity& entity, std::uint32_t from) {
  meanings_[index(entity.role)][entity.name].push_back(&entity);
  locals_.push_back(&entity);
  visible(entity.name, entity, {extent_.file, from, block_end_});
}

std::vector<std::string> Resolver::words_in_scope() const {
  // A generated net may have very many, and as many unknown words.
  constexpr std::size_t most = 300;
  std::vector<std::string> words;
  const auto add = [&](const auto& all, const auto& text_of) {
    std::size_t count = 0;
    for (auto each = all.begin(); each != all.end() && count++ < most; ++each)
      words.emplace_back(text_of(*each).text());
  };
  const auto key = [](const auto& entry) { return entry.first; };
  add(locals_, [](const Entity* local) { return local->name; });
  add(names_, key);
  if (place_.asked != nullptr) add(place_.asked->names, key);
  return words;
}

}  // namespace qpn::resolve
