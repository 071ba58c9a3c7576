// Declarations and simple statements, and the reading of a whole file.

#include "read/qasm/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/scoped_value.hpp"
#include "base/text.hpp"

namespace qpn::formats {
namespace qasm {

Interpreter::Interpreter(const Reading& reading, const Pins& pins)
    : recorder_(reading),
      memory_(recorder_, calculator_, pins),
      evaluator_(recorder_, calculator_, memory_,
                 [this](Word name, std::span<const Expression> arguments) { return call(name, arguments); }) {
}

void Interpreter::run_top_level(Statement& statement, int version) {
  evaluator_.version = version;
  recorder_.place = statement.span;
  if (auto* const definition = std::get_if<Definition>(&statement.form)) {
    gates_.define(std::move(*definition));
  } else if (auto* const subroutine = std::get_if<Subroutine>(&statement.form)) {
    const auto name = subroutine->name;
    if (const auto [entry, fresh] = subroutines_.try_emplace(name.text, std::move(*subroutine)); !fresh)
      throw Error(Code::import, name.span, fmt::format("the subroutine `{}` is defined twice", name.text))
          .related(entry->second.name.span, "first defined here");
  } else {
    run(statement);
  }
}

Circuit Interpreter::finish(const SourceFile& file) && {
  auto& circuit = recorder_.circuit;
  circuit.bits = memory_.outputs();
  if (circuit.qubit_count == 0 && circuit.bits.empty())
    throw Error(Code::import, file.span(0, 0), "this file declares no qubits and no bits");
  for (const auto& entry : evaluator_.physical_qubits()) circuit.qubit_registers.push_back(entry.second);
  return std::move(circuit);
}

void Interpreter::run(const Statement& statement) {
  // After `end`, the registers that are still to be declared are outputs all the same.
  if (recorder_.active == never &&
      !(memory_.is_global() && std::holds_alternative<Declaration>(statement.form)))
    return;
  if (depth_ > limits::nesting)
    throw Error(Code::limit, statement.span,
                fmt::format("this is nested more than {} deep", limits::nesting));
  const ScopedValue deeper(depth_, depth_ + 1);
  by_cases([&] {
    recorder_.place = statement.span;
    recorder_.spend(1);
    std::visit([&](const auto& form) { run(form); }, statement.form);
  });
}

void Interpreter::run(const Block& block) {
  const Memory::Scope scope(memory_);
  for (const auto& statement : block) run(statement);
}

void Interpreter::run(const Definition& definition) {
  throw unsupported(definition.name.span, "gate definitions inside a block");
}

void Interpreter::run(const Subroutine& subroutine) {
  throw unsupported(subroutine.name.span, "subroutines defined inside a block");
}

Place Interpreter::new_register(const Declaration& declaration) {
  const auto& [qualifier, type, name, source] = declaration;
  const bool qubits = type.holds_qubits();
  if (qubits && !memory_.is_global()) throw unsupported(name.span, "qubits declared inside a block");
  const std::uint32_t size = type.size.given() ? evaluator_.integer(type.size, 0, most_bits) : 1;
  auto place = qubits ? Place{Place::Kind::qubits, Numbers(size), {size}} : memory_.new_bits(size);
  if (qubits) std::iota(place.members.begin(), place.members.end(), evaluator_.allocate_qubits(size));
  if (size > 0 && memory_.is_global())
    (qubits ? recorder_.circuit.qubit_registers : recorder_.circuit.bit_registers)
        .push_back({std::string(name.text), place.members.front(), size, type.size.given(), name.span,
                    declared_qubits_});
  if (qubits) declared_qubits_ += size;
  return place;
}

Place Interpreter::new_place(const Declaration& declaration) {
  const auto& type = declaration.type;
  if (type.is_array && type.holds_qubits()) throw unsupported(type.keyword.span, "arrays of qubits");
  if (Type::kind_of(type.keyword.text) == Type::Kind::bits && !type.is_array &&
      (declaration.qualifier != "input" || type.holds_qubits()))
    return new_register(declaration);
  if (type.is_array && type.shape.empty())
    throw Error(Code::import, declaration.name.span, "only a parameter may leave out the sizes of an array");
  std::vector<std::uint32_t> shape;
  shape.reserve(type.shape.size());
  for (const auto& size : type.shape) shape.push_back(evaluator_.integer(size, 1, most_bits));
  auto element = evaluator_.type(type);
  // An input is taken at full precision, whether or not it is differentiated.
  if (declaration.qualifier == "input" && element.kind >= Type::Kind::angle && element.width >= 32)
    element.width = 0;
  return memory_.new_variables(element, std::move(shape), declaration.name.span);
}

Value Interpreter::input_value(const Declaration& declaration, Type type) {
  const auto name = declaration.name;
  if (recorder_.reading.inputs == nullptr)
    throw Error(Code::import, name.span, fmt::format("the input `{}` has no value", name.text));
  auto given = Value::number(recorder_.reading.inputs->input(inputs_++));
  if (type.kind == Type::Kind::duration)
    return calculator_.binary({"*", name.span}, given, literal_value({"1s", name.span}), true);
  if (type.kind >= Type::Kind::angle) return given;
  const double number = calculator_.number(given, name.span);
  if (calculator_.number(calculator_.converted(given, type, name.span), name.span) != number)
    throw Error(Code::import, name.span, fmt::format("the input `{}` cannot hold {}", name.text, number));
  return given;
}

void Interpreter::run(const Declaration& declaration) {
  const auto& [qualifier, type, name, source] = declaration;
  // A name cannot be declared once for each case.
  ++recorder_.effects;
  if (qualifier == "input" && (!memory_.is_global() || type.is_array || type.holds_qubits()))
    throw unsupported(name.span, "inputs other than global numbers");
  auto place = new_place(declaration);
  if (qualifier == "input")
    memory_.store(place, input_value(declaration, memory_.type_of(place)), name.span);
  else if (source.given() && recorder_.active != never)
    by_cases([&] { assign(place, declaration.source, declaration.source.value.span); });
  else if (type.keyword.text == "stretch" && !type.is_array)
    memory_.store(place, {.type = {Type::Kind::duration}, .ticks = NAN}, name.span);
  place.is_constant = qualifier == "const";
  memory_.declare(name, std::move(place));
}

void Interpreter::run(const Alias& alias) {
  ++recorder_.effects;
  Place joined;
  for (const auto& [name, parts, span] : alias.parts) {
    const auto part = evaluator_.place(name, parts, span);
    if (part.kind == Place::Kind::variables ||
        (joined.kind != Place::Kind::variables && part.kind != joined.kind))
      throw Error(Code::import, span, "`let` joins either qubits or bits");
    joined.kind = part.kind;
    joined.is_constant = joined.is_constant || part.is_constant;
    joined.members.insert(joined.members.end(), part.members.begin(), part.members.end());
  }
  joined.shape = {static_cast<std::uint32_t>(joined.members.size())};
  memory_.declare(alias.name, std::move(joined));
}

void Interpreter::run(const GateCall& call) {
  if (!subroutines_.empty() && subroutines_.contains(call.name.text)) {
    if (!call.modifiers.empty()) throw Error(Code::import, call.name.span, "a subroutine takes no modifiers");
    // Early drafts of the language pass qubits as they do to a gate.
    auto arguments = call.arguments;
    for (const auto& [name, parts, span] : call.operands)
      arguments.push_back({{{Term::Kind::name, name, {}, parts}}, span});
    this->call(call.name, arguments);
    return;
  }
  Numbers selected;
  selected.reserve(call.operands.size());
  Numbers ends;
  ends.reserve(call.operands.size());
  std::size_t repeats = 1;
  for (const auto& operand : call.operands) {
    const auto start = selected.size();
    evaluator_.select_qubits(operand, selected);
    ends.push_back(selected.size());
    const auto size = selected.size() - start;
    if (size != 1 && repeats != 1 && size != repeats)
      throw Error(
          Code::import, operand.span,
          fmt::format("this has {}, but an earlier register has {}", counted(size, "qubit"), repeats));
    if (size != 1) repeats = size;
  }
  if (repeats == 1) return gates_.call(call, selected);
  Numbers qubits(ends.size());
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0, start = 0; i < ends.size(); start = ends[i++])
      qubits[i] = selected[start + (ends[i] - start > 1 ? repeat : 0)];
    gates_.call(call, qubits);
  }
}

