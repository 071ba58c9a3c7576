#pragma once

#include <array>
#include <deque>

#include "language/resolve/entity.hpp"
#include "syntax/tree.hpp"

namespace qpn::resolve {

/// The next name whose `var` may give this one its sort: `q'` for `q''`. Empty if it has no prime.
Symbol with_fewer_primes(Symbol name);

/// Walks declarations with the language's rules of scope, and finds what each word means. It reads the syntax
/// alone, so it covers unfinished text, branches that are never taken, and nets that nothing uses. A subclass
/// keeps the file's own and imported declarations, and is told of each word.
class Resolver {
 public:
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  virtual ~Resolver() = default;

  /// `extent` is the text that its locals can be seen in.
  void resolve(const syntax::Declaration& declaration, Span extent);

 protected:
  /// With `heads_only`, expressions, bodies and commands are skipped.
  explicit Resolver(std::deque<Entity>& entities, bool heads_only = false)
      : entities_(entities), heads_only_(heads_only) {}

  /// What an unknown word should have been.
  enum class Wanted : std::uint8_t { operand, function, net, sort, sorted_name, bound_name, edge };

  [[nodiscard]] virtual const Entity* global(Role role, Symbol text) = 0;
  /// `compared` is the word on the other side of an equality, if any.
  virtual void unknown(const syntax::Identifier& word, Wanted wanted, Symbol compared) = 0;
  virtual void label_listed(const syntax::Identifier& label, Span sort) = 0;

  // What only an editor needs to know.
  virtual void made(Entity& /*entity*/, std::string_view /*prefix*/, Span /*head*/) {}
  virtual void declared(Entity& /*entity*/, const syntax::Declaration& /*whole*/) {}
  virtual void imported(const syntax::Import& /*import*/, const syntax::Declaration& /*whole*/) {}
  /// `target` is a name's nearest binding, if it has one; `binds` if this word gives it its value.
  virtual void used(const syntax::Identifier& /*word*/, const Entity* /*entity*/, Span /*target*/,
                    bool /*binds*/) {}
  virtual void visible(Symbol /*text*/, const Entity& /*entity*/, Span /*where*/) {}
  [[nodiscard]] virtual std::string text(Span /*span*/) const { return {}; }

  Entity& make(Role role, const syntax::Identifier& name, Span head, std::string_view prefix = {});
  /// Fills in the arguments and the names of a net from its head.
  static void describe(const syntax::Net& net, Entity& entity);
  /// Some of the locals and names in scope, to suggest one.
  [[nodiscard]] std::vector<std::string> words_in_scope() const;
  [[nodiscard]] const Entity* local(Role role, Symbol text) const;
  [[nodiscard]] bool is_name(Symbol text) const;

  /// Where the walk is.
  struct Place {
    /// The net that a command asks about, if it is known.
    const Entity* asked = nullptr;
    bool in_question = false;
    bool in_function = false;
    bool in_form = false;
    /// In a net whose sorts may come from its caller.
    bool in_generic_net = false;
    /// Where words may come from another tool's file, as the columns of records do.
    bool in_foreign_words = false;
  };
  Place place_;

 private:
  struct Name {
    const Entity* entity = nullptr;
    Span binding;
  };
  /// Ends the scope of the locals that were added during its life.
  class Nest;

  // In declarations.cpp
  void declaration(const syntax::Declaration& whole);
  void net(const syntax::Net& net, const syntax::Declaration& whole);
  void heading(const syntax::Net& net, Entity& entity);
  void noise(const syntax::Noise& noise, const syntax::Declaration& whole);
  void command(const syntax::Declaration& whole);
  void search(const syntax::Search& search);
  void ask(const syntax::NetRef& net, const syntax::Expr* question);
  void sort(const syntax::SortExpr& sort);
  void sort(const syntax::Expr& sort);
  void parameters(const std::vector<syntax::Identifier>& names, Entity* of);
  Entity& add_local(Role role, const syntax::Identifier& name, Span head, std::string_view prefix = {});
  void add_local(const Entity& entity, std::uint32_t from);

  // In bodies.cpp
  void statements(const syntax::Block& block, std::uint32_t end);
  void introduce_outputs(const syntax::Block& block);
  void links(const std::vector<syntax::ProofLink>& links);
  void sequent(const syntax::SequentExpr& sequent, Entity* net);
  void formula(const syntax::Formula& formula, bool is_input, Entity* net);
  Name& introduce(const syntax::Identifier& name);
  void name(const syntax::NameRef& name, bool binds);

  // In expressions.cpp
  void expr(const syntax::Expr& whole, bool may_be_net = false, Symbol compared = {});
  void exprs(const std::vector<syntax::Expr>& exprs);
  void chain(const syntax::Chain& chain);
  void clauses(const std::vector<syntax::Clause>& clauses, std::uint32_t from);
  void word(const syntax::Identifier& word, bool may_be_net, Symbol compared);
  void call(const syntax::Call& call, bool may_be_net);
  const Entity* call(const syntax::Identifier& callee, const std::vector<syntax::Expr>& arguments,
                     bool may_be_net);
  /// The parameter of the net asked about that `derivative(expr, p)` names; null for any other call.
  [[nodiscard]] const Entity* parameter_varied(const syntax::Call& call) const;
  void label(const Label& label, Span span);
  void use(const syntax::Identifier& word, const Entity* entity, Wanted wanted);
  [[nodiscard]] const Entity* find(Role role, Symbol text);
  [[nodiscard]] const Entity* find_var(Symbol text);

  std::deque<Entity>& entities_;
  bool heads_only_;
  /// The declaration in hand, and the end of the innermost block in it.
  Span extent_;
  std::uint32_t block_end_ = 0;
  /// For each role and word, its local meanings, innermost last.
  std::array<std::unordered_map<Symbol, std::vector<const Entity*>, Hash>, role_count> meanings_;
  std::vector<const Entity*> locals_;
  /// Of the net that is being declared.
  std::unordered_map<Symbol, Name, Hash> names_;
};

class Resolver::Nest {
 public:
  Nest(Resolver& resolver, std::uint32_t end);
  Nest(const Nest&) = delete;
  Nest& operator=(const Nest&) = delete;
  ~Nest();

 private:
  Resolver& resolver_;
  std::size_t locals_;
  std::uint32_t outer_end_;
};

}  // namespace qpn::resolve
