#pragma once

#include <filesystem>
#include <string>

namespace qpn {

/// The same for every path to one file.
inline std::string identity_of(const std::string& path) {
  std::error_code unresolved;
  const auto resolved = std::filesystem::weakly_canonical(path, unresolved);
  return unresolved ? path : resolved.string();
}

}  // namespace qpn
