#include "qpn/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/access.hpp"
#include "base/linear/eigen_view.hpp"
#include "base/text.hpp"
#include "language/elaborate/table_writer.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "proofnet/assemble/net_builder.hpp"

namespace qpn {
namespace {

using syntax::BoxKind;

std::vector<Variable> variables_of(const FactorScope& scope) {
  std::vector<Variable> variables;
  for (const auto& variable : scope.variables) {
    if (variable.labels.empty() ||
        std::set(variable.labels.begin(), variable.labels.end()).size() != variable.labels.size())
      throw Error(Code::sort, fmt::format("`{}` needs one or more labels, all different", variable.name));
    std::vector<Label> labels;
    for (const auto& label : variable.labels) labels.emplace_back(label);
    variables.push_back({Name(Symbol(variable.name)), Sort::of(labels)});
  }
  for (const auto& system : scope.systems) {
    if (system.dimension == 0)
      throw Error(Code::sort, fmt::format("`{}` needs a dimension of at least 1", system.name));
    check_size(static_cast<double>(system.dimension));
    variables.push_back({Name(Symbol(system.name)), Sort::qudit(system.dimension)});
  }
  return variables;
}

Value value_of(const Eigen::MatrixXcd& matrix) { return finite(from_eigen(matrix)); }

Value value_of(const std::vector<Eigen::MatrixXcd>& matrices) {
  ListBuilder list;
  for (const auto& matrix : matrices) list.add(value_of(matrix));
  return std::move(list).finish();
}

/// A factor's names must all differ, though a box may give an output the name of an input.
FactorScope renamed_apart(FactorScope outputs) {
  for (auto& variable : outputs.variables) variable.name += " (output)";
  for (auto& system : outputs.systems) system.name += " (output)";
  return outputs;
}

}  // namespace

/// Keeps the links until `finish`, since the one builder of nets starts from the sequent.
class Builder::State {
 public:
  State(std::string title, const std::vector<Variable>& inputs)
      : title_(std::move(title)), input_count_(inputs.size()) {
    bind(inputs);
    if (latest_.size() != inputs.size()) throw Error(Code::sequent, "an input is listed twice");
  }

  [[nodiscard]] std::vector<Variable> variables(const Names& names) const {
    std::vector<Variable> found;
    for (const auto binding : find(names)) found.push_back(bindings_[binding]);
    return found;
  }

  /// `row` gives what the expression of a box of this kind would, on each row of its classical inputs.
  void box(BoxKind kind, const Names& inputs, const std::vector<Variable>& outputs, std::size_t rows,
           const std::function<Value(std::size_t)>& row) {
    const auto taken = variables(inputs);
    std::vector<Named> reads;
    Shape shape;
    for (const auto& input : taken) {
      shape.add_input(input.sort);
      if (!input.sort.is_quantum()) reads.push_back({0, input.sort});
    }
    TableWriter writer(kind, {}, {}, taken, outputs);
    if (rows != shape.rows())
      throw Error(Code::qcpt, fmt::format("the classical inputs have {} together, but the table has {}",
                                          counted(shape.rows(), "value"), counted(rows, "row")));
    for (std::size_t i = 0; i < rows; ++i) writer.add(row(i));
    auto table = std::make_shared<const Table>(std::move(writer).finish(reads, ""));
    links_.push_back({std::move(table), nullptr, find(inputs), bind(outputs)});
  }

  void call(const Instance& callee, const Names& inputs, const Names& outputs) {
    auto results = callee.signature.outputs;
    if (inputs.size() != callee.signature.inputs.size() || outputs.size() != results.size())
      throw Error(Code::arity, fmt::format("`{}` has {} and {}", callee.title(),
                                           counted(callee.signature.inputs.size(), "input"),
                                           counted(results.size(), "output")));
    check_sorts(inputs, callee.signature.inputs);
    for (std::size_t i = 0; i < results.size(); ++i) results[i].name = Name(Symbol(outputs[i]));
    links_.push_back({nullptr, callee.component, find(inputs), bind(results)});
  }

  void discard(const std::string& name) { links_.push_back({nullptr, nullptr, find({name}), {}}); }

  void check_sorts(const Names& names, std::span<const Variable> wanted) const {
    const auto given = variables(names);
    for (std::size_t i = 0; i < given.size(); ++i)
      if (given[i].sort != wanted[i].sort)
        throw Error(Code::sort, fmt::format("`{}` is a `{}`, but a `{}` is needed", names[i],
                                            given[i].sort.text(), wanted[i].sort.text()));
  }

  Built build(const Names& outputs, Diagnostics& diagnostics) const {
    const auto results = find(outputs);
    if (std::set(results.begin(), results.end()).size() != results.size())
      throw Error(Code::sequent, "an output is listed twice");
    NetBuilder builder(title_, sequent(results), {});
    std::vector<WireId> wires;
    wires.reserve(bindings_.size());
    for (const auto& binding : bindings_) wires.push_back(builder.wire(binding, {}));
    const auto uses = [&](std::span<const std::size_t> bindings) {
      std::vector<Use> result;
      for (const auto binding : bindings) result.push_back({wires[binding], {}});
      return result;
    };
    for (const auto& link : links_) {
      const auto made = link.outputs.empty() ? std::span<const WireId>()
                                             : std::span(wires).subspan(link.outputs[0], link.outputs.size());
      if (link.table)
        builder.box(link.table, uses(link.inputs), made, {});
      else if (link.callee)
        builder.call(link.callee, uses(link.inputs), made, {});
      else
        builder.discard(uses(link.inputs)[0]);
    }
    return std::move(builder).finish(std::span(wires).first(input_count_), uses(results), diagnostics);
  }

