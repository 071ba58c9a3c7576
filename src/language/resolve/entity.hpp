#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/span.hpp"
#include "base/symbol.hpp"

namespace qpn::resolve {

/// Each is a namespace of its own.
enum class Role : std::uint8_t { value, function, net, type, label, name, edge };
inline constexpr std::size_t role_count = 7;

/// Something that a word can mean. A `var` and all the names that take their sort from it are one.
struct Entity {
  Role role = Role::value;
  Symbol name;
  /// Unknown for what is built in.
  Span definition;
  /// The whole top-level declaration that makes it; unknown for what is local to one.
  Span declaration;
  /// For editors: its head as written, and its comment.
  std::string detail;
  std::string doc;
  bool is_parameter = false;

  /// What a call gives: parameters, then a net's inputs.
  struct Argument {
    std::string text;
    /// `net` for what may be a net or a call, and `type` for a sort.
    Role role = Role::value;
    /// For a net's parameter, which `derivative` may name; null where only the net's head is known.
    const Entity* parameter = nullptr;
  };
  std::vector<Argument> arguments;
  /// Of a net: the names of its sequent, if they are known.
  std::unordered_map<Symbol, const Entity*, Hash> names;
};

}  // namespace qpn::resolve
