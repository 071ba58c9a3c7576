#include <fmt/format.h>

#include <algorithm>

#include "base/ids.hpp"
#include "base/text.hpp"
#include "language/elaborate/any_sorts.hpp"
#include "language/elaborate/bodies.hpp"
#include "language/value/work.hpp"
#include "proofnet/assemble/proof_builder.hpp"

namespace qpn {
namespace {

using syntax::ProofLink;

/// For each name of `own`, the name of `renamed` that stands in its places, if that is all that differs.
std::optional<std::vector<NameId>> renaming_between(const Sequent& own, const Sequent& renamed) {
  if (own.conclusions.size() != renamed.conclusions.size() || own.names.size() != renamed.names.size())
    return std::nullopt;
  std::vector<std::optional<NameId>> found(own.names.size());
  std::vector<std::pair<FormulaId, FormulaId>> open;
  for (std::size_t i = 0; i < own.conclusions.size(); ++i)
    open.emplace_back(own.conclusions[i], renamed.conclusions[i]);
  while (!open.empty()) {
    const auto [a, b] = open.back();
    open.pop_back();
    if (own.formulas.kind(a) != renamed.formulas.kind(b)) return std::nullopt;
    if (own.formulas.kind(a) != Formulas::Kind::atom) {
      open.emplace_back(own.formulas.left(a), renamed.formulas.left(b));
      open.emplace_back(own.formulas.right(a), renamed.formulas.right(b));
      continue;
    }
    const auto from = own.formulas.as_atom(a), to = renamed.formulas.as_atom(b);
    if (from.sign != to.sign || found[index(from.name)].value_or(to.name) != to.name) return std::nullopt;
    found[index(from.name)] = to.name;
  }
  std::vector<NameId> names;
  names.reserve(found.size());
  for (const auto name : found) names.push_back(*name);
  return names;
}

/// The names of a net's sequent, as a link spells them.
std::vector<Variable> names_at(const Heading& heading, const ProofLink& link, std::string_view title,
                               const Sequent& own) {
  auto variables = own.names;
  if (!link.renaming) return variables;
  std::vector<Span> places;
  const auto renamed = heading.sequent_of(*link.renaming, places);
  const auto renaming = renaming_between(own, renamed);
  if (!renaming)
    throw Error(
        Code::sequent, link.renaming->span,
        fmt::format("this is not the sequent of `{}`, which is `{}`, with its names renamed one to one",
                    title, quote(own)));
  for (std::size_t i = 0; i < variables.size(); ++i)
    variables[i].name = renamed.names[index((*renaming)[i])].name;
  return variables;
}

/// A net that takes any sort takes those that its names have in the proof.
InstancePtr callee_of(Program& program, const Heading& heading, const ProofLink& link) {
  const auto& net = *link.net;
  const auto callee = Program::net(net.name, heading.scope);
  if (callee.given || !takes_any_sort(*callee.declaration) ||
      net.arguments.size() != callee.parameter_count())
    return program.instantiate(net, heading.scope, link.span);
  Evaluator evaluator;
  std::vector<Value> values;
  values.reserve(net.arguments.size());
  for (const auto& expr : net.arguments)
    values.push_back(program.argument(callee, values.size(), expr, evaluator, heading.scope));
  SortFinder finder(program, *callee.declaration, values, net.span);
  const auto variables = names_at(heading, link, net.name.text.text(), finder.sequent());
  for (std::size_t i = 0; i < variables.size(); ++i)
    finder.learn(i, heading.declared_sort(variables[i].name));
  return program.instantiate({&finder.finish()}, values, net.span);
}

class ProofBody {
 public:
  ProofBody(Program& program, Heading& heading)
      : program_(program),
        heading_(heading),
        builder_(heading.title, std::move(heading.sequent), heading.net.sequent.span) {
    for (const auto& variable : builder_.names()) names_.emplace(variable.name, NameId(names_.size()));
  }

  Built run(std::span<const ProofLink> links) {
    auto& diagnostics = *program_.diagnostics;
    edges_.reserve(2 * links.size());
    for (const auto& link : links) {
      if (link.kind == ProofLink::Kind::conclude) {
        if (&link == &links.back()) return conclude(link);
        throw Error(Code::syntax, link.span, "`conclude` must be the last statement of a proof");
      }
      if (attempt(diagnostics, link.span, [&] { bind(link, add(link)); })) continue;
      if (diagnostics.ends_with(Code::limit) || diagnostics.is_full()) return {};
      for (const auto& name : link.conclusions) edges_.try_emplace(name.text, Edge{.bound = name.span});
    }
    throw Error(Code::sequent, heading_.net.end, "this proof does not say what it proves")
        .hint("end it with `conclude` and its remaining edges");
  }

 private:
  struct Edge {
    /// Missing if its link had an error.
    std::optional<EdgeId> id;
    Span bound;
    Span used;
  };

  Built conclude(const ProofLink& link) {
    auto& diagnostics = *program_.diagnostics;
    const auto conclusions = premises(link);
    if (diagnostics.reports() > 0) return {};
    std::vector<std::pair<Span, Symbol>> unused;
    for (const auto& [name, edge] : edges_)
      if (!edge.used.known()) unused.emplace_back(edge.bound, name);
    std::ranges::sort(unused, {}, &std::pair<Span, Symbol>::first);
    for (const auto& [span, name] : unused)
      diagnostics.report(Error(Code::linearity, span, fmt::format("the edge `{}` is never used", name.text()))
                             .hint("each edge is the premise of one link, or is listed in `conclude`"));
    return unused.empty() ? std::move(builder_).conclude(conclusions, link.span, diagnostics) : Built();
  }

