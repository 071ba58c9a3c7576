#pragma once

#include <optional>
#include <string>

#include "write/emit/stage.hpp"

namespace qpn {

enum class PictureFormat : std::uint8_t { dot, svg, tikz };

/// The format that is called `dot`, `svg` or `tikz`.
std::optional<PictureFormat> picture_format(std::string_view name);

// These throw an `Error` that has no place if the net is too large, or Graphviz cannot be run.

/// A stage in the style of the paper. A component with a cycle is drawn as it was checked, whatever the
/// stage, with each callee as one box and the cycle highlighted.
std::string draw(const Component& component, Stage stage, PictureFormat format);

/// Any proof-net, such as one in the middle of a `Reduction`.
std::string draw(const ProofNet& net, PictureFormat format);

/// A self-contained HTML page that steps through the reduction, with each redex marked.
std::string steps_page(const Component& component);

}  // namespace qpn
