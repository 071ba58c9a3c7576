#pragma once

#include <deque>
#include <map>
#include <set>

#include "language/elaborate/circuit_values.hpp"

namespace qpn {

/// What follows `with`, for one reading of a circuit: a `noise` declaration, or one channel for every gate.
class NoiseRules final : public NoiseModel {
 public:
  NoiseRules(Program& program, const CircuitValues& values, const syntax::NetRef& written,
             const Scope& scope);

  [[nodiscard]] bool has_rule(std::string_view gate) const override;
  void check(const formats::Circuit& circuit) const override;
  const Channel* channel(const formats::Circuit& circuit, const formats::Circuit::Step& step,
                         std::span<const std::uint32_t> addresses) override;

 private:
  /// A rule as it applies to one of its gates.
  struct Rule {
    const syntax::NoiseGate* gate = nullptr;
    const syntax::NetRef* written = nullptr;
    /// Null if it depends on the gate's parameters.
    const Channel* channel = nullptr;
  };
  /// The rules for one gate, by whether they act on a recorded bit and by their qubits, of which there may be
  /// none.
  using Rules = std::map<std::pair<bool, std::vector<std::uint32_t>>, Rule>;

  void add(const syntax::NoiseRule& rule);
  const Channel* instantiate(const syntax::NetRef& written, const Scope& scope);
  const Channel* with_arguments(const Rule& rule, const formats::Circuit::Gate& gate);
  /// Those that can apply to one of the circuit's gates, the most particular first.
  const std::vector<const Rules*>& candidates(const formats::Circuit& circuit, std::uint32_t gate);

  Program& program_;
  const CircuitValues& values_;
  Scope scope_;
  const syntax::Noise* model_ = nullptr;
  std::optional<Value> dt_;
  std::map<std::string, Rules, std::less<>> rules_;
  std::deque<Channel> channels_;
  std::vector<std::optional<std::vector<const Rules*>>> candidates_;
  std::set<std::pair<const Rules*, std::size_t>> checked_widths_;
  std::map<std::pair<const Rule*, std::uint32_t>, const Channel*> by_arguments_;
};

}  // namespace qpn
