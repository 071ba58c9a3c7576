#pragma once

#include <unordered_set>

#include "base/scoped_value.hpp"
#include "language/elaborate/rows.hpp"
#include "language/elaborate/sequent_names.hpp"
#include "language/elaborate/sequents.hpp"
#include "proofnet/assemble/net_builder.hpp"

namespace qpn {

/// One binding of a name in the body of a net.
enum class BindingId : std::uint32_t {};

/// A name where a statement uses it. It has no binding yet if it has no earlier one.
struct Argument {
  std::optional<BindingId> binding;
  Name name;
  Span span;
};

/// A name where a statement binds it.
struct Target {
  Name name;
  Span span;
  bool discards = false;
};

/// Thrown on a use of a name that only a later statement can bind.
struct NotBoundYet : std::exception {};

/// Thrown on reading a name where only a constant will do.
struct NotConstant : Error {
  using Error::Error;
};

Error used_twice(const Name& qubit, Span second, Span first);

/// The names in the body of a net, what each means at each statement, and the wires behind them.
class Bindings : public RowNames {
 public:
  enum class Mode : std::uint8_t { constant, rows, symbolic };

  Bindings(Heading& heading, const syntax::Block& body, Diagnostics& diagnostics);

  /// Makes what has been bound so far visible: a statement does not see its own outputs.
  void start_statement() { horizon_ = clock_; }
  [[nodiscard]] std::uint32_t horizon() const { return horizon_; }
  /// Runs `action` with the names as they were at an earlier horizon.
  template <class Action>
  auto as_of(std::uint32_t horizon, const Action& action) {
    const ScopedValue earlier(horizon_, horizon);
    return action();
  }
  /// How often an expression has used a name.
  [[nodiscard]] std::size_t finds() const { return finds_; }
  /// Gives a name a new binding, whose sort, if it is known, must be the declared one.
  BindingId bind(const Target& target, std::optional<Sort> sort);
  /// A binding that no name refers to.
  BindingId hidden(Variable variable, Span span);
  /// Makes a name mean an existing binding from now on, or nothing.
  void rebind(const Name& name, std::optional<BindingId> binding);
  /// Says that a binding without a sort will have that of `source`.
  void copy_sort(BindingId binding, const Argument& source);
  /// The sort of what a name means here or, failing that, its declared one.
  [[nodiscard]] std::optional<Sort> known_sort(const Argument& argument) const;
  [[nodiscard]] std::optional<Sort> declared_sort(const Target& target) const {
    return target.discards ? std::nullopt : heading_.declared_sort(target.name);
  }
  /// For a binding that nothing has used yet.
  void set_sort(BindingId binding, Sort sort);
  /// Gives a sort to an open input of the net, if the argument is one or a copy of one.
  void suggest_sort(const Argument& argument, Sort sort);
  /// In place of `finish`: adds the sorts that the names of the sequent have come to have.
  void find_sorts(std::vector<std::optional<Sort>>& sorts);
  /// After an error, keeps the uses of what a statement would have bound from being further errors.
  void abandon(const Target& target);
  void abandon(const syntax::Statement& statement);
  /// If set, says what stands for the tables of statements.
  Cpts* cpts = nullptr;
  /// If set, is told each name that is bound, with the binding that it had.
  std::function<void(const Name&, std::optional<BindingId>)> on_bind;

  [[nodiscard]] std::optional<BindingId> latest(const Name& name) const;
  [[nodiscard]] Argument argument(const Name& name, Span span) const;
  [[nodiscard]] Argument argument(BindingId binding, Span span) const {
    return {binding, at(binding).variable.name, span};
  }
  /// Throws `NotBoundYet` until the whole body has been seen, if the binding or its sort comes later.
  BindingId resolve(const Argument& argument);
  [[nodiscard]] bool has_sort(BindingId binding) const { return at(binding).has_sort; }
  [[nodiscard]] const Variable& variable(BindingId binding) const { return at(binding).variable; }
  [[nodiscard]] Span span(BindingId binding) const { return at(binding).span; }
  [[nodiscard]] bool is_used(BindingId binding) const { return at(binding).first_use.known(); }
  void observe(Span span, Sort sort) const { heading_.observe(span, sort); }
  [[nodiscard]] BindingId next_binding() const { return BindingId(bindings_.size()); }

