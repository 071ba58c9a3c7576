// The heads of searches, fits and bounds.

#include <fmt/format.h>

#include <algorithm>

#include "syntax/builder.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

void check_unknown_kinds(const Search& search) {
  const bool is_bound = search.goal == Search::Goal::bound;
  for (const auto& unknown : search.unknowns) {
    const bool is_net = unknown.kind == Unknown::Kind::net || unknown.kind == Unknown::Kind::classical_net ||
                        unknown.kind == Unknown::Kind::nonsignalling_net;
    if (is_bound && (!is_net || &unknown != search.unknowns.data()))
      throw Error(Code::syntax, unknown.span, "a bound has exactly one unknown, which is a net")
          .hint(
              "write `for net N : sequent`, `for classical net N : ...` or `for nonsignalling net N : ...`");
    if (!is_bound && is_net)
      throw Error(Code::syntax, unknown.span, "only a `bound` ranges over all the nets of a type")
          .hint("a search finds boxes, as in `for box M : X, q |- A`");
  }
}

}  // namespace

Search Builder::search(const G::SearchHeadContext* rule) {
  Search search{enumerator<Search::Goal>(goal_words(), tokens_.text(rule->start)), net_ref(rule->net),
                expr(rule->objective)};
  const bool is_fit = search.goal == Search::Goal::fit;
  if (is_fit != (rule->joint->getType() == G::TO)) {
    const std::string joint = is_fit ? "to" : ":";
    const auto span = tokens_.span(rule->joint);
    throw Error(Code::syntax, span,
                fmt::format("expected `{}`, but found `{}`", joint, tokens_.text(rule->joint)))
        .hint(is_fit ? "write `fit NET to records for unknowns;`" : "only `fit` takes `to`")
        .fix(fmt::format("Write `{}`", joint), span, joint);
  }
  for (const auto* each : rule->unknowns) search.unknowns.push_back(unknown(each));
  check_unknown_kinds(search);
  for (const auto* each : rule->constraints) search.constraints.push_back(constraint(each));
  for (const auto* each : rule->settings) add_option(each, search.options);
  return search;
}

Unknown Builder::unknown(const G::UnknownContext* rule) {
  using Kind = Unknown::Kind;
  Unknown built{.span = tokens_.span(rule),
                .name = identifier(rule->id != nullptr ? rule->id->start : rule->start)};
  if (rule->id == nullptr) built.kind = Kind::tables;
  if (rule->first != nullptr) built.start = expr(rule->first);
  if (rule->bounds != nullptr) built.bounds = expr(rule->bounds);
  if (rule->claim == nullptr) return built;
  switch (rule->start->getType()) {
    case G::BOX: built.kind = Kind::box; break;
    case G::PURE: built.kind = Kind::pure_box; break;
    case G::NET: built.kind = Kind::net; break;
    default:
      built.kind = tokens_.text(rule->start) == "classical" ? Kind::classical_net : Kind::nonsignalling_net;
  }
  built.heading = Net{.name = built.name,
                      .sequent = sequent(rule->claim),
                      .where = typings(rule->typings),
                      .body = Block(),
                      .end = tokens_.span(rule->stop)};
  if (rule->initial != nullptr) built.start_net = net_ref(rule->initial);
  return built;
}

Expr Builder::constraint(const G::ExprContext* rule) {
  auto built = expr(rule);
  const auto* chain = built.as<Chain>();
  const auto op = chain != nullptr ? chain->operators.front() : Operator::add;
  if (op != Operator::equal && op != Operator::less_equal && op != Operator::greater_equal)
    throw Error(Code::syntax, built.span, "a constraint is `a == b`, `a <= b` or `a >= b`")
        .hint("separate several constraints with commas");
  return built;
}

void Builder::add_option(const G::OptionContext* rule, std::vector<Option>& options) {
  // There are only a few names, so this bounds the quadratic search below.
  constexpr std::size_t most_options = 100;
  const auto name = identifier(rule->id);
  if (options.size() == most_options)
    throw Error(Code::limit, name.span, fmt::format("there are more than {} settings here", most_options));
  for (const auto& earlier : options)
    if (earlier.name.text == name.text)
      throw Error(Code::duplicate, name.span, fmt::format("`{}` is set twice", name.text.text()))
          .related(earlier.name.span, "it is first set here");
  options.push_back({name, expr(rule->value)});
}

}  // namespace qpn::syntax
