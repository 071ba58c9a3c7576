#pragma once

#include <string>

#include "qpn/model.hpp"

namespace qpn::repl {

/// Runs the REPL, with a file loaded unless `path` is empty. Gives the exit status.
int run(const ModelOptions& options, const std::string& path, const std::string& net,
        const std::string& evidence);

}  // namespace qpn::repl
