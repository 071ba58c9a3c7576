#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/loader.hpp"
#include "base/sources.hpp"
#include "language/resolve/entity.hpp"

namespace qpn::lsp {

using resolve::Entity;
using resolve::Role;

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
};

/// Where in the main file a word has a meaning. Later entries hide earlier ones.
struct Visible {
  Symbol text;
  const Entity* entity = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// What every word of a file means, as the resolver finds it.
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
