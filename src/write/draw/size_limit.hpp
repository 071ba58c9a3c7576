#pragma once

#include <fmt/format.h>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"

namespace qpn::drawing {

/// Throws a `limit` error if a net has more of something than a picture can show.
inline void refuse_past(std::size_t limit, std::size_t count, std::string_view things) {
  if (count <= limit) return;
  throw Error(Code::limit, fmt::format("this net is too large to draw: it has {} {}, and the limit is {}",
                                       count, things, limit))
      .hint("draw a part or a smaller instance of it with `--net`, or print it with `--format text`");
}

}  // namespace qpn::drawing
