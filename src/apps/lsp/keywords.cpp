#include "apps/lsp/keywords.hpp"

#include <algorithm>
#include <array>

namespace qpn::lsp {
namespace {

// clang-format off
constexpr auto keyword_table = std::to_array<Keyword>({
    {"maximize", "maximize NET : expr for unknowns given constraints with options;", "Finds the largest value that it can, and where."},
    {"minimize", "minimize NET : expr for unknowns given constraints with options;", "Finds the least value that it can, and where."},
    {"solve", "solve NET : a == b for unknowns;", "Finds a point where the sides agree, or the threshold of a condition."},
    {"fit", "fit NET to records for unknowns given constraints with options;", "Finds the unknowns under which the records are most likely."},
    {"to", "fit NET to records for unknowns;", "Comes before the records of a fit."},
    {"bound", "bound NET : expr for net N : sequent given constraints with level = k;", "Proves a number that no net of this type exceeds."},
    {"pure", "pure box M : sequent", "An unknown box with one Kraus operator for each outcome."},
    {"tables", "for tables", "Makes every `cpt` of the net unknown, starting as it is."},
    {"classical", "for classical net N : sequent", "Bounds the local models of this type."},
    {"nonsignalling", "for nonsignalling net N : sequent", "Bounds all behaviours in which no party signals to another."},
    {"given", "given a == b, c <= d, e >= f", "The constraints of a search, a fit or a bound."},
    {"restarts", "with restarts = n", "The number of starts of a search."},
    {"seconds", "with seconds = t", "The time after which a search gives its best so far."},
    {"prior", "with prior = c", "The count that a fit adds to every entry of each table."},
    {"level", "with level = k", "The level of the NPA hierarchy: all products of at most k projectors."},
    {"noise", "noise NAME(parameters) { gates on qubits : channel; }", "A noise model, for `import \"circuit\" as NAME with MODEL;`."},
    {"tensor", "tensor(F for k in list)", "In a formula, `F0 * F1 * F2`: parts that do not signal to each other."},
    {"par", "par(F for k in list)", "In a formula, `F0 | F1 | F2`: parts that may depend on each other."},
    {"comb", "comb(F -o G for k in list)", "`F0 -o G0 * (F1 -o G1 * ...)`: steps in which no output sees a later input."},
    {"any", "where a, b : any", "Each name takes its sort, at each call, from what is wired to it, or else from the body."},
});
// clang-format on

}  // namespace

const Keyword* find_keyword(std::string_view word) {
  const auto* const found = std::ranges::find(keyword_table, word, &Keyword::word);
  return found != keyword_table.end() ? found : nullptr;
}

}  // namespace qpn::lsp