Value Interpreter::value_of(const Source& source) {
  if (!source.measured) return evaluator_.value(source.value);
  Numbers qubits;
  evaluator_.select_qubits(*source.measured, qubits);
  Bits outcomes;
  outcomes.reserve(qubits.size());
  for (const auto qubit : qubits) outcomes.push_back(memory_.outcome(qubit));
  return Value::of_register(std::move(outcomes));
}

void Interpreter::measure_into(const Operand& qubits, const Place& place, Span span) {
  if (place.kind == Place::Kind::qubits) throw Error(Code::import, span, "this is not a register of bits");
  if (place.kind != Place::Kind::bits || place.is_constant)
    return memory_.store(place, value_of({{}, qubits}), span);
  Numbers selected;
  evaluator_.select_qubits(qubits, selected);
  if (place.members.size() != selected.size())
    throw Error(Code::import, recorder_.place,
                fmt::format("this measures {} into {}", counted(selected.size(), "qubit"),
                            counted(place.members.size(), "bit")));
  for (std::size_t i = 0; i < selected.size(); ++i) memory_.measure(selected[i], place.members[i]);
}

void Interpreter::assign(const Place& place, const Source& source, Span span) {
  if (source.measured) return measure_into(*source.measured, place, span);
  memory_.store(place, evaluator_.value(source.value), span);
}

