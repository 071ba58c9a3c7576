#pragma once

#include <string>
#include <string_view>

namespace qpn::drawing {

/// What `dot -Tplain` prints for a graph. Graphviz is run rather than linked, so that only pictures pay
/// for loading it.
std::string run_dot(std::string_view graph);

}  // namespace qpn::drawing
