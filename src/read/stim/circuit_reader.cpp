// Stim's circuits, as circuits whose bits are M, D and L.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "read/circuit/recorder.hpp"
#include "read/stim/instructions.hpp"
#include "read/stim/lines.hpp"

namespace qpn::formats {
namespace stim {
namespace {

using Base = Circuit::Gate::Base;

/// A Hermitian product of Paulis on different qubits.
struct Product {
  std::vector<std::uint32_t> qubits;
  std::string letters;
  bool is_negative = false;
};

class CircuitReader {
 public:
  explicit CircuitReader(const Reading& reading) : recorder_(reading) {}

  Circuit read(const SourceFile& file) && {
    read_lines(file, recorder_, [&](const Line& line) { run(line); });
    auto& circuit = recorder_.circuit;
    for (const auto& [index, probe] : probes_) {
      recorder_.place = probe.span;
      apply("h", {probe.qubit});
      observables_[index] = recorder_.differ(observables_[index], recorder_.measure(probe.qubit, never));
      circuit.certain.emplace_back(observables_[index], probe.span);
    }
    const auto start = file.span(0, 0);
    add_register(circuit, "M", records_, start);
    circuit.first_relative_bit = circuit.bits.size();
    add_register(circuit, "D", detectors_, start);
    add_register(circuit, "L", observables_, start);
    if (circuit.qubit_count == 0 && circuit.bits.empty())
      throw Error(Code::import, start, "this file has no qubits and no measurements");
    std::ranges::sort(circuit.qubit_registers, {}, &Circuit::Register::address);
    return std::move(circuit);
  }

 private:
  /// An observable's Pauli targets are applied under the control of a qubit in |+>, which is measured at the
  /// end. That disturbs nothing if the observable is certain without noise.
  struct Probe {
    std::uint32_t qubit = 0;
    Span span;
  };

  void run(const Line& line) {
    using enum Instruction::Kind;
    const auto* const instruction = find_instruction(line.name);
    if (instruction == nullptr) {
      Error error(Code::import, line.name_span,
                  fmt::format("`{}` is not an instruction of Stim's circuits", line.name));
      if (const auto near = nearest_word(line.name, instruction_names()))
        throw std::move(error).hint(fmt::format("did you mean `{}`?", *near));
      throw std::move(error);
    }
    const auto kind = instruction->kind;
    if (kind < detector) {
      const bool may_flip = kind == measure || kind == measure_reset || kind == pad;
      require_probabilities(line, instruction->arguments, may_flip ? 1 : instruction->arguments);
    }
    if (instruction->width == 2 && line.targets.size() % 2 != 0)
      throw Error(Code::import, line.span,
                  fmt::format("`{}` takes pairs of targets, but has {}", line.name, line.targets.size()));
    switch (kind) {
      case gate: return gates(line, *instruction);
      case channel: return channels(line, *instruction);
      case measure:
      case measure_reset:
      case reset: return collapse(line, *instruction);
      case phase_product: return phase_products(line, *instruction);
      case correlated_error: return correlated(line);
      case herald: return heralded(line);
      case pad:
        for (const auto& target : line.targets) {
          if (target.kind != Target::Kind::number || target.inverted || target.value > 1)
            refuse_target(line, target, "0 or 1");
          add_record(recorder_.differ(Signal::constant(target.value == 1), flip(line)));
        }
        return;
      case detector: {
        auto parity = never;
        for (const auto& target : line.targets) parity = recorder_.differ(parity, record(line, target));
        bit_at(detectors_, detectors_.size(), line.span) = parity;
        return;
      }
      case observable: return include(line);
      case annotation:
        for (const auto& target : line.targets)
          if (instruction->width == 0 || target.kind != Target::Kind::number || target.inverted)
            refuse_target(line, target, instruction->width == 0 ? "no target" : "a qubit");
    }
  }

