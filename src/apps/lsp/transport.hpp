#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace qpn::lsp {

/// The body of the next message, or nothing at the end of the input. Whatever comes before a valid
/// `Content-Length` is skipped, and a body past the limit on files is given as empty.
std::optional<std::string> read_message(std::istream& input);

void write_message(std::ostream& output, std::string_view body);

}  // namespace qpn::lsp
