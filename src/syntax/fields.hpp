#pragma once

#include <tuple>
#include <type_traits>

#include "syntax/tree.hpp"

namespace qpn::syntax {

template <class T, class... Types>
inline constexpr bool is_one_of = (std::is_same_v<std::remove_const_t<T>, Types> || ...);

/// References to all the members of a node of the tree, for code that treats every node alike. A node
/// that is listed under the wrong count does not compile.
template <class Node>
auto fields(Node& node) {
  if constexpr (is_one_of<Node, Number, NumberRow, String, Word, Parenthesized, Discard>) {
    auto& [a] = node;
    return std::tie(a);
  } else if constexpr (is_one_of<Node, Function, Call, SortExpr, SequentExpr, BoxBody, BoxStatement, For,
                                 NetRef, Sweep, Parameter, Declaration>) {
    auto& [a, b, c] = node;
    return std::tie(a, b, c);
  } else if constexpr (is_one_of<Node, NameRef, NoiseRule, Noise>) {
    auto& [a, b, c, d] = node;
    return std::tie(a, b, c, d);
  } else if constexpr (is_one_of<Node, Formula, Import, Net>) {
    auto& [a, b, c, d, e, f] = node;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (is_one_of<Node, ProofLink, Unknown, Search>) {
    auto& [a, b, c, d, e, f, g] = node;
    return std::tie(a, b, c, d, e, f, g);
  } else {
    auto& [a, b] = node;
    return std::tie(a, b);
  }
}

}  // namespace qpn::syntax