  std::uint32_t new_qubit(const char* name, std::uint32_t address, Span span) {
    auto& circuit = recorder_.circuit;
    if (circuit.qubit_count == most_bits)
      throw Error(Code::limit, span, fmt::format("the circuit has more than {} qubits", most_bits));
    circuit.qubit_registers.push_back({name, circuit.qubit_count, 1, true, span, address, address});
    return circuit.qubit_count++;
  }

  std::uint32_t qubit_at(const Target& target) {
    constexpr std::uint64_t stim_qubits = 1U << 24U;
    if (target.value >= stim_qubits)
      throw Error(Code::import, target.span, "Stim's qubits are numbered below 2^24");
    const auto [entry, fresh] = qubits_.try_emplace(target.value);
    if (fresh) entry->second = new_qubit("q", target.value, target.span);
    return entry->second;
  }

  /// They last until the next call.
  const std::vector<std::uint32_t>& qubits(const Line& line, std::span<const Target> targets,
                                           bool may_invert = false) {
    found_.clear();
    for (const auto& target : targets) {
      if (target.kind != Target::Kind::number || (target.inverted && !may_invert))
        refuse_target(line, target, "a qubit");
      found_.push_back(qubit_at(target));
    }
    if (found_.size() == 2 && found_[0] == found_[1])
      throw Error(Code::import, targets[1].span,
                  fmt::format("`{}` is given the same qubit twice", line.name));
    return found_;
  }

  Signal record(const Line& line, const Target& target) const {
    if (target.kind != Target::Kind::record || target.inverted)
      refuse_target(line, target, "a record such as `rec[-1]`");
    if (target.value == 0 || target.value > records_.size())
      throw Error(Code::import, target.span,
                  fmt::format("there is no `rec[-{}]` after {}", target.value,
                              counted(records_.size(), "measurement")));
    return records_[records_.size() - target.value];
  }

  /// What reads a record must read its own wire, so that `do` reaches it.
  void add_record(Signal value) {
    bit_at(records_, records_.size(), recorder_.place) =
        value.negated || value.is_constant() ? recorder_.copy(value) : value;
  }

  Signal flip(const Line& line) { return line.arguments.empty() ? never : recorder_.coin(line.arguments[0]); }

  std::uint32_t entry(Base base, std::string_view name, std::size_t width, std::vector<Real> arguments = {}) {
    return recorder_.gate({.base = base,
                           .name = std::string(name),
                           .arguments = std::move(arguments),
                           .targets = static_cast<std::uint32_t>(width),
                           .span = recorder_.place});
  }

  /// Applies a gate that has no noise of its own.
  void apply(std::string_view box, std::initializer_list<std::uint32_t> targets) {
    recorder_.apply(entry(Base::library, box, targets.size()), targets);
  }

  void pauli(char letter, std::uint32_t qubit, Signal condition, bool is_noisy = false) {
    const auto gate = entry(Base::library, letter == 'X' ? "x" : letter == 'Y' ? "y" : "z", 1);
    recorder_.active = condition;
    recorder_.apply(gate, {&qubit, 1});
    if (is_noisy) recorder_.noise(gate, {&qubit, 1});
    recorder_.active = always;
  }

  void gates(const Line& line, const Instruction& instruction) {
    const auto gate = entry(Base::library, instruction.box, instruction.width);
    for (std::size_t i = 0; i < line.targets.size(); i += instruction.width) {
      const auto group = std::span(line.targets).subspan(i, instruction.width);
      const auto is_bit = [](const Target& target) {
        return target.kind == Target::Kind::record || target.kind == Target::Kind::sweep;
      };
      if (instruction.basis.empty() || std::ranges::none_of(group, is_bit)) {
        const auto& targets = qubits(line, group);
        recorder_.apply(gate, targets);
        recorder_.noise(gate, targets);
        continue;
      }
      auto condition = never;
      for (const std::size_t side : {0, 1}) {
        if (is_bit(group[side]) && instruction.basis[side] != 'Z')
          refuse_target(line, group[side], "a qubit");
        if (group[side].kind == Target::Kind::record) condition = record(line, group[side]);
      }
      for (const std::size_t side : {0, 1})
        if (!is_bit(group[side]))
          pauli(instruction.basis[side], qubits(line, group.subspan(side, 1))[0], condition, true);
    }
  }

