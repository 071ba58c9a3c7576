#include "read/qasm/tree.hpp"

namespace qpn::formats::qasm {

void each_term(std::span<const Term> terms, const std::function<void(const Term&)>& visit) {
  for (const auto& term : terms) {
    visit(term);
    for (const auto& argument : term.arguments) each_term(argument.terms, visit);
    for (const auto& part : term.parts)
      for (const auto* const bound : {&part.first, &part.step, &part.last}) each_term(bound->terms, visit);
  }
}

bool has_call(std::span<const Term> terms) {
  bool found = false;
  each_term(terms, [&](const Term& term) { found = found || term.kind == Term::Kind::call; });
  return found;
}

}  // namespace qpn::formats::qasm
