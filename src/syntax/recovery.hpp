#pragma once

#include "syntax/fragment_parser.hpp"
#include "syntax/tree.hpp"

/// Finding where to go on after a mistake.
namespace qpn::syntax {

/// Moves `tokens` past the broken fragment that begins at `start` and went wrong at `mistake`. Gives true
/// if it stopped just inside a block that the fragment opens.
bool skip_fragment(Tokens& tokens, std::size_t start, std::size_t mistake);

/// Moves past the `}` of the block that `tokens` is in.
void skip_block(Tokens& tokens);

/// What the next fragment seems to declare, whether or not it parses.
std::vector<Identifier> declared_names(Tokens& tokens);

}  // namespace qpn::syntax
