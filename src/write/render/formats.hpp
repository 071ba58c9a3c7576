#pragma once

#include <string>
#include <vector>

namespace qpn {

/// The words that `--format` takes.
const std::vector<std::string>& output_formats();

/// The format that a path's extension asks for. That is `text` for one that means nothing, and empty for
/// one, such as `.png`, that means a format which is not written.
std::string format_of_path(const std::string& path);

}  // namespace qpn
