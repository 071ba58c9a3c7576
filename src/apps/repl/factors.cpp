#include "apps/repl/factors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/ids.hpp"
#include "base/limits.hpp"
#include "base/linear/eigen_view.hpp"
#include "language/elaborate/rows.hpp"
#include "language/elaborate/sequents.hpp"
#include "language/value/convert.hpp"
#include "qbn/qfactors.hpp"
#include "query/semantic_factor.hpp"
#include "syntax/parse.hpp"
#include "write/emit/stage.hpp"
#include "write/render/render.hpp"

namespace qpn::repl {
namespace {

using Surroundings = Factors::Surroundings;

/// Splits at the commas and spaces that are outside brackets.
std::vector<std::string> items_of(std::string_view text) {
  std::vector<std::string> items{""};
  int depth = 0;
  bool is_quoted = false;
  for (const char letter : text) {
    is_quoted ^= letter == '`';
    if (!is_quoted) depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    if (depth == 0 && !is_quoted && (letter == ' ' || letter == ','))
      items.emplace_back();
    else
      items.back() += letter;
  }
  std::erase(items, "");
  return items;
}

/// The names that `X`, `q[0..2]` and the like stand for, as a factor spells them.
std::vector<std::string> names_of(const Surroundings& around, std::span<const std::string> items) {
  std::vector<std::string> names;
  for (const auto& item : items) {
    const auto expr = syntax::parse_expression(around.session.sources.add("<input>", item));
    const auto* indexed = expr.as<syntax::Index>();
    const auto* base = (indexed != nullptr ? *indexed->target : expr).as<syntax::Word>();
    if (base == nullptr) throw Error(Code::syntax, expr.span, "expected a name or a slice");
    std::vector<Value> indices;
    for (std::size_t i = 0; indexed != nullptr && i < indexed->indices.size(); ++i)
      indices.push_back(Evaluator().evaluate(indexed->indices[i], around.session.file().scope()));
    for (const auto& name : indexed_names(base->text, indices)) names.push_back(name.text());
  }
  return names;
}

Result table_of(const FactorScope& scope) {
  Result table{.target_count = scope.variables.size()};
  for (const auto& variable : scope.variables) {
    std::vector<Label> labels;
    for (const auto& label : variable.labels) labels.emplace_back(label);
    table.names.push_back({Name(Symbol(variable.name)), Sort::of(labels)});
  }
  for (const auto& system : scope.systems) table.qubits.push_back(system.name);
  return table;
}

/// The product of the boxes of the current net that produce these names.
QFactor sub_network(const Surroundings& around, std::vector<std::string> wanted) {
  const auto net = named_qbn(*around.current_net()->component);
  const auto scope = [&](std::span<const NameId> names) {
    std::vector<Variable> variables;
    for (const auto name : names) variables.push_back(net.names[index(name)]);
    return scope_of(variables);
  };
  std::vector<QFactor> factors;
  for (const auto& node : net.nodes) {
    const auto outputs = scope(net.outputs_of(node));
    std::size_t matches = 0;
    for (const auto& name : outputs.names()) matches += std::erase(wanted, name);
    if (matches > 0) factors.push_back(qfactor_of(*node.table, scope(net.inputs_of(node)), outputs));
  }
  if (!wanted.empty())
    throw Error(Code::unbound, fmt::format("no box of the current net produces `{}`", wanted[0]))
        .hint("`:qbn` shows its boxes and their names");
  return product(factors);
}

/// A factor from `names = expr`, where the expression gives a number or a matrix for each row.
QFactor typed_in(const Surroundings& around, const std::string& names, const std::string& table) {
  auto& session = around.session;
  const auto reports = session.diagnostics.reports();
  const auto module = syntax::parse_module(
      session.sources.add("<input>", fmt::format("box factor : |- {} = qcpt {};", names, table)),
      session.diagnostics);
  if (session.diagnostics.reports() != reports) throw AlreadyReported();
  const auto& box = std::get<syntax::Net>(module.declarations[0].node);
  const Heading heading({.syntax = &box}, "", session.file().scope(), session.program.options.observer);
  std::vector<Named> classical;
  for (std::uint32_t i = 0; i < heading.sequent.names.size(); ++i)
    if (const auto sort = heading.sequent.names[i].sort; !sort.is_quantum()) classical.push_back({i, sort});
  const auto scope = scope_of(heading.sequent.names);
  check_scope(scope);
  SequentNames<RowNames> rows(heading.sequent.names);
  std::vector<Eigen::MatrixXcd> matrices;
  rows.each_row(classical, limits::table, [&] {
    const auto matrix = Evaluator(&rows).evaluate(
        std::get<syntax::BoxBody>(box.body).expr, heading.scope, [](const Value& value) {
          return value.number() != nullptr ? Matrix(1, 1, {*value.number()}) : as_square(value);
        });
    matrices.emplace_back(view(matrix));
  });
  return {scope, matrices};
}

}  // namespace

class Factors::Store {
 public:
  QFactor evaluate(const Surroundings& around, const std::string& text) const {
    auto items = items_of(text);
    if (items.empty()) return of_net(around, around.current_net());
    const auto word = items[0].substr(items[0].starts_with(':') ? 1 : 0);
    auto rest = std::span(items).subspan(1);
    if (word == "boxes" && !rest.empty()) return sub_network(around, names_of(around, rest));
    if (word == "factor" && items[0] != word)
      return evaluate(around, fmt::format("{}", fmt::join(rest, " ")));
    if (word == "product") {
      // From the left, since the product is associative only if no qubit is in three factors.
      if (rest.size() < 2) throw Error(Code::arity, "`product` takes two or more factors");
      QFactor total;
      for (const auto& item : rest) total = product(total, operand(around, item));
      return total;
    }
    if (word == "sum") {
      if (rest.size() < 2)
        throw Error(Code::arity, "`sum` takes a factor and the names to sum out, as in `:sum f over X, q`");
      return sum_out(operand(around, rest[0]),
                     names_of(around, rest.subspan(rest[1] == "over" && rest.size() > 2 ? 2 : 1)));
    }
    return operand(around, text);
  }

