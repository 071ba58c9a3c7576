#pragma once

#include <string>

#include "base/diagnostic.hpp"

namespace qpn {

/// Refuses a construct that parses, and that this version cannot run.
[[noreturn]] inline void not_built(Span span, const std::string& what) {
  throw Error(Code::syntax, span, "this version cannot run " + what);
}

}  // namespace qpn
