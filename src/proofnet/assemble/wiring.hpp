#pragma once

#include <string>
#include <vector>

#include "proofnet/component.hpp"
#include "qbn/table.hpp"

namespace qpn {

/// One binding of a name.
enum class WireId : std::uint32_t {};

/// A wire where a box, a call or the sequent takes it.
struct Use {
  WireId wire;
  Span span;
};

/// What a `NetBuilder` has been told: statements, and the wires between their ports.
struct Wiring {
  static constexpr std::uint32_t no_port = UINT32_MAX;

  struct Wire {
    Variable variable;
    Span span;
    std::uint32_t producer = no_port;
    /// The last port that uses it; each port leads to the one before.
    std::uint32_t last_use = no_port;
    /// The wire whose name it has in the proof-net: itself, unless it is a further occurrence of a name in
    /// a callee's sequent.
    WireId named_as{};
    /// The last statement that took it for one of its names, counted from 1.
    std::uint32_t taken_by = 0;
    bool fed_back = false;
    /// Whether the builder made it, rather than its caller.
    bool is_internal = false;
  };

  /// An occurrence of an atom in a statement's conclusions, or in the sequent.
  struct Port {
    enum class Role : std::uint8_t { reads, produces, discards };

    WireId wire;
    Span span;
    std::uint32_t previous_use = no_port;
    /// The port's edge, once the proof-net is made.
    EdgeId edge = EdgeId::none;
    Role role = Role::reads;
    /// Whether the atom is a whole conclusion of its link, rather than a leaf of a formula tree.
    bool is_conclusion = false;
  };

  struct Statement {
    /// A `copy` is an identity box that the builder added.
    enum class Kind : std::uint8_t { box, copy, call, discard, sequent };

    TablePtr table;
    ComponentPtr callee;
    Span span;
    /// Its ports run from here to the next statement's, in the order of its atoms.
    std::uint32_t first_port = 0;
    Kind kind = Kind::box;
  };

  std::string title;
  Sequent sequent;
  Span span;
  std::vector<Wire> wires;
  std::vector<Port> ports;
  /// The sequent's is last.
  std::vector<Statement> statements;
  /// False if mistakes have left statements out.
  bool is_whole = true;

  [[nodiscard]] Wire& at(WireId wire) { return wires[index(wire)]; }
  [[nodiscard]] const Wire& at(WireId wire) const { return wires[index(wire)]; }
  /// The ports that use a wire, in the order added.
  void find_uses(const Wire& wire, std::vector<std::uint32_t>& uses) const;
  [[nodiscard]] const Statement& statement_of(std::uint32_t port) const;
};

/// Whether the user wrote a name for the wire, which the result of a nested call lacks.
bool has_name(const Wiring::Wire& wire);
/// For messages: the wire's name in backticks.
std::string mention(const Wiring::Wire& wire);

/// The proof-net of a finished wiring, in which these wires have the names of the sequent. Sets each
/// port's edge.
ProofNet join_by_name(Wiring& wiring, std::span<const WireId> sequent_wires);

}  // namespace qpn
