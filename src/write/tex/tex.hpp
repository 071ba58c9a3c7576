#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/name.hpp"

namespace qpn {

struct Result;

/// Any text as it must be written in LaTeX's text mode to stay text.
std::string tex_text(std::string_view text);
/// A name for math mode, with its indices as a subscript. A superscript may follow.
std::string tex_name(const Name& name);
/// The definitions that must come before something that these two have written; mostly none.
std::string_view tex_macros_for(std::string_view tex);

/// A table or a formula for each result, and one table for a sweep of a number, to `\input` in a paper.
std::string results_latex(std::span<const Result> results);

}  // namespace qpn
