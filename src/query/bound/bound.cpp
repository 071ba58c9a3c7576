#include "query/bound/bound.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "language/elaborate/sequents.hpp"
#include "language/value/convert.hpp"
#include "query/bound/affine.hpp"
#include "query/bound/sets/sets.hpp"

namespace qpn {
namespace {

using bound::NetSet;
using UnknownKind = syntax::Unknown::Kind;

NetSet set_of(const bound::NetType& type, UnknownKind kind) {
  if (kind == UnknownKind::classical_net && !type.is_classical)
    throw Error(Code::query, "the type of a `classical net` cannot have quantum names")
        .hint("write `net`, which ranges over all quantum nets of the type");
  if (kind == UnknownKind::nonsignalling_net && !type.fits_parties)
    throw Error(Code::query,
                "the type of a `nonsignalling net` must be classical parties, as in `(X -o A) * (Y -o B)`");
  if (!type.is_classical) return {NetSet::Kind::comb};
  // Classical steps can remember everything, so neither entanglement nor anything else adds to them.
  if (kind == UnknownKind::classical_net || !type.scenario.has_parties) return {NetSet::Kind::classical};
  return {kind == UnknownKind::net ? NetSet::Kind::npa : NetSet::Kind::nonsignalling};
}

std::optional<std::size_t> level_of(const syntax::Search& search, const bound::NetType& type,
                                    const Scope& scope) {
  std::optional<std::size_t> level;
  for (const auto& option : search.options) {
    if (option.name.text.text() != "level")
      throw Error(
          Code::query, option.name.span,
          fmt::format("a bound has no option `{}`; its only one is `level`", option.name.text.text()));
    if (search.unknowns[0].kind != UnknownKind::net || !type.fits_parties)
      throw Error(Code::query, option.name.span, "this bound is exact, so it has no levels")
          .hint("`level` is for the NPA hierarchy, which bounds a `net` of parties");
    level = Evaluator().evaluate(option.value, scope, [](const Value& value) { return as_count(value, 1); });
  }
  return level;
}

std::string account_of(const bound::Attempt& found, const NetSet& set, bool has_constraints) {
  auto method = set.kind != NetSet::Kind::npa ? std::string("the bound is tight")
                : set.level                   ? fmt::format("by level {} of the NPA hierarchy", *set.level)
                                              : std::string("by the NPA hierarchy");
  // Large coefficients whose terms cancel leave it further from the optimum than a reader would take it to
  // be.
  if (!found.is_accurate({})) method += fmt::format(", to within {:.2g}", found.gap);
  const auto* nets = set.kind == NetSet::Kind::classical       ? "classical"
                     : set.kind == NetSet::Kind::nonsignalling ? "no-signalling"
                                                               : "quantum";
  return fmt::format("at most {} for every {} net{} ({})", upper_text(found.bound), nets,
                     has_constraints ? " that meets the constraints" : "", method);
}

}  // namespace

std::string upper_text(double bound) {
  constexpr int digits = 9;
  auto nearest = fmt::format("{:.{}g}", bound + 0.0, digits);
  double shown = 0;
  std::from_chars(nearest.data(), nearest.data() + nearest.size(), shown);
  if (shown >= bound) return nearest;
  return fmt::format("{:.{}g}", shown + std::pow(10.0, std::floor(std::log10(std::abs(bound))) + 1 - digits),
                     digits);
}

BoundOutcome run_bound(const syntax::Search& search, const Scope& scope, Program& program, Engine& engine,
                       std::mt19937_64& random, bool solves) {
  const auto& unknown = search.unknowns[0];
  const auto with_net = [&](InstancePtr net) {
    return scope.with(unknown.name.text, Value(std::move(net)), true);
  };
  Heading heading({.name = unknown.name, .scope = scope, .syntax = &*unknown.heading},
                  std::string(unknown.name.text.text()), scope, program.options.observer);
  const auto type = Evaluator::located(
      unknown.span, [&] { return bound::NetType(heading.title, std::move(heading.sequent)); });
  auto set = Evaluator::located(unknown.span, [&] { return set_of(type, unknown.kind); });
  set.level = level_of(search, type, scope);
  if (!search.body.empty() && (set.kind == NetSet::Kind::npa || set.kind == NetSet::Kind::nonsignalling))
    throw Error(Code::query, unknown.span,
                "no net is known to attain this kind of bound, so it cannot have a block")
        .hint("`maximize` over unknown boxes finds a quantum net to compare with it");
  Evaluator::located(unknown.span, [&] { check_size(type.scenario, set); });

  const bound::StandIn stand_in(type);
  BoundOutcome outcome{.scope = with_net(stand_in.net)};
  outcome.net = program.instantiate(search.net, outcome.scope);
  auto environment = Evaluator::located(
      search.net.span, [&] { return bound::Environment(type, stand_in, outcome.net->qbn(), engine); });
  if (!solves) return outcome;

  Subject subject(outcome.net, engine, random);
  const auto found = maximize(affine_problem(search, outcome.scope, type, environment, subject), set);
  outcome.result = plain_result(found.bound, "bound");
  outcome.result.extras.push_back({"tight", set.kind != NetSet::Kind::npa});
  outcome.result.account = account_of(found, set, !search.constraints.empty());
  if (!search.body.empty()) outcome.scope = with_net(attaining_net(type, found));
  return outcome;
}

}  // namespace qpn
