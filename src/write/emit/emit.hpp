#pragma once

#include <string>
#include <string_view>

#include "base/diagnostic.hpp"
#include "write/emit/stage.hpp"

namespace qpn {

// These take a correct component, and throw an `Error` that has no place.

/// A self-contained program whose last declaration is the stage: a `proof`, or for the QBN a `net` of box
/// statements.
std::string program_text(const Component& component, Stage stage);

/// The member of the JSON report that holds a stage: "net" or "qbn".
constexpr std::string_view json_key(Stage stage) { return stage == Stage::qbn ? "qbn" : "net"; }
/// That member's value.
std::string json_text(const Component& component, Stage stage);

/// Any text as a JSON string.
std::string json_string(const std::string& text);

/// The QBN of a closed classical net as a BIF file. Warns of the names and labels that BIF cannot hold.
std::string bif_text(const Component& component, Diagnostics& diagnostics);

/// The reduction to normal form, a line for each step.
std::string steps_text(const Component& component);

/// The strongest sequent that the net has, on one line and without its end.
std::string type_text(const Component& component);

/// A derivation of the net's sequent in which callees are boxes, as an indented tree with the root first.
std::string derivation_text(const Component& component);
/// The same as a JSON list of steps.
std::string derivation_json(const Component& component);
/// The same as a LaTeX document, for the package `ebproof`.
std::string derivation_tex(const Component& component);

/// The rule, and what it is about to change in a net from `net_at`.
std::string describe(const ProofNet& net, const Redex& redex);

/// Such as "5 links: 2 cut, 3 box".
std::string census(const ProofNet& net);

/// Any correct proof-net without calls, such as one in the middle of a `Reduction`, as a program.
std::string proof_text(std::string_view title, ProofNet net);

}  // namespace qpn
