#pragma once

#include <string>
#include <string_view>

/// Writing that either succeeds or throws an `output` error.
namespace qpn {

/// Replaces a file as a whole: after a failure, it is as it was.
void write_file(const std::string& path, std::string_view bytes);

void write_standard_output(std::string_view bytes);

}  // namespace qpn
