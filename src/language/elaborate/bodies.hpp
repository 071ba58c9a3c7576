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

}  // namespace qpn
