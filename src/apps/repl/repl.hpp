#pragma once

#include "api/session.hpp"

namespace qpn::repl {

/// Runs the REPL, with a file loaded unless `path` is empty. Gives the exit status.
int run(SessionOptions options, const std::string& path, const std::string& net, const std::string& evidence);

}  // namespace qpn::repl
