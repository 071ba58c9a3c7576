#pragma once

#include <string>
#include <string_view>

#include "syntax/formatter/atoms.hpp"

namespace qpn::formatter {

inline constexpr std::size_t page_width = 100;

/// Chooses the line breaks and the indentation.
std::string lay_out(const Program& program, std::string_view line_end);

}  // namespace qpn::formatter
