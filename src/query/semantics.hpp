#pragma once

#include "query/subject.hpp"

namespace qpn {

/// The Q-factor of Def. 5.10.
Result semantic_table(const Instance& net, Engine& engine);
Result semantics(Subject& subject);

/// What to show of a net when nothing is asked: its semantics if that is small, else its marginals.
Result overview(Subject& subject);

/// A number or a matrix for each value of the classical inputs and then the outputs, with passed-through and
/// unread names too.
Items whole_map(const Instance& instance, Engine& engine);

/// How the sorts of two nets differ; nothing if they do not.
std::optional<std::string> difference(const Signature& a, const Signature& b);
/// How two nets differ as maps from inputs to outputs; nothing if they do not.
std::optional<std::string> difference(const Instance& a, const Instance& b, Engine& engine);

}  // namespace qpn
