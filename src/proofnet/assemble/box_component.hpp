#pragma once

#include "proofnet/component.hpp"
#include "qbn/table.hpp"

namespace qpn {

/// The component of a `box` declaration: one box link, under the par links of its sequent. The sequent's
/// parts must be negative atoms and one positive formula, all names distinct; the table's names are the
/// sequent's inputs and outputs, in order.
ComponentPtr box_component(std::string title, Sequent sequent, TablePtr table);

}  // namespace qpn
