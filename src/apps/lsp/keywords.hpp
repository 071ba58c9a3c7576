#pragma once

#include <string_view>

namespace qpn::lsp {

/// Help for a word that is special only in its own position, such as `comb` or `given`.
struct Keyword {
  std::string_view word;
  std::string_view form;
  std::string_view help;
};

/// Null for any other word.
const Keyword* find_keyword(std::string_view word);

}  // namespace qpn::lsp
