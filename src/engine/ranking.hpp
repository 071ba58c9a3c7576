#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/engine.hpp"

namespace qpn {

/// The `count` most probable values of `names`, or all that are possible, the best first. There are none if
/// the evidence is impossible. Names with up to `most_listed` values between them may be ranked from their
/// table.
std::vector<Explanation> most_probable_few(Engine& engine, const Qbn& net, const Question& question,
                                           std::span<const NameId> names, std::size_t count,
                                           double most_listed = 1 << 22);

}  // namespace qpn
