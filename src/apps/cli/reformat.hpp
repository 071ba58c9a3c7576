#pragma once

#include "apps/cli/options.hpp"

namespace qpn {

/// Does what `--fmt` asks, and gives the exit status. A file that fails does not stop the others.
int reformat(const Options& options);

}  // namespace qpn
