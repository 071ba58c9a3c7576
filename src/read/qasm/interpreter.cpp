#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "read/qasm/gate_expander.hpp"

namespace qpn::formats {
namespace qasm {
namespace {

using Numbers = std::vector<std::uint32_t>;

/// Runs a program's statements, recording what they do to qubits.
class Interpreter {
 public:
  void run_top_level(Statement& statement) {
    recorder_.place = statement.span;
    const auto* const declaration = std::get_if<Declaration>(&statement.form);
    if (auto* const definition = std::get_if<Definition>(&statement.form))
      gates_.define(std::move(*definition));
    else if (declaration != nullptr && is_register(*declaration))
      declare_register(*declaration);
    else
      run(statement);
  }

  Circuit finish(const SourceFile& file) && {
    auto& circuit = recorder_.circuit;
    if (circuit.qubit_count == 0 && circuit.bits.empty())
      throw Error(Code::import, file.span(0, 0), "this file declares no qubits and no bits");
    for (const auto& entry : physical_qubits_) circuit.qubit_registers.push_back(entry.second);
    return std::move(circuit);
  }

 private:
  static bool holds_qubits(const Declaration& declaration) {
    return declaration.type.text == "qreg" || declaration.type.text == "qubit";
  }
  static bool is_register(const Declaration& declaration) {
    return holds_qubits(declaration) || declaration.type.text == "creg" || declaration.type.text == "bit";
  }

  /// The numbers of `size` new qubits or bits.
  Numbers allocate(bool qubits, std::size_t size) {
    auto& circuit = recorder_.circuit;
    const std::size_t first = qubits ? circuit.qubit_count : circuit.bits.size();
    if (first + size > most_bits)
      throw Error(Code::limit, recorder_.place,
                  fmt::format("the circuit has more than {} {}", most_bits, qubits ? "qubits" : "bits"));
    if (qubits)
      circuit.qubit_count += size;
    else
      circuit.bits.resize(first + size);
    Numbers numbers(size);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
  }

  void declare_register(const Declaration& declaration) {
    const bool qubits = holds_qubits(declaration);
    auto members =
        allocate(qubits, declaration.size.given() ? names_.integer(declaration.size, 0, most_bits) : 1);
    if (!members.empty())
      (qubits ? recorder_.circuit.qubit_registers : recorder_.circuit.bit_registers)
          .push_back({std::string(declaration.name.text), members.front(),
                      static_cast<std::uint32_t>(members.size()), declaration.size.given(),
                      declaration.name.span});
    names_.declare(declaration.name,
                   {qubits ? Binding::Kind::qubits : Binding::Kind::bits, std::move(members)});
  }

  /// Appends the qubits of an operand. A physical qubit, such as `$3`, needs no declaration.
  void select_qubits(const Operand& operand, Numbers& out) {
    if (!operand.name.text.starts_with('$')) return names_.select(operand, Binding::Kind::qubits, out);
    const auto number = Scanner(operand.name.text.substr(1), operand.span).count("the number of a qubit");
    const auto [entry, fresh] = physical_qubits_.try_emplace(number);
    if (fresh)
      entry->second = {fmt::format("${}", number), allocate(true, 1).front(), 1, false, operand.span};
    out.push_back(entry->second.first);
  }

  void run(const Statement& statement) {
    recorder_.place = statement.span;
    recorder_.spend(1);
    std::visit([&](const auto& form) { run(form); }, statement.form);
  }

  void run(const Block& block) {
    const Evaluator::Scope scope(names_);
    for (const auto& statement : block) run(statement);
  }

  void run_if(Signal condition, const Block& block) {
    // A block that cannot run may have indices that make sense only when it can.
    if (block.empty() || (condition == Signal::constant(false) && loop_depth_ > 0)) return;
    const auto outer = std::exchange(condition_, recorder_.both(condition_, condition));
    run(block);
    condition_ = outer;
  }

  static void run(const Definition& definition) {
    throw unsupported(definition.name.span, "gate definitions inside a block");
  }

  void run(const Declaration& declaration) {
    if (is_register(declaration))
      throw unsupported(declaration.name.span, "registers declared inside a block");
    const std::size_t width = declaration.size.given() ? names_.integer(declaration.size, 1, most_bits) : 0;
    names_.declare(declaration.name, {.value = converted(0.0, declaration.type, width, recorder_),
                                      .type = declaration.type,
                                      .width = width,
                                      .condition = condition_});
  }

  void run(const Alias& alias) {
    const auto first = alias.parts.front().name;
    const bool bits = names_.has(first.text) && names_.find(first).kind == Binding::Kind::bits;
    Binding binding{bits ? Binding::Kind::bits : Binding::Kind::qubits};
    for (const auto& part : alias.parts)
      bits ? names_.select(part, binding.kind, binding.members) : select_qubits(part, binding.members);
    names_.declare(alias.name, std::move(binding));
  }

  void run(const GateCall& call) {
    selected_.clear();
    ends_.clear();
    std::size_t repeats = 1;
    for (const auto& operand : call.operands) {
      const auto start = selected_.size();
      select_qubits(operand, selected_);
      ends_.push_back(selected_.size());
      const auto size = selected_.size() - start;
      if (size != 1 && repeats != 1 && size != repeats)
        throw Error(
            Code::import, operand.span,
            fmt::format("this has {}, but an earlier register has {}", counted(size, "qubit"), repeats));
      if (size != 1) repeats = size;
    }
    qubits_.resize(ends_.size());
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
      for (std::size_t i = 0, start = 0; i < ends_.size(); start = ends_[i++])
        qubits_[i] = selected_[start + (ends_[i] - start > 1 ? repeat : 0)];
      gates_.call(call, qubits_, condition_);
    }
  }