void Interpreter::run(const Measurement& measurement) {
  if (const auto& bits = measurement.bits)
    measure_into(measurement.qubits, evaluator_.place(bits->name, bits->parts, bits->span), bits->span);
  else
    value_of({{}, measurement.qubits});
}

void Interpreter::run(const Assignment& assignment) {
  const auto& [target, operation, source] = assignment;
  const auto place = evaluator_.place(target.name, target.parts, target.span);
  const auto span = target.span.through(source.value.span);
  if (operation.text.empty()) return assign(place, source, span);
  const auto right = value_of(source);
  memory_.store(place, calculator_.binary(operation, memory_.load(place, target.span), right, false), span);
}

void Interpreter::run(const Instruction& instruction) {
  Numbers qubits;
  for (const auto& operand : instruction.operands) evaluator_.select_qubits(operand, qubits);
  if (instruction.time.given()) {
    if (instruction.operands.empty() && recorder_.is_noisy()) {
      qubits.resize(recorder_.circuit.qubit_count);
      std::iota(qubits.begin(), qubits.end(), 0);
    }
    return gates_.delay(instruction.time, qubits);
  }
  if (instruction.keyword.text == "reset") gates_.reset(qubits, true);
}

void Interpreter::run(const Pragma& pragma) {
  const auto [text, span] = pragma.text;
  Scanner in(text, span);
  in.take(text.find("pragma") + 6);
  if (!in.accept("braket"))
    recorder_.circuit.warnings.push_back(
        remark(Severity::warning, span, "this pragma is for another tool, and is ignored"));
  else if (!in.accept("result") && !in.accept("verbatim"))
    throw unsupported(span, "Braket's pragmas other than `result` and `verbatim`")
        .hint("write a matrix as a gate, and noise as a noise model");
}

}  // namespace qasm

// `do` on an output bit must reach all that reads the bit's last value. Where that value was not measured,
// its readers have folded it away by the time that it is known to be the last, and so the file is read again.
Circuit read_qasm(const SourceFile& file, const Reading& reading) {
  // Each reading can bring code to life that reads further bits.
  constexpr int most_readings = 4;
  qasm::Pins pins;
  Circuit circuit;
  for (int count = 1;; ++count) {
    qasm::Interpreter interpreter(reading, pins);
    try {
      qasm::parse(file, [&](qasm::Statement& statement, int version) {
        interpreter.run_top_level(statement, version);
      });
    } catch (const Error&) {
      // The bits served as constants, as for a size.
      if (count > 1) return circuit;
      throw;
    }
    auto wanted = interpreter.wanted_pins();
    circuit = std::move(interpreter).finish(file);
    if (wanted == pins || count == most_readings) return circuit;
    pins = std::move(wanted);
  }
}

std::vector<InputName> qasm_inputs(const SourceFile& file) {
  std::vector<InputName> inputs;
  const auto last = file.text().rfind("input");
  if (last == std::string_view::npos) return inputs;
  struct Done : std::exception {};
  try {
    qasm::parse(file, [&](const qasm::Statement& statement, int) {
      if (statement.span.begin > last) throw Done();
      const auto* const declaration = std::get_if<qasm::Declaration>(&statement.form);
      if (declaration != nullptr && declaration->qualifier == "input")
        inputs.push_back({std::string(declaration->name.text), declaration->name.span});
    });
  } catch (const Done&) {
    return inputs;
  }
  return inputs;
}

}  // namespace qpn::formats
