#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/loader.hpp"
#include "base/sources.hpp"
#include "base/symbol.hpp"

namespace qpn::lsp {

/// Each is a namespace of its own.
enum class Role : std::uint8_t { value, function, net, type, label, name, edge };

/// Something that a word can mean. A `var` and all the names that take their sort from it are one.
struct Entity {
  Role role = Role::value;
  Symbol name;
  /// Unknown for what is built in.
  Span definition;
  /// The whole top-level declaration that makes it; unknown for what is local to one.
  Span declaration;
  /// Its head, as written.
  std::string detail;
  std::string doc;
  bool is_parameter = false;

  /// What a call gives: parameters, then a net's inputs.
  struct Argument {
    std::string text;
    bool may_be_net = false;
  };
  std::vector<Argument> arguments;
  /// Of a net: the names of its sequent.
  std::unordered_map<Symbol, const Entity*, Hash> names;
};

/// A word of the main file.
struct Use {
  Span span;
  /// Null for a word that nothing in the text declares, such as a name of an imported model.
  const Entity* entity = nullptr;
  /// As the word spells it, which may add primes to the entity's name.
  Symbol text;
  /// Where to go from here: a name's nearest binding, or else the entity's definition.
  Span target;
  /// Whether it gives a name or an edge its value.
  bool binds = false;
  /// The number of the top-level declaration that it is in.
  std::size_t declaration = 0;
  /// The net that it asks about, if it is in a query.
  const Entity* asked = nullptr;
};

/// Where in the main file a word has a meaning. Later entries hide earlier ones.
struct Visible {
  Symbol text;
  const Entity* entity = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// What every word of a file means. It is read off the syntax alone, so it also covers unfinished text
/// and nets that nothing has used yet.
class Index {
 public:
  Index(const std::string& path, const Loader& loader);
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  /// The word at or just before an offset, or null.
  [[nodiscard]] const Use* use_at(std::size_t offset) const;
  /// What a word with this role would mean at an offset, or null.
  [[nodiscard]] const Entity* find(Symbol text, Role role, std::size_t offset) const;

  Sources sources;
  const SourceFile& file;
  std::deque<Entity> entities;
  /// In the order of the text.
  std::vector<Use> uses;
  std::vector<Visible> visible;

  struct Import {
    Span path;
    /// The path as `Sources` has it.
    std::string resolved;
    /// None for another tool's model, and for a file that cannot be read.
    FileId file = FileId::none;
  };
  /// Those of the main file.
  std::vector<Import> imports;
};

}  // namespace qpn::lsp