  void channels(const Line& line, const Instruction& instruction) {
    std::vector<Real> arguments;
    const auto basis = instruction.basis;
    if (basis.empty())
      for (const double p : line.arguments) arguments.push_back({p});
    else
      for (const char letter : {'X', 'Y', 'Z'})
        arguments.push_back({basis.find(letter) != std::string_view::npos
                                 ? line.arguments[0] / static_cast<double>(basis.size())
                                 : 0});
    const auto channel = entry(Base::channel, instruction.box, instruction.width, std::move(arguments));
    for (std::size_t i = 0; i < line.targets.size(); i += instruction.width)
      recorder_.apply(channel, qubits(line, std::span(line.targets).subspan(i, instruction.width)));
  }

  /// The products such as `X0*!Z3` among the targets, in which a qubit may come twice.
  std::vector<Product> products(const Line& line) {
    std::vector<Product> all;
    for (auto target = line.targets.begin(); target != line.targets.end();) {
      const auto start = target->span;
      // Each Pauli is i^(xz) X^x Z^z, with x in bit 0 and z in bit 1.
      std::map<std::uint32_t, unsigned> paulis;
      unsigned phase = 0;
      for (bool more = true; more;) {
        if (!target->is_pauli()) refuse_target(line, *target, "a Pauli such as `X0`");
        const unsigned factor = target->kind == Target::Kind::x ? 1 : target->kind == Target::Kind::z ? 2 : 3;
        auto& so_far = paulis[qubit_at(*target)];
        phase += (target->inverted ? 2 : 0) + (factor == 3 ? 1 : 0) +
                 ((so_far & 2U) != 0 && (factor & 1U) != 0 ? 2 : 0);
        so_far ^= factor;
        more = ++target != line.targets.end() && target->kind == Target::Kind::times;
        if (more && ++target == line.targets.end())
          refuse_target(line, line.targets.back(), "a Pauli after `*`");
      }
      auto& product = all.emplace_back();
      for (const auto& [qubit, code] : paulis) {
        if (code == 0) continue;
        product.qubits.push_back(qubit);
        product.letters += "IXZY"[code];
        phase += code == 3 ? 3 : 0;
      }
      if (phase % 2 == 1)
        throw Error(Code::import, start.through((target - 1)->span), "this product is not Hermitian");
      product.is_negative = phase % 4 == 2;
    }
    return all;
  }

  /// Exchanges each Pauli of the product with Z.
  void turn(const Product& product) {
    for (std::size_t i = 0; i < product.qubits.size(); ++i)
      if (product.letters[i] != 'Z') apply(product.letters[i] == 'X' ? "h" : "h_yz", {product.qubits[i]});
  }

  /// Runs an action while the product is Z on its first qubit.
  template <class Action>
  void folded(const Product& product, const Action& action) {
    if (product.qubits.empty()) return;
    const auto fold = [&] {
      for (const auto qubit : std::span(product.qubits).subspan(1)) apply("cx", {qubit, product.qubits[0]});
    };
    turn(product);
    fold();
    action(product.qubits[0]);
    fold();
    turn(product);
  }

  void phase_products(const Line& line, const Instruction& instruction) {
    for (const auto& product : products(line)) {
      folded(product, [&](std::uint32_t qubit) {
        apply((instruction.box == "s") != product.is_negative ? "s" : "sdg", {qubit});
      });
      if (recorder_.is_noisy())
        recorder_.noise(entry(Base::own, instruction.name(), product.qubits.size()), product.qubits);
    }
  }

