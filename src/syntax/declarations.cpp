#include <fmt/format.h>

#include <algorithm>

#include "syntax/builder.hpp"
#include "syntax/literals.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

Formula::Kind connective_of(const antlr4::Token* token) {
  switch (token->getType()) {
    case G::STAR:
    case G::KRON: return Formula::Kind::tensor;
    case G::BAR:
    case G::PAR: return Formula::Kind::par;
    default: return Formula::Kind::implication;
  }
}

Formula joined(Formula::Kind kind, std::vector<Formula> operands) {
  if (operands.size() == 1) return std::move(operands.front());
  const auto span = operands.front().span.through(operands.back().span);
  return {.kind = kind, .span = span, .operands = std::move(operands)};
}

}  // namespace

Declaration Builder::definition(const G::DefinitionContext* rule) {
  const auto span = tokens_.span(rule);
  switch (rule->start->getType()) {
    case G::IMPORT: return {.span = span, .node = import(rule)};
    case G::CONST: return {.span = span, .node = Const{identifier(rule->id), expr(rule->value)}};
    case G::FN:
      return {.span = span,
              .node = Function{identifier(rule->id), identifiers(rule->formals), expr(rule->value)}};
    case G::TYPE: return {.span = span, .node = Type{identifier(rule->id), sort(rule->meaning)}};
    case G::VAR: return {.span = span, .node = typing(rule->vars)};
    default: {
      auto box = signature(rule->head);
      box.body = box_body(rule->kind, rule->value);
      box.end = tokens_.span(rule->stop);
      return {.span = span, .node = std::move(box)};
    }
  }
}

Import Builder::import(const G::DefinitionContext* rule) {
  Import import;
  if (rule->path != nullptr) {
    import.path_span = tokens_.span(rule->path);
    import.path = read_string(tokens_.text(rule->path), import.path_span);
  } else {
    import.path_span = tokens_.span(rule->library).through(tokens_.span(rule->stem));
    import.path = identifier(rule->stem).text.text();
    import.is_standard = true;
    if (const auto library = identifier(rule->library).text.text(); library != "std") {
      const auto quoted = fmt::format("\"{}.{}\"", library, import.path);
      throw Error(Code::syntax, import.path_span, "an import takes a path in quotes, or `std.NAME`")
          .hint(fmt::format("for a file, write `{}`", quoted))
          .fix("Put the path in quotes", import.path_span, quoted);
    }
  }
  if (rule->id != nullptr) import.alias = identifier(rule->id);
  import.parameters = identifiers(rule->formals);
  if (rule->noise != nullptr) import.noise = net_ref(rule->noise);
  return import;
}

Declaration Builder::question(const G::QuestionContext* rule) {
  const auto span = tokens_.span(rule);
  // In `query P(A = 1);` the mistake is the missing net, which the elaborator explains, and not the `=`.
  in_form_ = rule->value == nullptr && is_query_form(tokens_.text(rule->net->start));
  auto net = net_ref(rule->net);
  if (rule->start->getType() == G::QUERY) {
    Query query{std::move(net)};
    if (rule->value != nullptr) query.expr = expr(rule->value);
    return {.span = span, .node = std::move(query)};
  }
  if (rule->value != nullptr) return {.span = span, .node = Assert{std::move(net), expr(rule->value)}};
  if (tokens_.text(rule->same) != "==")
    throw Error(Code::syntax, tokens_.span(rule->same), "nets are compared only with `==`")
        .hint("to assert something of one net, write `assert NET : expression;`");
  return {.span = span, .node = Assert{std::move(net), net_ref(rule->other)}};
}

Noise Builder::noise(const G::NoiseHeadContext* rule) {
  return {identifier(rule->id), identifiers(rule->formals)};
}

void Builder::add_rule(const G::NoiseRuleContext* rule, Noise& noise) {
  if (rule->setting != nullptr) return add_option(rule->setting, noise.settings);
  NoiseRule built{
      .span = tokens_.span(rule), .qubits = exprs(rule->qubits), .channel = net_ref(rule->channel)};
  for (const auto* gate : rule->gates)
    built.gates.push_back({identifier(gate->id), identifiers(gate->formals)});
  noise.rules.push_back(std::move(built));
}

