#include <algorithm>

#include "base/text.hpp"
#include "syntax/formatter/atoms.hpp"

namespace qpn::formatter {
namespace {

/// The atoms `[first, end)` of one line of a table.
struct Row {
  std::size_t first;
  std::size_t end;
};

std::uint32_t end_column(const Atom& atom) { return atom.column + count_characters(atom.text); }

/// Whether a token of `row` that has been pushed right starts or ends where one of `other` does.
bool lines_up(const std::vector<Atom>& atoms, Row row, Row other, std::uint32_t margin) {
  auto candidate = other.first;
  bool pushes_number = false;
  for (auto at = row.first; at < row.end; ++at) {
    const auto& atom = atoms[at];
    const auto natural = at == row.first ? margin : end_column(atoms[at - 1]) + atom.gap;
    const bool is_pushed = atom.column > natural || pushes_number;
    pushes_number = is_pushed && atom.text == "-";
    while (candidate < other.end && end_column(atoms[candidate]) <= atom.column) ++candidate;
    for (auto near = candidate; is_pushed && near < other.end && atoms[near].column < end_column(atom);
         ++near)
      if (atoms[near].column == atom.column || end_column(atoms[near]) == end_column(atom)) return true;
  }
  return false;
}

/// Keeps the author's spacing if the rows line up by design.
void keep_alignment(Program& program, const std::vector<Row>& rows) {
  auto& atoms = program.atoms;
  auto margin = atoms[rows.front().first].column;
  for (const auto row : rows) {
    if (atoms[row.first].line != atoms[row.end - 1].line) return;
    for (auto at = row.first; at < row.end; ++at)
      if (std::ranges::any_of(program.comments_before(at), &Comment::is_glued)) return;
    margin = std::min(margin, atoms[row.first].column);
  }
  const auto pair_lines_up = [&](Row a, Row b) {
    return lines_up(atoms, a, b, margin) || lines_up(atoms, b, a, margin);
  };
  if (std::ranges::adjacent_find(rows, pair_lines_up) == rows.end()) return;
  for (const auto row : rows) {
    atoms[row.first].inset = atoms[row.first].column - margin;
    for (auto at = row.first + 1; at < row.end; ++at)
      atoms[at].gap = atoms[at].column - end_column(atoms[at - 1]);
  }
}

}  // namespace

void mark_tables(Program& program) {
  for (std::size_t at = 0; at < program.atoms.size(); ++at) {
    auto& opener = program.atoms[at];
    if (!program.is_list(at)) continue;
    std::vector<Row> rows = {{at + 1, opener.last}};
    for (const auto item : program.breaks_for(Break::item, at + 1, opener.last)) {
      if (!program.starts_source_line(item)) continue;
      rows.back().end = item;
      rows.push_back({item, opener.last});
    }
    opener.is_table = rows.size() > 1;
    if (opener.is_table) keep_alignment(program, rows);
  }
}

}  // namespace qpn::formatter
