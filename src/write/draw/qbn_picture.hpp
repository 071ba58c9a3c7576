#pragma once

#include "qbn/qbn.hpp"
#include "write/draw/graph.hpp"

namespace qpn::drawing {

/// A QBN as in the paper's Figures 1 and 4. The graph's first nodes are the QBN's, in order. Throws a `limit`
/// error if it is too large to draw.
Graph qbn_graph(const Qbn& qbn);

}  // namespace qpn::drawing
