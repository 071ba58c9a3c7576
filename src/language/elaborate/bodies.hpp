#pragma once

#include "language/elaborate/sequents.hpp"
#include "proofnet/assemble/built.hpp"

/// The three kinds of body. Each may take its heading's sequent away.
namespace qpn {

/// Throws unless a `box` may have this sequent.
void check_box_sequent(const Sequent& sequent, Span span);

InstancePtr elaborate_box(Heading& heading, const syntax::BoxBody& body);
Built elaborate_net(Program& program, Heading& heading, const syntax::Block& body);
Built elaborate_proof(Program& program, Heading& heading, std::span<const syntax::ProofLink> body);

/// For each name of a sequent.
using FoundSorts = std::vector<std::optional<Sort>>;

// These add the sorts that a body gives to the open names of its heading.
void find_box_sorts(const Heading& heading, const syntax::BoxBody& body, FoundSorts& sorts);
void find_net_sorts(Program& program, Heading& heading, const syntax::Block& body, FoundSorts& sorts);
void find_proof_sorts(Program& program, Heading& heading, std::span<const syntax::ProofLink> body,
                      FoundSorts& sorts);

/// Whether a box's output is classical, where no sort is declared for it.
inline bool is_classical_output(syntax::BoxKind kind, std::size_t position) {
  using enum syntax::BoxKind;
  return kind == cpt || kind == value || kind == povm || (kind == instrument && position == 0);
}

/// The position of the quantum input that gives its sort to a box's output of any sort, if they pair off.
inline std::optional<std::size_t> matching_input(syntax::BoxKind kind, std::size_t position,
                                                 std::size_t outputs, std::size_t quantum_inputs) {
  const std::size_t classical = kind == syntax::BoxKind::instrument ? 1 : 0;
  if (is_classical_output(kind, position) || outputs != classical + quantum_inputs) return std::nullopt;
  return position - classical;
}

}  // namespace qpn
