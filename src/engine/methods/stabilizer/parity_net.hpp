#pragma once

#include <optional>

#include "qbn/qbn.hpp"

namespace qpn::engine::stabilizer {

/// A classical net in which some classical outputs of a closed quantum net keep their positions and their
/// joint distribution. Nothing unless they come from a stabilizer circuit whose errors each flip few of them.
std::optional<Qbn> parity_net(const Qbn& net, std::span<const NameId> names);

}  // namespace qpn::engine::stabilizer
