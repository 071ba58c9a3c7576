#pragma once

#include <map>

#include "language/elaborate/program.hpp"

namespace qpn {

/// Serves one reading of a circuit with the language's values and the standard library's boxes. A number that
/// depends on an input stays a `Value` all the way to its gate's box, so that derivatives pass through it.
class CircuitValues final : public formats::Inputs, public GateLibrary {
 public:
  CircuitValues(Program& program, std::span<const Value> inputs)
      : program_(program), values_(inputs.begin(), inputs.end()) {}

  [[nodiscard]] Value value(formats::Real number) const {
    return number.handle != 0 ? values_[number.handle - 1] : Value(number.value);
  }

  formats::Real input(std::size_t position) override;
  formats::Real combine(std::string_view operation, formats::Real a, formats::Real b) override;
  formats::Real function(std::string_view name, formats::Real argument) override;
  double fixed(formats::Real number) override;

  Channel box(std::string_view name, std::span<const formats::Real> arguments) override;
  Channel modified(std::string_view name, std::span<const formats::Real> arguments, double power,
                   const std::vector<bool>& controls, std::size_t width) override;
  Channel guarded(const Channel& channel, bool value) override;

 private:
  /// Equal computations get one handle, and so equal gates one table.
  formats::Real computed(std::string_view operation, formats::Real a, formats::Real b,
                         const std::function<Value()>& compute);
  Callee find(std::string_view name);
  InstancePtr instance(std::string_view name, std::span<const Value> arguments);

  Program& program_;
  /// The inputs, and then what has been computed from them.
  std::vector<Value> values_;
  std::map<std::tuple<std::string, std::uint32_t, double, std::uint32_t, double>, formats::Real> computed_;
  std::map<std::pair<const Component*, bool>, Channel> guarded_;
};

}  // namespace qpn