 private:
  /// A box, a call or, with neither, a discard.
  struct Step {
    TablePtr table;
    ComponentPtr callee;
    std::vector<std::size_t> inputs, outputs;
  };

  [[nodiscard]] std::vector<std::size_t> find(const Names& names) const {
    std::vector<std::size_t> found;
    for (const auto& name : names) {
      const auto latest = latest_.find(name);
      if (latest == latest_.end())
        throw Error(Code::unbound, fmt::format("nothing has produced `{}` so far", name));
      found.push_back(latest->second);
    }
    return found;
  }

  std::vector<std::size_t> bind(const std::vector<Variable>& variables) {
    std::vector<std::size_t> made;
    for (const auto& variable : variables) {
      made.push_back(latest_[variable.name.text()] = bindings_.size());
      bindings_.push_back(variable);
    }
    return made;
  }

  /// An output that has the name of an input which it replaces is primed.
  [[nodiscard]] Sequent sequent(std::span<const std::size_t> results) const {
    Sequent result;
    std::set<std::string> taken;
    for (std::size_t input = 0; input < input_count_; ++input) {
      result.names.push_back(bindings_[input]);
      result.conclusions.push_back(result.formulas.atom(NameId(input), Sign::negative));
      taken.insert(bindings_[input].name.text());
    }
    std::vector<FormulaId> atoms;
    for (const auto binding : results) {
      atoms.push_back(result.formulas.atom(NameId(binding < input_count_ ? binding : result.names.size()),
                                           Sign::positive));
      if (binding < input_count_) continue;
      auto name = bindings_[binding].name.text();
      while (!taken.insert(name).second) name += '\'';
      result.names.push_back({Name(Symbol(name)), bindings_[binding].sort});
    }
    if (!atoms.empty()) result.conclusions.push_back(result.formulas.join(Formulas::Kind::tensor, atoms));
    return result;
  }

  std::string title_;
  std::size_t input_count_;
  std::vector<Variable> bindings_;
  std::unordered_map<std::string, std::size_t> latest_;
  std::vector<Step> links_;
};

Builder::Builder(std::string title, const FactorScope& inputs) {
  checked([&] { state_ = std::make_unique<State>(std::move(title), variables_of(inputs)); });
}
Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

Builder& Builder::cpt(const RandomVariable& output, const Names& parents, const Eigen::MatrixXd& rows) {
  checked([&] {
    const auto table = value_of(rows.cast<Complex>());
    state_->box(BoxKind::cpt, parents, variables_of({{output}}), table.size(),
                [&](std::size_t row) { return table.at(row); });
  });
  return *this;
}

Builder& Builder::state(const std::vector<QuantumSystem>& outputs, const Eigen::MatrixXcd& ket_or_density) {
  checked([&] {
    state_->box(BoxKind::state, {}, variables_of({{}, outputs}), 1,
                [&](std::size_t) { return finite(ket_or_matrix(from_eigen(ket_or_density))); });
  });
  return *this;
}

Builder& Builder::unitary(const Names& systems, const Eigen::MatrixXcd& matrix) {
  checked([&] {
    state_->box(BoxKind::unitary, systems, state_->variables(systems), 1,
                [&](std::size_t) { return value_of(matrix); });
  });
  return *this;
}

Builder& Builder::channel(const Names& systems, const std::vector<Eigen::MatrixXcd>& kraus_operators) {
  checked([&] {
    state_->box(BoxKind::kraus, systems, state_->variables(systems), 1,
                [&](std::size_t) { return value_of(kraus_operators); });
  });
  return *this;
}

Builder& Builder::measure(const RandomVariable& output, const Names& systems,
                          const std::vector<Eigen::MatrixXcd>& effects) {
  checked([&] {
    state_->box(BoxKind::povm, systems, variables_of({{output}}), 1,
                [&](std::size_t) { return value_of(effects); });
  });
  return *this;
}

Builder& Builder::add(const Instrument& instrument) {
  checked([&] {
    const auto inputs = instrument.inputs.names();
    state_->check_sorts(inputs, variables_of(instrument.inputs));
    const auto outputs = variables_of(instrument.outputs);
    const auto table = to_qcpt({instrument.inputs, renamed_apart(instrument.outputs), instrument.operations});
    const auto outcomes = instrument.outputs.values();
    state_->box(BoxKind::qcpt, inputs, outputs, instrument.inputs.values(), [&](std::size_t row) {
      std::vector<Eigen::MatrixXcd> matrices;
      for (std::size_t outcome = 0; outcome < outcomes; ++outcome)
        matrices.push_back(table.matrix(row * outcomes + outcome));
      return instrument.outputs.variables.empty() ? value_of(matrices[0]) : value_of(matrices);
    });
  });
  return *this;
}

Builder& Builder::call(const Net& callee, const Names& inputs, const Names& outputs) {
  checked([&] { state_->call(*Access::instance(callee), inputs, outputs); });
  return *this;
}

Builder& Builder::discard(const std::string& name) {
  checked([&] { state_->discard(name); });
  return *this;
}

Net Builder::finish(const Names& outputs, const ModelOptions& options) const {
  auto session = std::make_shared<Session>(session_options_of(options));
  const auto built = session->work({}, [&] { return state_->build(outputs, session->diagnostics); });
  return Access::net(std::move(session), std::make_shared<const Instance>(built.component));
}

}  // namespace qpn
