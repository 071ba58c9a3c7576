#pragma once

#include <span>

#include "query/result.hpp"
#include "write/draw/draw.hpp"

namespace qpn {

/// One picture with a chart for each query: bars for a distribution, a line plot for a sweep, a heat map for
/// a matrix, and for `marginals` the network with each posterior in its node. The format is not `dot`. Throws
/// an `Error` that has no place if there is nothing to draw, or too much.
std::string chart(std::span<const Result> results, PictureFormat format);

}  // namespace qpn