  void run(const Measurement& measurement) {
    Numbers qubits;
    select_qubits(measurement.qubits, qubits);
    if (!measurement.bits) {
      for (const auto qubit : qubits) recorder_.measure(qubit, condition_, {});
      return;
    }
    Numbers bits;
    names_.select(*measurement.bits, Binding::Kind::bits, bits);
    if (bits.size() != qubits.size())
      throw Error(Code::import, recorder_.place,
                  fmt::format("this measures {} into {}", counted(qubits.size(), "qubit"),
                              counted(bits.size(), "bit")));
    for (std::size_t i = 0; i < bits.size(); ++i) {
      auto& bit = recorder_.circuit.bits[bits[i]];
      bit = recorder_.measure(qubits[i], condition_, bit);
    }
  }

  void run(const Assignment& assignment) {
    const auto& [target, expression] = assignment;
    auto value = names_.value(expression);
    auto& variable = names_.find(target.name);
    if (variable.kind != Binding::Kind::variable || !target.part.items.empty()) {
      Numbers members;
      names_.select(target, Binding::Kind::bits, members);
      const auto bits = as_bits(value, expression.span);
      for (std::size_t i = 0; i < members.size(); ++i) {
        auto& bit = recorder_.circuit.bits[members[i]];
        bit = recorder_.choose(condition_, bit_at(bits, i), bit);
      }
      return;
    }
    value = converted(std::move(value), {variable.type.text, expression.span}, variable.width, recorder_);
    if (condition_ == variable.condition) {
      variable.value = std::move(value);
    } else if (condition_ != Signal::constant(false)) {
      const auto old = as_bits(variable.value, target.span);
      auto bits = as_bits(value, expression.span);
      bits.resize(std::max(bits.size(), old.size()));
      recorder_.spend(bits.size());
      for (std::size_t i = 0; i < bits.size(); ++i)
        bits[i] = recorder_.choose(condition_, bits[i], bit_at(old, i));
      variable.value = std::move(bits);
    }
  }

  void run(const Instruction& instruction) {
    Numbers qubits;
    for (const auto& operand : instruction.operands) select_qubits(operand, qubits);
    if (instruction.resets)
      for (const auto qubit : qubits) recorder_.reset(qubit, condition_);
  }

  void run(const Branch& branch) {
    const auto holds = as_truth(names_.value(branch.condition), recorder_);
    run_if(holds, branch.when_true);
    run_if(!holds, branch.when_false);
  }

  void run(const Switch& choice) {
    const auto subject = names_.value(choice.subject);
    auto taken = Signal::constant(false);
    for (const auto& [values, body] : choice.cases) {
      auto matches = Signal::constant(values.empty());
      for (const auto& value : values) {
        if (const auto* const bits = std::get_if<Bits>(&subject)) recorder_.spend(bits->size());
        const auto same = apply_binary({"==", value.span}, subject, names_.value(value), recorder_);
        matches = recorder_.either(matches, as_truth(same, recorder_));
      }
      run_if(values.empty() ? !taken : recorder_.both(matches, !taken), body);
      taken = recorder_.either(taken, matches);
    }
  }

  void run(const Loop& loop) {
    const auto place = recorder_.place;
    std::vector<double> members;
    if (loop.values.is_set)
      for (const auto& item : loop.values.items) members.push_back(names_.number(item));
    const auto range = loop.values.is_set ? Range{0, 1, std::ssize(members)} : names_.range(loop.values);

    const Evaluator::Scope scope(names_);
    auto& variable = names_.declare(loop.name, {.type = {"float", loop.name.span}, .condition = condition_});
    const auto work_before = recorder_.work();
    ++loop_depth_;
    for (std::int64_t done = 0; done < range.count;) {
      check_interrupt();
      variable.value = members.empty() ? static_cast<double>(range.first + done * range.step) : members[done];
      run(loop.body);
      recorder_.place = place;
      recorder_.spend(1);
      // A loop that is on course to pass the limit several times over is refused now rather than then.
      const auto each = static_cast<double>(recorder_.work() - work_before) / static_cast<double>(++done);
      if (done > 1 && each * static_cast<double>(range.count) > 4 * most_work) recorder_.refuse();
    }
    --loop_depth_;
  }

  Recorder recorder_;
  Evaluator names_{recorder_};
  GateExpander gates_{recorder_, names_};
  /// Where the statement at hand takes effect.
  Signal condition_ = Signal::constant(true);
  std::size_t loop_depth_ = 0;
  std::map<std::uint32_t, Circuit::Register> physical_qubits_;
  /// For a gate call: the qubits of all operands, where each operand's end, and those of one application.
  Numbers selected_;
  std::vector<std::size_t> ends_;
  Numbers qubits_;
};

}  // namespace
}  // namespace qasm

Circuit read_qasm(const SourceFile& file) {
  qasm::Interpreter interpreter;
  qasm::parse(file, [&](qasm::Statement& statement) { interpreter.run_top_level(statement); });
  return std::move(interpreter).finish(file);
}

}  // namespace qpn::formats
