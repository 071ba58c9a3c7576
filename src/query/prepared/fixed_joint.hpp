#pragma once

#include "query/prepared/contraction.hpp"

namespace qpn {

/// Records `Engine::joint` of a net in which nothing varies. The engine answers it in 256 bits too, by
/// methods that a tape does not have.
TracedAnswer record_fixed_joint(tracing::Tape& tape, std::shared_ptr<const Qbn> net, Engine& engine,
                                Question question, std::vector<NameId> open);

}  // namespace qpn