  std::string keep(const Surroundings& around, const std::string& name, QFactor factor) {
    const auto& scope = factor.scope();
    auto result = table_of(scope);
    for (std::size_t i = 0; i < scope.values(); ++i)
      result.values.add(scope.systems.empty() ? Value(factor.entries()[i]) : Value(matrix_at(factor, i)));
    result.query = fmt::format("({})", fmt::join(scope.names(), ", "));
    result.net_title = name;
    factors["it"] = factors[name] = std::move(factor);
    return result_text(result, around.terminal);
  }

  static QFactor of_net(const Surroundings& around, const InstancePtr& net) {
    return semantic_factor(*net, around.session.engine);
  }

  std::map<std::string, QFactor> factors;

 private:
  [[nodiscard]] QFactor operand(const Surroundings& around, const std::string& text) const {
    const auto found = factors.find(items_of(text)[0]);
    return found != factors.end() && items_of(text).size() == 1
               ? found->second
               : of_net(around, around.session.net(text, "<input>"));
  }
};

Factors::Factors() : store_(std::make_unique<Store>()) {}
Factors::~Factors() = default;

std::string Factors::show(const Surroundings& around, const std::string& operand) {
  return store_->keep(around, "it", store_->evaluate(around, operand));
}

std::string Factors::let(const Surroundings& around, const std::string& definition) {
  const auto equals = definition.find('='), colon = std::min(definition.find(':'), equals);
  const auto name = items_of(definition.substr(0, colon));
  if (equals == std::string::npos || name.size() != 1)
    throw Error(Code::syntax, "write `:let NAME = FACTOR`, or `:let NAME : NAMES = TABLE`")
        .hint("`:help` lists the forms of a factor");
  auto value = definition.substr(equals + 1);
  value.erase(value.find_last_not_of("; ") + 1);
  return store_->keep(around, name[0],
                      colon < equals
                          ? typed_in(around, definition.substr(colon + 1, equals - colon - 1), value)
                          : store_->evaluate(around, value));
}

std::string Factors::kraus(const Surroundings& around, const std::string& net_text) {
  const auto net = net_text.empty() ? around.current_net() : around.session.net(net_text, "<input>");
  const auto factor = Store::of_net(around, net);
  auto outputs = factor.scope().names();
  for (const auto& input : net->signature.inputs) std::erase(outputs, input.name.text());
  const auto instrument = to_instrument(factor, outputs);
  const auto rows = table_of(joined(instrument.inputs, instrument.outputs));
  auto text =
      around.terminal.paint(Terminal::Ink::bold, printable(net->title() + " : " + describe(net->sequent()))) +
      "\n";
  for (std::size_t row = 0; row < instrument.operations.size(); ++row) {
    const auto& operators = instrument.operations[row];
    if (!rows.names.empty())
      text +=
          fmt::format("{}:{}\n", printable(rows.labels_text(row)), operators.empty() ? " impossible" : "");
    for (std::size_t i = 0; i < operators.size(); ++i)
      text += fmt::format(" K{} =\n{}", i, value_text(from_eigen(operators[i])));
  }
  return text;
}

std::vector<std::string> Factors::names() const {
  std::vector<std::string> result;
  for (const auto& entry : store_->factors) result.push_back(entry.first);
  return result;
}

}  // namespace qpn::repl
