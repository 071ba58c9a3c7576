#pragma once

#include <optional>
#include <string>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"

namespace qpn::formatter {

/// The file's text in the canonical layout, with the line endings that it has. Gives nothing, and
/// reports why, if the file does not parse or the result would not mean the same.
std::optional<std::string> format(const SourceFile& file, Diagnostics& diagnostics);

}  // namespace qpn::formatter
