#pragma once

#include <string>
#include <vector>

namespace qpn {

/// Rows of cells under a header that has names of a net: a file, or columns in memory.
struct Records {
  /// A file with commas, semicolons or tabs, which may be gzipped; `-` is standard input. It is read block by
  /// block. For columns in memory, this only names them in messages.
  std::string path;
  /// If there is a header, the columns are the records. Their cells are as a file would have them.
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> columns;
};

}  // namespace qpn
