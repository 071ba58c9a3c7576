#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/engine.hpp"
#include "engine/model.hpp"

namespace qpn::engine {

/// Cuts out the model of a question. After the first question on a net, that takes time in proportion to
/// the model, and a few nanoseconds for each 64 other nodes.
class Pruner {
 public:
  /// The model borrows the tables of `net` and `question`.
  Model prune(const Qbn& net, const Question& question, std::span<const NameId> asked,
              std::span<const NameId> quantum_in = {}, std::span<const NameId> quantum_out = {});

 private:
  class Cut;

  struct Visit {
    Wire wire = tensor::no_index;
    bool reached = false;
    bool intervened = false;
  };

  /// For each name, its node, or the number of nodes plus its place among the inputs. These are left from
  /// the last net, so each is checked before it is believed.
  std::vector<std::uint32_t> origins_;
  /// Blank for all names but those in `visited_`.
  std::vector<Visit> visits_;
  std::vector<NameId> visited_;
};

}  // namespace qpn::engine
