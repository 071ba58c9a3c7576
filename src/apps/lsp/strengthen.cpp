#include "apps/lsp/features.hpp"
#include "proofnet/typing/strongest.hpp"

namespace qpn::lsp {

std::vector<Fix> strengthenings(const Findings& findings, std::size_t first_line, std::size_t last_line) {
  std::vector<Fix> edits;
  const auto& file = findings.sources.file(findings.file);
  for (const auto& [span, component] : findings.nets) {
    if (file.position(span.end).line < first_line || file.position(span.begin).line > last_line) continue;
    try {
      const auto strongest = strongest_sequent(*component, few_typing_steps);
      if (!strongest || !strongest->is_new) continue;
      const std::string caveat =
          strongest->keeps_order ? "" : ", which changes the order of its inputs or outputs";
      edits.push_back({"Give `" + component->title + "` its strongest type" + caveat, span,
                       source_text(strongest->sequent)});
    } catch (const Error&) {
      // An editor asks at each move of the cursor, so a large net goes without.
      continue;
    }
  }
  return edits;
}

}  // namespace qpn::lsp
