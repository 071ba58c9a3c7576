// Q-factors from nets, from their boxes, and from expressions.

#include <fmt/format.h>

#include "api/access.hpp"
#include "base/ids.hpp"
#include "base/linear/eigen_view.hpp"
#include "language/elaborate/rows.hpp"
#include "language/elaborate/sequents.hpp"
#include "language/value/convert.hpp"
#include "qbn/qfactors.hpp"
#include "query/semantic_factor.hpp"
#include "syntax/parse.hpp"
#include "write/emit/stage.hpp"

namespace qpn {

QFactor Net::semantics(const Context& context) const {
  return session_->work(context, [&] { return semantic_factor(*instance_, session_->engine); });
}

Instrument Net::instrument(const Context& context) const {
  return session_->work(context, [&] {
    const auto factor = semantic_factor(*instance_, session_->engine);
    auto outputs = factor.scope().names();
    for (const auto& input : instance_->signature.inputs) std::erase(outputs, input.name.text());
    return to_instrument(factor, outputs);
  });
}

QFactor Net::boxes(const std::vector<std::string>& names, const Context& context) const {
  return session_->work(context, [&] {
    const auto net = named_qbn(*instance_->component);
    const auto scope = [&](std::span<const NameId> ports) {
      std::vector<Variable> variables;
      for (const auto name : ports) variables.push_back(net.names[index(name)]);
      return scope_of(variables);
    };
    auto wanted = names;
    std::vector<QFactor> factors;
    for (const auto& node : net.nodes) {
      const auto outputs = scope(net.outputs_of(node));
      std::size_t matches = 0;
      for (const auto& name : outputs.names()) matches += std::erase(wanted, name);
      if (matches > 0) factors.push_back(qfactor_of(*node.table, scope(net.inputs_of(node)), outputs));
    }
    if (!wanted.empty())
      throw Error(Code::unbound, fmt::format("no box of `{}` produces `{}`", title(), wanted[0]))
          .hint("its `qbn` stage shows the boxes and their names");
    return product(factors);
  });
}

std::vector<std::string> Model::names(const std::string& slice) const {
  return session_->work({}, [&] {
    const auto& expr = session_->expression(slice, "<input>");
    const auto* indexed = expr.as<syntax::Index>();
    const auto* base = (indexed != nullptr ? *indexed->target : expr).as<syntax::Word>();
    if (base == nullptr) throw Error(Code::syntax, expr.span, "expected a name or a slice");
    std::vector<Value> indices;
    for (std::size_t i = 0; indexed != nullptr && i < indexed->indices.size(); ++i)
      indices.push_back(Evaluator().evaluate(indexed->indices[i], session_->file().scope()));
    std::vector<std::string> texts;
    for (const auto& name : indexed_names(base->text, indices)) texts.push_back(name.text());
    return texts;
  });
}

QFactor Model::factor(const std::string& names, const std::string& table, const Context& context) const {
  auto& session = *session_;
  return session.work(context, [&] {
    // The names are a sequent's, and only a declaration has one.
    const auto module = syntax::parse_module(
        session.sources.add("<input>", fmt::format("box factor : |- {} = qcpt 1;", names)),
        session.diagnostics);
    if (!session.diagnostics.empty()) throw AlreadyReported();
    const auto& box = std::get<syntax::Net>(module.declarations[0].node);
    const auto& expr = session.expression(table, "<input>");
    const Heading heading({.syntax = &box}, "", session.file().scope(), session.program.options.observer);
    std::vector<Named> classical;
    for (std::uint32_t i = 0; i < heading.sequent.names.size(); ++i)
      if (const auto sort = heading.sequent.names[i].sort; !sort.is_quantum()) classical.push_back({i, sort});
    const auto scope = scope_of(heading.sequent.names);
    check_scope(scope);
    SequentNames<RowNames> rows(heading.sequent.names);
    std::vector<Eigen::MatrixXcd> matrices;
    rows.each_row(classical, limits::table, [&] {
      const auto matrix = Evaluator(&rows).evaluate(expr, heading.scope, [](const Value& value) {
        return value.number() != nullptr ? Matrix(1, 1, {*value.number()}) : as_square(value);
      });
      matrices.emplace_back(view(matrix));
    });
    return QFactor(scope, matrices);
  });
}

}  // namespace qpn
