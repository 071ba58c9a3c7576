#pragma once

#include <iosfwd>

namespace qpn::lsp {

/// Speaks the Language Server Protocol until `exit` or the end of the input, and gives the exit status:
/// 0 if `shutdown` came first, else 1.
int serve(std::istream& input, std::ostream& output);

}  // namespace qpn::lsp