  void observe(Span span, EdgeId edge) {
    if (heading_.observer)
      heading_.observer(span, describe(builder_.formulas(), builder_.formula(edge), builder_.names()));
  }

  std::vector<Premise> premises(const ProofLink& link) {
    std::vector<Premise> result;
    for (const auto& name : link.premises) {
      const auto found = edges_.find(name.text);
      if (found == edges_.end()) {
        std::vector<std::string> open;
        for (const auto& entry : edges_)
          if (!entry.second.used.known()) open.emplace_back(entry.first.text());
        throw with_suggestion(
            {Code::unbound, name.span, fmt::format("there is no edge `{}` so far", name.text.text())},
            name.text.text(), open, name.span);
      }
      auto& edge = found->second;
      if (edge.used.known())
        throw Error(Code::linearity, name.span, fmt::format("the edge `{}` is used twice", name.text.text()))
            .related(edge.used, "it is first used here");
      if (!edge.id) throw AlreadyReported();
      edge.used = name.span;
      observe(name.span, *edge.id);
      result.push_back({*edge.id, name.span});
    }
    return result;
  }

  void bind(const ProofLink& link, const std::vector<EdgeId>& edges) {
    if (edges.size() != link.conclusions.size())
      throw Error(Code::arity, fmt::format("this link has {}, but the statement names {}",
                                           counted(edges.size(), "conclusion"), link.conclusions.size()));
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const auto& name = link.conclusions[i];
      if (const auto [first, is_new] = edges_.try_emplace(name.text, Edge{edges[i], name.span}); !is_new)
        throw Error(Code::duplicate, name.span, fmt::format("the edge `{}` is bound twice", name.text.text()))
            .related(first->second.bound, "it is first bound here");
      observe(name.span, edges[i]);
    }
  }

  std::vector<EdgeId> add(const ProofLink& link) {
    using Kind = ProofLink::Kind;
    Work::spend(1);
    if (link.kind == Kind::net) return call(link);
    if (link.kind == Kind::weaken) return {builder_.weaken(formula(*link.formula), link.span)};
    if (link.kind == Kind::axiom) {
      const auto ends = builder_.axiom(formula(*link.formula), link.span);
      return {ends.first, ends.second};
    }
    const auto given = premises(link);
    if (given.size() < 2 || (given.size() > 2 && link.kind != Kind::contract))
      throw Error(Code::arity, fmt::format("this link takes two {}premises, but is given {}",
                                           link.kind == Kind::contract ? "or more " : "", given.size()));
    if (link.kind == Kind::contract) return {builder_.contract(given, link.span)};
    if (link.kind == Kind::tensor) return {builder_.tensor(given[0], given[1], link.span)};
    if (link.kind == Kind::par) return {builder_.par(given[0], given[1], link.span)};
    builder_.cut(given[0], given[1], link.span);
    return {};
  }

  FormulaId formula(const syntax::Formula& written) {
    return heading_.formula(written, builder_.formulas(), [&](const Name& name, Span span) {
      const auto sort = heading_.needed_sort(name, span);
      heading_.observe(span, sort);
      return name_id({name, sort}, span);
    });
  }

  NameId name_id(const Variable& variable, Span span) {
    const auto found = names_.find(variable.name);
    const auto known = found != names_.end() ? builder_.names()[index(found->second)].sort
                                             : heading_.declared_sort(variable.name).value_or(variable.sort);
    if (known != variable.sort)
      throw Error(Code::sort, span,
                  fmt::format("`{}` has the sort `{}` in this proof, but `{}` in this link",
                              variable.name.text(), known.text(), variable.sort.text()))
          .hint("rename it, as in `NET : sequent`");
    return found != names_.end() ? found->second : names_[variable.name] = builder_.add_name(variable);
  }

  std::vector<EdgeId> call(const ProofLink& link) {
    const auto callee = callee_of(program_, heading_, link);
    const auto variables = names_at(heading_, link, callee->title(), callee->sequent());
    std::vector<NameId> names;
    names.reserve(variables.size());
    for (const auto& variable : variables) names.push_back(name_id(variable, link.span));
    return builder_.call(callee->component, names, link.span);
  }

  Program& program_;
  const Heading& heading_;
  ProofBuilder builder_;
  std::unordered_map<Name, NameId, Hash> names_;
  std::unordered_map<Symbol, Edge, Hash> edges_;
};

}  // namespace

Built elaborate_proof(Program& program, Heading& heading, std::span<const ProofLink> body) {
  return ProofBody(program, heading).run(body);
}

void find_proof_sorts(Program& program, Heading& heading, std::span<const ProofLink> body,
                      FoundSorts& sorts) {
  std::unordered_map<Name, Sort, Hash> linked;
  for (const auto& link : body) {
    if (link.kind != ProofLink::Kind::net) continue;
    attempt(*program.diagnostics, link.span, [&] {
      const auto callee = callee_of(program, heading, link);
      for (const auto& [name, sort] : names_at(heading, link, callee->title(), callee->sequent()))
        linked.emplace(name, sort);
    });
  }
  for (std::size_t i = 0; i < sorts.size(); ++i)
    if (const auto found = linked.find(heading.sequent.names[i].name); !sorts[i] && found != linked.end())
      sorts[i] = found->second;
}

}  // namespace qpn
