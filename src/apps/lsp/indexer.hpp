#pragma once

#include <map>

#include "apps/lsp/index.hpp"
#include "language/resolve/resolver.hpp"

namespace qpn::lsp {

/// Fills in an index as the resolver walks one file. Of any file but the main one, only the heads of
/// declarations are read.
class Indexer : public resolve::Resolver {
 public:
  /// What the files of one index share.
  struct Shared {
    Index& index;
    const Loader& loader;
    /// What each file declares itself, by its identity; nothing yet for one that is being read.
    std::map<std::string, std::pair<FileId, std::vector<const Entity*>>> exports;
    std::vector<const Entity*> built_in;
    std::size_t depth = 0;
  };

  Indexer(Shared& shared, const SourceFile& file);

  /// Gives what the file declares itself.
  std::vector<const Entity*> read(const syntax::Module& module) &&;

 private:
  const Entity* global(Role role, Symbol text) override;
  void unknown(const syntax::Identifier& word, Wanted wanted, Symbol compared) override;
  void label_listed(const syntax::Identifier& label, Span sort) override;
  void made(Entity& entity, std::string_view prefix, Span head) override;
  void declared(Entity& entity, const syntax::Declaration& whole) override;
  void imported(const syntax::Import& import, const syntax::Declaration& whole) override;
  void used(const syntax::Identifier& word, const Entity* entity, Span target, bool binds) override;
  void visible(Symbol text, const Entity& entity, Span where) override;
  [[nodiscard]] std::string text(Span span) const override;

  FileId bring_in(const std::string& path, bool is_standard);
  void add_global(const Entity& entity, bool is_own);

  Shared& shared_;
  Index& index_;
  const SourceFile& file_;
  const bool is_main_;
  std::vector<const Entity*> own_;
  std::size_t declarations_ = 0;
  Span declaration_;
  std::array<std::unordered_map<Symbol, const Entity*, Hash>, resolve::role_count> globals_;
};

}  // namespace qpn::lsp
