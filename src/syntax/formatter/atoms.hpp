#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/sources.hpp"

namespace qpn::formatter {

/// Why a line may break before a token. A long line breaks at the earliest of these that it has.
enum class Break : std::uint8_t {
  /// The `for`, `given` and `with` of a search, and then the commas between its unknowns.
  section,
  unknown,
  body,
  where,
  clause,
  item,
  otherwise,
  then,
  disjunction,
  conjunction,
  comparison,
  sum,
  product,
  never,
};

enum class Bracket : std::uint8_t { none, parentheses, index, list, labels, match, block };

struct Comment {
  std::string_view text;
  /// The line breaks before it in the source.
  std::uint32_t breaks = 0;
  /// A `/* */` that shares its line with the next token, and goes wherever that does.
  bool is_glued = false;
};

/// A token with what the layout needs to know of it. Trailing commas and empty statements have none.
struct Atom {
  std::string_view text;
  /// Its comments are those before it: from the previous atom's `comments_end` up to this.
  std::uint32_t comments_end = 0;
  /// Of an opening bracket, the position of the closing one; of anything else, its own.
  std::uint32_t last = 0;
  /// The spaces before it, where it does not start a line.
  std::uint32_t gap = 1;
  Break reason = Break::never;
  Bracket opens = Bracket::none;
  /// Whether a comment before it ends a line.
  bool must_break = false;

  /// In the source: the line breaks since the last token or comment, the line and the column.
  std::uint32_t breaks = 0;
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  /// Of an opening bracket: the author put its items in rows, which are kept.
  bool is_table = false;
  /// Of the first atom of such a row: its extra indentation.
  std::uint32_t inset = 0;
};

struct Program {
  /// The last is empty, and holds the comments at the end of the file.
  std::vector<Atom> atoms;
  std::vector<Comment> comments;

  [[nodiscard]] std::span<const Comment> comments_before(std::size_t atom) const {
    const std::size_t first = atom > 0 ? atoms[atom - 1].comments_end : 0;
    return std::span(comments).subspan(first, atoms[atom].comments_end - first);
  }
  /// The atoms in `[first, end)` that are in no inner bracket and have this reason to break, less `first`.
  [[nodiscard]] std::vector<std::size_t> breaks_for(Break reason, std::size_t first, std::size_t end) const;
  /// The earliest reason among the same atoms.
  [[nodiscard]] Break loosest_break(std::size_t first, std::size_t end) const;
  /// Whether an atom opens a `match`, a set of labels, or a list that is no comprehension.
  [[nodiscard]] bool is_list(std::size_t atom) const;
  [[nodiscard]] bool starts_source_line(std::size_t atom) const {
    return atoms[atom].line != atoms[atom - 1].line;
  }
};

/// The file must parse.
Program read_atoms(const SourceFile& file);

/// Finds the lists and matches that are written in rows, and keeps the spacing of those that line up.
void mark_tables(Program& program);

}  // namespace qpn::formatter
