#pragma once

#include <array>
#include <map>

#include "apps/lsp/index.hpp"
#include "syntax/tree.hpp"

namespace qpn::lsp {

/// Walks one file's tree with the language's rules of scope, and fills in an index.
class Resolver {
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

  /// Of any file but the main one, only the heads of declarations are read.
  Resolver(Shared& shared, const SourceFile& file);

  /// Gives what the file declares itself.
  std::vector<const Entity*> resolve(const syntax::Module& module) &&;

 private:
  struct Name {
    const Entity* entity = nullptr;
    Span binding;
  };
  /// Ends the scope of the locals that were added during its life.
  class Scope;

  // In resolve_declarations.cpp
  void declaration(const syntax::Declaration& declaration);
  void import(const syntax::Import& import, const syntax::Declaration& whole);
  FileId bring_in(const std::string& path, bool is_standard);
  void net(const syntax::Net& net, const syntax::Declaration& whole);
  void command(const syntax::Declaration& declaration);
  void ask(const syntax::NetRef& net, const syntax::Expr* expr);
  void sort(const syntax::SortExpr& sort);
  Entity& make(Role role, const syntax::Identifier& name, std::string detail);
  Entity& make(Role role, const syntax::Identifier& name, const syntax::Declaration& whole, Span head);
  void add_global(const Entity& entity, bool is_own);
  Entity& add_local(Role role, const syntax::Identifier& name, std::string detail);
  [[nodiscard]] std::string text(Span span) const;

  // In resolve_bodies.cpp
  void statements(const syntax::Block& block, std::uint32_t end);
  void introduce_outputs(const syntax::Block& block);
  void links(const std::vector<syntax::ProofLink>& links);
  void sequent(const syntax::SequentExpr& sequent, Entity* net);
  void formula(const syntax::Formula& formula, bool is_input, Entity* net);
  Name& introduce(const syntax::Identifier& name);
  void name(const syntax::NameRef& name, bool binds);
  void expr(const syntax::Expr& expr, bool may_be_net = false);
  void exprs(const std::vector<syntax::Expr>& exprs);
  void word(const syntax::Identifier& word, bool may_be_net);
  const Entity* call(const syntax::Identifier& callee, const std::vector<syntax::Expr>& arguments,
                     bool may_be_net);
  void label(const Label& label, Span span);
  [[nodiscard]] const Entity* find(Role role, Symbol text) const;
  [[nodiscard]] const Entity* find_var(Symbol text) const;
  void use(const syntax::Identifier& word, const Entity* entity, Span target = {}, bool binds = false);

  Shared& shared_;
  Index& index_;
  const SourceFile& file_;
  const bool is_main_;
  std::vector<const Entity*> own_;
  std::size_t declarations_ = 0;
  /// Where the declaration in hand, and the innermost scope in it, start and end.
  Span declaration_;
  std::uint32_t scope_end_ = 0;

  /// For each role and word, its meanings, innermost last.
  std::array<std::unordered_map<Symbol, std::vector<const Entity*>, Hash>, 7> meanings_;
  std::vector<const Entity*> locals_;
  /// Of the net that is being declared or asked about.
  std::unordered_map<Symbol, Name, Hash> names_;
  const Entity* asked_ = nullptr;
  bool in_function_ = false;
};

class Resolver::Scope {
 public:
  Scope(Resolver& resolver, std::uint32_t end);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Resolver& resolver_;
  std::size_t locals_;
  std::uint32_t outer_end_;
};

}  // namespace qpn::lsp
