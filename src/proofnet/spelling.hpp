#pragma once

#include <string>
#include <string_view>

#include "base/name.hpp"

namespace qpn {

/// An identifier as a program must write it: between backticks, unless it is a plain word.
std::string spell_identifier(std::string_view text);
std::string spell(const Name& name);

}  // namespace qpn
