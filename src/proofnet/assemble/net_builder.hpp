#pragma once

#include <optional>
#include <span>

#include "base/diagnostic.hpp"
#include "proofnet/assemble/built.hpp"
#include "proofnet/assemble/wiring.hpp"

namespace qpn {

/// Joins boxes and calls by name into a proof-net, and checks it against its sequent. Its callers see
/// to it that sorts and numbers of arguments fit, and that each wire has exactly one producer: a box, a
/// call or the sequent. Links may be added in any order. Adding one past the limit on size throws a `limit`
/// error.
class NetBuilder {
 public:
  /// The sequent's names have no wires until the caller makes them.
  NetBuilder(std::string title, Sequent sequent, Span span);

  /// A fresh wire, bound at `span`.
  WireId wire(Variable variable, Span span);
  /// Says that the wire was used before it had a value, which its `cycle` and `linearity` errors mention.
  void mark_fed_back(WireId wire);

  /// A classical wire given twice is copied.
  void box(TablePtr table, std::span<const Use> inputs, std::span<const WireId> outputs, Span span);
  /// One wire for each of the callee's inputs and outputs. Copies repeated and passed-through wires.
  void call(ComponentPtr callee, std::span<const Use> inputs, std::span<const WireId> outputs, Span span);
  void discard(Use use);

  /// One wire for each of the sequent's inputs and outputs; a passed-through name has the same wire in
  /// both. Those wires take the sequent's names. `end` is where a missing `discard` would be inserted.
  Built finish(std::span<const WireId> inputs, std::span<const Use> outputs, Diagnostics& diagnostics,
               Span end = {}) &&;
  /// In place of `finish`, for a net without inputs that is known to be correct.
  ProofNet finish_unchecked(std::span<const Use> outputs) &&;
  /// In place of `finish`, where mistakes have left statements out, and wires without a producer: reports a
  /// cycle among the rest.
  void check_remains(std::span<const WireId> inputs, std::span<const Use> outputs,
                     Diagnostics& diagnostics) &&;

 private:
  using Kind = Wiring::Statement::Kind;
  using Role = Wiring::Port::Role;

  WireId internal_wire(WireId like);
  /// Makes `arguments_` the inputs, with a copy in place of each that is also an output or an earlier input.
  void make_distinct(std::span<const Use> inputs, std::span<const WireId> outputs);
  void add_copy(Use from, WireId to);
  void add_statement(Wiring::Statement statement);
  void add_use(Use use, Role role, bool is_conclusion);
  void add_producer(WireId wire, bool is_conclusion);
  std::vector<WireId> add_sequent(std::span<const WireId> inputs, std::span<const Use> outputs);
  Built join(std::span<const WireId> sequent_wires, Diagnostics& diagnostics);

  Wiring wiring_;
  std::size_t unrolled_links_ = 0;
  std::size_t unrolled_parts_ = 0;
  std::uint32_t statements_begun_ = 0;

  /// What the statement in hand does with one name of its callee's sequent, or of the net's own.
  struct Binding {
    std::optional<Use> use;
    std::optional<WireId> result;
    bool is_produced = false;
  };
  std::vector<Binding> bindings_;
  std::vector<Use> arguments_;
};

}  // namespace qpn