NetRef Builder::net_ref(const G::NetRefContext* rule) {
  return {identifier(rule->id), actuals(rule->values), tokens_.span(rule)};
}

Net Builder::signature(const G::SignatureContext* rule) {
  Net net{.name = identifier(rule->id), .sequent = sequent(rule->claim)};
  for (const auto* formal : rule->formals) {
    const auto first = formal->start->getType();
    net.parameters.push_back({identifier(formal->id), first == G::NET, first == G::TYPE});
  }
  net.where = typings(rule->typings);
  return net;
}

std::vector<Typing> Builder::typings(const G::WhereClauseContext* rule) {
  std::vector<Typing> result;
  if (rule == nullptr) return result;
  result.reserve(rule->items.size());
  for (const auto* item : rule->items) result.push_back(typing(item));
  return result;
}

std::vector<Pattern> Builder::labels(const G::LabelSetContext* rule) const {
  std::vector<Pattern> result;
  for (const auto* label : rule->items)
    if (!result.emplace_back(pattern(label)).label)
      throw Error(Code::syntax, tokens_.span(label), "`_` cannot be a label, since it matches any")
          .hint("write `\"_\"`");
  return result;
}

Typing Builder::typing(const G::TypingContext* rule) {
  Typing typing{.sort = sort(rule->meaning)};
  for (const auto* id : rule->ids) typing.names.push_back(identifier(id));
  return typing;
}

SortExpr Builder::sort(const G::SortContext* rule) {
  if (rule->labels != nullptr) return {tokens_.span(rule), labels(rule->labels)};
  SortExpr sort{tokens_.span(rule)};
  const auto& value = sort.expr.emplace(operations(rule->terms, rule->operators, false));
  const auto* chain = value.as<Chain>();
  if (value.as<Word>() == nullptr && value.as<Call>() == nullptr &&
      (chain == nullptr || chain->operators.front() != Operator::range))
    throw Error(Code::syntax, sort.span, "this is not a sort")
        .hint(
            "a sort is `bit`, `qubit`, `qudit(d)`, a range `0..n`, labels `{a, b}` or the name of a `type`");
  return sort;
}

SequentExpr Builder::sequent(const G::SequentContext* rule) {
  SequentExpr sequent{.span = tokens_.span(rule)};
  for (const auto* part : rule->left) sequent.left.push_back(formula(part));
  for (const auto* part : rule->right) sequent.right.push_back(formula(part));
  return sequent;
}

Formula Builder::formula(const G::FormulaContext* rule) {
  // The factors between two `-o` make a run, which has one connective.
  std::vector<Formula> runs;
  std::vector<Formula> run;
  auto kind = Formula::Kind::atom;
  for (std::size_t i = 0; i < rule->factors.size(); ++i) {
    run.push_back(factor(rule->factors[i]));
    const auto next =
        i < rule->connectives.size() ? connective_of(rule->connectives[i]) : Formula::Kind::implication;
    if (next == Formula::Kind::implication) {
      runs.push_back(joined(kind, std::exchange(run, {})));
    } else if (run.size() > 1 && next != kind) {
      throw Error(Code::syntax, tokens_.span(rule->connectives[i]),
                  "`*` and `|` cannot be mixed without parentheses")
          .hint("write `(A * B) | C` or `A * (B | C)`");
    }
    kind = next;
  }
  return joined(Formula::Kind::implication, std::move(runs));
}

Formula Builder::factor(const G::FactorContext* rule) {
  auto result = rule->family != nullptr  ? indexed(rule)
                : rule->inner != nullptr ? formula(rule->inner)
                                         : Formula{.name = name(rule->atom)};
  const auto polarity = rule->polarity != nullptr ? tokens_.text(rule->polarity) : "+";
  const auto flips = rule->duals.size() + (polarity == "-" || polarity == "⁻" ? 1 : 0);
  if (flips % 2 == 1) result.dual = !result.dual;
  result.span = tokens_.span(rule);
  return result;
}