  /// Measures, resets, or both.
  void collapse(const Line& line, const Instruction& instruction) {
    const bool measures = instruction.kind != Instruction::Kind::reset;
    const bool resets = instruction.kind != Instruction::Kind::measure;
    auto all = instruction.width == 0 ? products(line) : std::vector<Product>();
    for (std::size_t i = 0; instruction.width > 0 && i < line.targets.size(); i += instruction.width) {
      const auto group = std::span(line.targets).subspan(i, instruction.width);
      all.push_back({qubits(line, group, measures), std::string(group.size(), instruction.basis[0]),
                     std::ranges::count(group, true, &Target::inverted) == 1});
    }
    const auto measurement = entry(Base::measurement, instruction.name(), 1);
    const auto preparation = entry(Base::reset, instruction.name().substr(measures ? 1 : 0), 1);
    for (const auto& product : all) {
      auto outcome = never;
      for (const auto& qubit : product.qubits)
        if (measures) recorder_.noise(measurement, {&qubit, 1});
      folded(product, [&](std::uint32_t qubit) {
        if (measures) outcome = recorder_.readout(measurement, qubit, recorder_.measure(qubit, never));
        if (resets) recorder_.reset(qubit);
      });
      if (resets) recorder_.noise(preparation, product.qubits);
      if (measures) add_record(recorder_.differ(product.is_negative ? !outcome : outcome, flip(line)));
    }
  }

  void correlated(const Line& line) {
    if (line.name != "ELSE_CORRELATED_ERROR") has_erred_ = never;
    const auto happens = recorder_.both(!has_erred_, flip(line));
    has_erred_ = recorder_.either(has_erred_, happens);
    for (const auto& target : line.targets) {
      if (target.kind == Target::Kind::times) continue;
      if (!target.is_pauli()) refuse_target(line, target, "a Pauli such as `X0`");
      pauli(static_cast<char>(target.kind), qubit_at(target), happens);
    }
  }

  /// The herald comes first, then whether the error has an X in it, and then whether it has a Z.
  void heralded(const Line& line) {
    auto p = line.arguments;
    if (p.size() == 1) p.assign(4, line.arguments[0] / 4);
    const auto share = [&](double part, double other) {
      return recorder_.coin(part > 0 ? part / (part + other) : 0);
    };
    for (const auto& target : line.targets) {
      const auto qubit = qubits(line, {&target, 1}, true)[0];
      const auto herald = recorder_.coin(std::min(std::accumulate(p.begin(), p.end(), 0.0), 1.0));
      const auto has_x = share(p[1] + p[2], p[0] + p[3]);
      const auto z_with_x = share(p[2], p[1]);
      const auto has_z = recorder_.choose(has_x, z_with_x, share(p[3], p[0]));
      pauli('X', qubit, recorder_.both(herald, has_x));
      pauli('Z', qubit, recorder_.both(herald, has_z));
      add_record(herald);
    }
  }

  void include(const Line& line) {
    require_arguments(line, 1, 1);
    const double index = line.arguments[0];
    if (index < 0 || index != std::floor(index))
      throw Error(Code::import, line.span, "an observable's number is a whole number from 0");
    auto& parity =
        bit_at(observables_, static_cast<std::uint64_t>(std::min<double>(index, most_bits)), line.span);
    for (const auto& target : line.targets) {
      if (!target.is_pauli()) {
        parity = recorder_.differ(parity, record(line, target));
        continue;
      }
      const auto [probe, fresh] = probes_.try_emplace(static_cast<std::uint32_t>(index));
      if (fresh) {
        probe->second.qubit = new_qubit("probe", probe->first, line.span);
        apply("h", {probe->second.qubit});
      }
      probe->second.span = line.span;
      apply(target.kind == Target::Kind::x   ? "cx"
            : target.kind == Target::Kind::y ? "cy"
                                             : "cz",
            {probe->second.qubit, qubit_at(target)});
    }
  }

  Recorder recorder_;
  std::unordered_map<std::uint32_t, std::uint32_t> qubits_;
  std::vector<std::uint32_t> found_;
  Bits records_;
  Bits detectors_;
  Bits observables_;
  std::map<std::uint32_t, Probe> probes_;
  /// Whether an error of the present chain of correlated errors has happened.
  Signal has_erred_ = never;
};

}  // namespace
}  // namespace stim

Circuit read_stim(const SourceFile& file, const Reading& reading) {
  return stim::CircuitReader(reading).read(file);
}

}  // namespace qpn::formats
