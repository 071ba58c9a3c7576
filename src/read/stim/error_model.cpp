// Stim's detector error models, as circuits without qubits whose bits are D and L.

#include <fmt/format.h>

#include <algorithm>

#include "read/stim/lines.hpp"

namespace qpn::formats {

Circuit read_error_model(const SourceFile& file, const Reading& reading) {
  using namespace stim;
  Recorder recorder(reading);
  Bits detectors;
  Bits observables;
  std::uint64_t offset = 0;
  read_lines(file, recorder, [&](const Line& line) {
    const auto& targets = line.targets;
    const bool is_error = line.name == "ERROR";
    if (line.name == "SHIFT_DETECTORS") {
      if (targets.size() != 1 || targets[0].kind != Target::Kind::number || targets[0].inverted)
        throw Error(Code::import, line.span, "`shift_detectors` takes one number");
      offset += std::min<std::uint64_t>(targets[0].value, most_bits);
      return;
    }
    if (!is_error && line.name != "DETECTOR" && line.name != "LOGICAL_OBSERVABLE")
      throw Error(Code::import, line.name_span,
                  fmt::format("`{}` is not an instruction of a detector error model", line.name))
          .hint("those are `error`, `detector`, `logical_observable`, `shift_detectors` and `repeat`");
    if (is_error) require_probabilities(line, 1, 1);
    const auto happens = is_error ? recorder.coin(line.arguments[0]) : never;
    for (const auto& target : targets) {
      if (is_error && target.kind == Target::Kind::separator && &target != targets.data() &&
          &target != &targets.back())
        continue;
      const bool is_detector = target.kind == Target::Kind::detector && line.name != "LOGICAL_OBSERVABLE";
      if (target.inverted ||
          (!is_detector && (target.kind != Target::Kind::observable || line.name == "DETECTOR")))
        refuse_target(line, target,
                      is_error                  ? "a detector or an observable"
                      : line.name == "DETECTOR" ? "a detector"
                                                : "an observable");
      const auto position = std::min<std::uint64_t>(target.value, most_bits) + (is_detector ? offset : 0);
      auto& bit = bit_at(is_detector ? detectors : observables, position, target.span);
      bit = recorder.differ(bit, happens);
    }
  });
  const auto start = file.span(0, 0);
  add_register(recorder.circuit, "D", detectors, start);
  add_register(recorder.circuit, "L", observables, start);
  if (recorder.circuit.bits.empty())
    throw Error(Code::import, start, "this file has no detectors and no observables");
  return std::move(recorder.circuit);
}

}  // namespace qpn::formats