Formula Builder::indexed(const G::FactorContext* rule) {
  using Kind = Formula::Kind;
  const auto word = tokens_.text(rule->family->start);
  if (word != "tensor" && word != "par" && word != "comb")
    throw Error(Code::syntax, tokens_.span(rule->family),
                fmt::format("there is no indexed formula `{}`", word))
        .hint("write `tensor(F for k in list)`, `par(F for k in list)` or `comb(F -o G for k in list)`");
  Formula result{.kind = word == "tensor" ? Kind::tensor : word == "par" ? Kind::par : Kind::comb};
  // Each clause is a loop inside the one before it.
  deepen(rule->clauses.size(), tokens_.span(rule->family));
  const auto& operand = result.operands.emplace_back(formula(rule->inner));
  result.clauses = clauses(rule->clauses);
  depth_ -= rule->clauses.size();
  if (result.kind == Kind::comb && (operand.kind != Kind::implication || operand.dual))
    throw Error(Code::syntax, operand.span, "each step of a `comb` is written `inputs -o outputs`");
  return result;
}

NameRef Builder::name(const G::NameContext* rule) {
  NameRef name{.base = identifier(rule->id), .span = tokens_.span(rule)};
  if (rule->at != nullptr) name.indices = indices(rule->at);
  name.discards = rule->at == nullptr && tokens_.text(rule->start) == "_";
  return name;
}

std::vector<NameRef> Builder::names(const G::NamesContext* rule) {
  std::vector<NameRef> result;
  if (rule == nullptr) return result;
  result.reserve(rule->items.size());
  for (const auto* item : rule->items) result.push_back(name(item));
  return result;
}

std::vector<Identifier> Builder::identifiers(const G::WordsContext* rule) const {
  std::vector<Identifier> result;
  if (rule == nullptr) return result;
  result.reserve(rule->items.size());
  for (const auto* item : rule->items) result.push_back(identifier(item));
  return result;
}

BoxBody Builder::box_body(const antlr4::Token* kind, const G::ExprContext* value) {
  return {enumerator<BoxKind>(box_kinds(), tokens_.text(kind)), tokens_.span(kind), expr(value)};
}

Statement Builder::statement(const G::SimpleStatementContext* rule) {
  const auto span = tokens_.span(rule);
  if (rule->start->getType() == G::CONST) return {span, Const{identifier(rule->id), expr(rule->value)}};
  if (rule->start->getType() == G::DISCARD) return {span, Discard{names(rule->inputs)}};
  if (rule->kind != nullptr)
    return {span, BoxStatement{names(rule->outputs), box_body(rule->kind, rule->value), names(rule->inputs)}};
  Assignment assignment{names(rule->outputs), exprs(rule->values)};
  if (rule->bare != nullptr) assignment.values.push_back(call(rule->id, rule->bare));
  return {span, std::move(assignment)};
}

ProofLink Builder::link(const G::LinkContext* rule) {
  ProofLink link{.span = tokens_.span(rule),
                 .conclusions = identifiers(rule->conclusions),
                 .premises = identifiers(rule->premises)};
  if (rule->net != nullptr) {
    link.kind = ProofLink::Kind::net;
    // The reference ends before the `;`, or before the `:` of the sequent.
    const auto after =
        rule->renaming != nullptr ? rule->renaming->start->getTokenIndex() - 1 : rule->stop->getTokenIndex();
    const auto span = tokens_.span(rule->net).through(tokens_.span(tokens_.get(after - 1)));
    link.net = std::make_unique<NetRef>(NetRef{identifier(rule->net), actuals(rule->values), span});
    if (rule->renaming != nullptr) link.renaming = std::make_unique<SequentExpr>(sequent(rule->renaming));
  } else if (rule->kind->getType() == G::CONCLUDE) {
    link.kind = ProofLink::Kind::conclude;
  } else {
    link.kind = enumerator<ProofLink::Kind>(link_words(), tokens_.text(rule->kind));
    if (rule->subject != nullptr) link.formula = std::make_unique<Formula>(formula(rule->subject));
  }
  return link;
}

}  // namespace qpn::syntax
