#pragma once

#include <string>
#include <vector>

namespace qpn {

/// The words that `--format` takes.
const std::vector<std::string>& output_formats();

/// In lower case and without its dot; empty if there is none.
std::string extension_of(const std::string& path);

/// Those of other tools' files: the ones that are read, and others that people may expect to be written.
std::vector<std::string> other_extensions();

/// The format that a path's extension asks for. That is `qpn` for a program, `text` for one that means
/// nothing, and empty for one, such as `.png`, that means a format which is not written.
std::string format_of_path(const std::string& path);

}  // namespace qpn