  /// Runs `step` now or, if it throws `NotBoundYet` before doing anything, at the end of the body.
  template <class Step>
  void now_or_later(Span span, Step step) {
    try {
      step();
    } catch (const NotBoundYet&) {
      postponed_.push_back({horizon_, span, std::move(step)});
    }
  }

  /// The box's classical inputs are `reads` and then those among `inputs`.
  void add_box(TablePtr table, std::span<const Named> reads, std::span<const Argument> inputs,
               std::span<const BindingId> outputs, Span span);
  void add_call(ComponentPtr callee, std::span<const Argument> inputs, std::span<const BindingId> outputs,
                Span span);
  void add_discard(const Argument& input);
  /// The table, or the one that was last made for the same `origin` if that is equal.
  TablePtr shared(const void* origin, Table table);

  /// Runs the postponed steps, and checks the net against its sequent.
  Built finish();

  /// Runs `action` with names read in another way.
  template <class Action>
  auto in_mode(Mode mode, const Action& action) {
    const ScopedValue changed(mode_, mode);
    return action();
  }

  [[nodiscard]] bool has(Symbol base) const override { return bases_.has(base); }
  [[nodiscard]] bool has(Symbol base, bool indexed) const override { return bases_.has(base, indexed); }
  std::optional<Sort> sort_of(const Name& name, Span span) override;
  Named find(const Name& name, Span span) override;
  [[nodiscard]] Name spelling(Named name) const override { return bindings_[name.id].variable.name; }
  Value read(Named name) override;
  void touch(Named name) override;
  void list(std::vector<std::string>& words) const override { bases_.list(words); }

 private:
  struct Binding {
    Variable variable;
    Span span;
    std::optional<WireId> wire;
    bool has_sort = true;
    bool is_abandoned = false;
    Span first_use;
  };
  /// From `time` on, a name means `binding`.
  struct Meaning {
    std::uint32_t time;
    std::optional<BindingId> binding;
    /// Whether it holds only within a branch, or restores the meaning from before one.
    bool is_in_branch;
  };
  struct Postponed {
    std::uint32_t horizon;
    Span span;
    std::function<void()> step;
  };

  [[nodiscard]] const Binding& at(BindingId id) const { return bindings_[static_cast<std::size_t>(id)]; }
  Binding& at(BindingId id) { return bindings_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] BindingId only_binding(const Argument& argument) const;
  WireId wire(BindingId binding);
  std::vector<WireId> wires(std::span<const BindingId> bindings);
  std::vector<Use> uses(std::span<const Named> reads, std::span<const Argument> inputs, Span span);
  void settle_copied_sorts();
  Use output_use(NameId output);

  const Heading& heading_;
  Diagnostics& diagnostics_;
  const std::vector<Variable> sequent_names_;
  const std::vector<NameId> inputs_, outputs_;
  NetBuilder builder_;
  Bases bases_;
  std::unordered_set<Symbol, Hash> abandoned_bases_;
  std::vector<Binding> bindings_;
  std::vector<std::optional<BindingId>> input_bindings_;
  std::unordered_map<Name, std::vector<Meaning>, Hash> meanings_;
  std::unordered_map<BindingId, Argument> copied_sorts_;
  std::vector<Postponed> postponed_;
  /// The builder finds these too, but only in a body that has no other error.
  Diagnostics second_uses_;
  std::unordered_map<const void*, TablePtr> last_tables_;
  std::uint32_t clock_ = 0;
  std::uint32_t horizon_ = 0;
  std::size_t finds_ = 0;
  bool has_seen_all_ = false;
  bool has_open_inputs_ = false;
  Mode mode_ = Mode::constant;
};

}  // namespace qpn
