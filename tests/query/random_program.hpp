#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/linear/matrix.hpp"

/// Random well-typed programs, each with an interpreter of its own that follows every outcome in turn.
/// It shares nothing with the compiler but matrix arithmetic.
namespace qpn::programs {

/// A name with its number of labels, or its dimension.
struct Sized {
  std::string name;
  std::size_t size;
};

/// One value of each classical name, with the unnormalized state that goes with it.
struct World {
  std::map<std::string, std::size_t> values;
  std::vector<Sized> qudits;
  Matrix state{1, 1, {1.0}};

  /// Applies Kraus operators to `inputs`. The outputs then come first.
  [[nodiscard]] World after(const std::vector<Matrix>& operators, const std::vector<Sized>& inputs,
                            const std::vector<Sized>& outputs) const;
  [[nodiscard]] World without(const Sized& qudit) const;
  [[nodiscard]] double weight() const { return trace(state).real(); }
};

struct RandomProgram {
  /// Its last net has the outputs below.
  std::string text;
  std::vector<Sized> variables;
  std::vector<Sized> qudits;
  std::vector<World> worlds;
  /// The worlds under `do(V = 0)`, for the first variable V.
  std::vector<World> intervened;
};

/// If `pure`, it has no channel, mixed state or discard.
RandomProgram random_program(std::uint64_t seed, bool pure);

}  // namespace qpn::programs
