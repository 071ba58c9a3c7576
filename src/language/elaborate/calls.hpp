#pragma once

#include "language/elaborate/any_sorts.hpp"
#include "language/elaborate/feed_forward.hpp"

namespace qpn {

/// Elaborates the calls in the body of a net.
class Calls {
 public:
  Calls(Program& program, Bindings& bindings, FeedForward& feed_forward, Evaluator& evaluator)
      : program_(program), bindings_(bindings), feed_forward_(feed_forward), evaluator_(evaluator) {}

  /// Whether the expression is `NET(...)`, or a word that means a net and no name.
  [[nodiscard]] bool is_call(const syntax::Expr& expr, const Scope& scope) const;
  /// The names, if the expression is a name or a slice.
  std::optional<std::vector<Argument>> as_names(const syntax::Expr& expr, const Scope& scope);

  /// Adds a call, and gives its results. They are bound to `targets`, unless that is null.
  std::vector<BindingId> add(const syntax::Expr& expr, const Scope& scope,
                             const std::vector<Target>* targets);

  /// Throws a `control` error if a one-sided condition has a statement that permutes its qubits.
  void check_in_place(std::span<const Argument> inputs, std::span<const Target> targets, Span span) const;

 private:
  /// A callee's instance for each row of the names that its value arguments and its guard read; null
  /// where the guard fails.
  struct Variants {
    std::vector<Named> reads;
    std::vector<InstancePtr> instances;
  };
  /// A callee with its value arguments.
  struct Head {
    const syntax::Expr* expr = nullptr;
    syntax::Identifier name;
    Callee callee;
    std::span<const syntax::Expr> values;
    std::span<const syntax::Expr> arguments;
    Scope scope;
    Guard guard;
    /// Missing while they wait for later names.
    std::optional<Variants> variants;
    /// One of the variants, if any acts.
    InstancePtr sample;
    std::shared_ptr<const Signature> signature;
    /// Of a net that takes any sort, until it is `sorted`. Till then it has no variants, and no sample.
    std::shared_ptr<SortFinder> finder;

    [[nodiscard]] const Sequent* sequent() const {
      return finder ? &finder->sequent() : sample ? &sample->sequent() : nullptr;
    }
    [[nodiscard]] std::optional<Sort> sort(Sign sign, std::size_t position) const;
    bool learn(Sign sign, std::size_t position, std::optional<Sort> wired) const;
  };
  /// A net that is an argument, with the callee's inputs that it supplies and the outputs that feed it.
  struct Filler {
    Head head;
    std::size_t first_input;
    std::vector<std::size_t> fed_by;
  };

  Head head_of(const syntax::Expr& expr, const Scope& scope);
  /// The value arguments, with `Undefined` for those that read names.
  std::vector<Value> constants_of(const Head& head);
  void find_variants(Head& head);
  Variants variants_of(const Head& head);
  /// `wanted` is the sort that an outer call needs of a result without a target.
  std::vector<BindingId> add(Head head, const std::vector<Target>* targets, std::optional<Sort> wanted = {});
  /// A gate or a source for one name of a slice.
  Head head_for(Head head, std::span<const Argument> input, const Target* target);
  std::vector<BindingId> add_over_slice(const Head& head, std::span<const Argument> inputs,
                                        const std::vector<Target>* targets);
  /// Chooses the outputs that feed each filler, and tells which are left.
  static std::vector<bool> fill_holes(const Head& head, std::vector<Filler>& fillers);
  [[noreturn]] void not_an_argument(const syntax::Expr& expr, const Head& head);

  // In call_sorts.cpp
  Head sorted(Head head);
  void settle_sorts(Head& head, std::span<const Argument> inputs, std::vector<Filler>& fillers);

  // In call_links.cpp
  void emit(const Head& head, std::vector<Argument> inputs, const std::vector<BindingId>& outputs);
  void check_sorts(const Head& head, std::span<const Argument> inputs);
  void emit_unrolled(const Head& head, std::span<const Argument> inputs, std::span<const BindingId> outputs);

  Program& program_;
  Bindings& bindings_;
  FeedForward& feed_forward_;
  Evaluator& evaluator_;
};

}  // namespace qpn
