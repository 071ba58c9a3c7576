#include "engine/methods/stabilizer/parity_net.hpp"

#include <algorithm>

#include "base/ids.hpp"
#include "engine/methods/stabilizer/method.hpp"
#include "engine/pruner.hpp"

namespace qpn::engine::stabilizer {

std::optional<Qbn> parity_net(const Qbn& net, std::span<const NameId> names) {
  if (!net.inputs.empty() ||
      std::ranges::none_of(net.names, [](const Variable& each) { return each.sort.is_quantum(); }))
    return std::nullopt;
  std::vector<NameId> asked(names.begin(), names.end());
  std::ranges::sort(asked);
  asked.erase(std::unique(asked.begin(), asked.end()), asked.end());
  const Model model = Pruner().prune(net, {}, asked);
  EngineCaches caches;
  const auto method = StabilizerMethod::of(model, caches);
  const auto classical = method ? method->as_network() : std::nullopt;
  if (!classical) return std::nullopt;

  Qbn result{.names = net.names, .outputs = asked};
  std::vector<std::optional<NameId>> name_of(classical->wires.size());
  for (std::size_t i = 0; i < asked.size(); ++i) name_of[classical->asked[i]] = asked[i];
  const auto named = [&](std::span<const Wire> wires) {
    std::vector<NameId> found;
    for (const auto wire : wires) {
      if (!name_of[wire]) {
        name_of[wire] = NameId(result.names.size());
        result.names.push_back({Name(Symbol("parity")), Sort::range(0, classical->wires[wire].size)});
      }
      found.push_back(*name_of[wire]);
    }
    return found;
  };
  for (const auto& step : classical->steps) {
    const auto ports = classical->ports_of(step);
    const auto inputs = named(ports.classical_in);
    result.add_node(*step.table, inputs, named(ports.classical_out));
  }
  // Two names may be one wire.
  for (std::size_t i = 0; i < asked.size(); ++i)
    if (const auto own = named({&classical->asked[i], 1}); own[0] != asked[i])
      result.add_node(identity_table(net.names[index(asked[i])].sort), own, {&asked[i], 1});
  return result;
}

}  // namespace qpn::engine::stabilizer
