#include "random_net.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

namespace qpn::test {
namespace {

constexpr std::size_t most_boxes = 30;
constexpr std::size_t most_names = 6;

bool is_qubit(char name) { return std::islower(name) != 0; }

/// One attempt at a net. Most have a cycle.
class Attempt {
 public:
  Attempt(std::mt19937& random, const std::vector<RandomNet>& callees) : random_(random) {
    for (std::size_t n = 1 + random_() % 3; n > 0; --n) plan_statement(callees);
    for (Statement& statement : statements_) {
      if (random_() % 4 == 0) available_ += statement.outputs;
      for (char& input : statement.inputs) input = take(is_qubit(input));
      available_ += statement.outputs;
    }
    plan_sequent();
  }

  std::optional<RandomNet> build(const TableMaker& make_table) {
    if (postfix(sequent_).names.size() > most_names) return std::nullopt;
    Sketch sketch(sequent_);
    for (Statement& statement : statements_) {
      if (statement.callee != nullptr) {
        sketch.call(statement.outputs, statement.callee->component, statement.inputs);
      } else {
        statement.table = make_table(statement.inputs, statement.outputs);
        sketch.box(statement.outputs, statement.inputs, statement.table);
      }
    }
    for (const char name : discarded_) sketch.discard(name);
    Diagnostics diagnostics;
    const Built built = sketch.finish(diagnostics);
    if (!built.correct) return std::nullopt;
    RandomNet net{built.component, substitute(*built.component)};
    return net.boxes.nodes.size() <= most_boxes ? std::optional(net) : std::nullopt;
  }

 private:
  struct Statement {
    const RandomNet* callee = nullptr;
    TablePtr table;
    std::string inputs;
    std::string outputs;
  };

  char fresh(bool quantum) { return quantum ? next_qubit_++ : next_bit_++; }

  /// The inputs get only their kinds for now.
  void plan_statement(const std::vector<RandomNet>& callees) {
    Statement statement;
    if (!callees.empty() && random_() % 2 == 0) {
      statement.callee = &callees[random_() % callees.size()];
      const Component& callee = *statement.callee->component;
      statement.inputs = letters(callee.sequent, callee.inputs);
      statement.outputs = letters(callee.sequent, callee.outputs);
    } else {
      for (std::size_t n = random_() % 3; n > 0; --n) statement.inputs += "Xq"[random_() % 2];
      for (std::size_t n = 1 + random_() % 2; n > 0; --n) statement.outputs += "Xq"[random_() % 2];
    }
    for (char& output : statement.outputs) output = fresh(is_qubit(output));
    statements_.push_back(statement);
  }

  /// An available name, or else a new input.
  char take(bool quantum) {
    std::ranges::shuffle(available_, random_);
    auto found = std::ranges::find_if(available_, [&](char name) {
      return is_qubit(name) == quantum && used_.find(name) == std::string::npos;
    });
    if (found == available_.end() || random_() % 5 == 0) {
      inputs_ += fresh(quantum);
      found = available_.insert(available_.end(), inputs_.back());
    }
    if (quantum) used_ += *found;
    return *found;
  }

  void plan_sequent() {
    if (random_() % 4 == 0) {
      inputs_ += fresh(random_() % 2 == 0);
      available_ += inputs_.back();
    }
    std::vector<std::string> formulas;
    for (const char name : inputs_) formulas.push_back({name, '-'});
    for (const char name : available_) {
      if (used_.find(name) != std::string::npos) continue;
      if (random_() % 3 != 0) {
        formulas.push_back({name});
      } else {
        discarded_ += name;
      }
      if (is_qubit(name)) used_ += name;
    }
    while (formulas.size() > 1 && random_() % 5 != 0) {
      std::ranges::shuffle(formulas, random_);
      formulas.front() += formulas.back() + "*|"[random_() % 2];
      formulas.pop_back();
    }
    for (const std::string& formula : formulas) sequent_ += formula;
  }

  [[nodiscard]] Qbn substitute(const Component& component) const {
    Qbn qbn{component.sequent.names, {}, {}, component.inputs, component.outputs};
    const auto add_name = [&](const Variable& variable) {
      qbn.names.push_back(variable);
      return static_cast<NameId>(qbn.names.size() - 1);
    };
    std::map<char, NameId> ids;
    for (const NameId id : IdRange<NameId>{qbn.names.size()}) ids[qbn.names[index(id)].name.text()[0]] = id;
    const auto names_of = [&](const std::string& names) {
      std::vector<NameId> found;
      for (const char name : names)
        found.push_back(ids.contains(name) ? ids[name] : ids[name] = add_name(letter(name)));
      return found;
    };
    for (const Statement& statement : statements_) {
      const std::vector<NameId> inputs = names_of(statement.inputs);
      const std::vector<NameId> outputs = names_of(statement.outputs);
      if (statement.callee == nullptr) {
        qbn.add_node(statement.table, inputs, outputs);
        continue;
      }
      // The callee gets names of its own, and identity boxes lead in and out of it.
      Qbn callee = statement.callee->boxes;
      const std::size_t shift = qbn.names.size();
      for (const Variable& variable : callee.names) add_name(variable);
      for (auto* names : {&callee.ports, &callee.inputs, &callee.outputs}) {
        for (NameId& name : *names) name = static_cast<NameId>(index(name) + shift);
      }
      for (const Qbn::Node& node : callee.nodes)
        qbn.add_node(node.table, callee.inputs_of(node), callee.outputs_of(node));
      const auto copy = [&](NameId from, NameId to) {
        qbn.add_node(identity_table(qbn.names[index(to)].sort), {&from, 1}, {&to, 1});
      };
      for (std::size_t i = 0; i < inputs.size(); ++i) copy(inputs[i], callee.inputs[i]);
      for (std::size_t i = 0; i < outputs.size(); ++i) copy(callee.outputs[i], outputs[i]);
    }
    return qbn;
  }

  std::mt19937& random_;
  std::vector<Statement> statements_;
  std::string available_;
  std::string inputs_;
  /// The qubits that have their one use.
  std::string used_;
  std::string discarded_;
  std::string sequent_;
  char next_bit_ = 'A';
  char next_qubit_ = 'a';
};

}  // namespace

std::vector<RandomNet> random_nets(std::mt19937& random, std::size_t count, const TableMaker& make_table) {
  std::vector<RandomNet> nets;
  while (nets.size() < count) {
    if (auto net = Attempt(random, nets).build(make_table)) nets.push_back(std::move(*net));
  }
  return nets;
}

}  // namespace qpn::test
