#include "syntax/formatter/layout.hpp"

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "syntax/formatter/page.hpp"

namespace qpn::formatter {
namespace {

constexpr std::size_t step = 2;
/// Items no wider than this share the lines of a long list.
constexpr std::size_t short_item = 24;

/// The atoms `[first, end)`, and the width of what must follow them on their last line.
struct Range {
  std::size_t first;
  std::size_t end;
  std::size_t tail = 0;
};

class Layout {
 public:
  Layout(const Program& program, std::string_view line_end)
      : program_(program), atoms_(program.atoms), page_(program, line_end) {
    for (std::size_t at = 0; at < atoms_.size(); ++at) {
      auto width = atoms_[at].gap + count_characters(atoms_[at].text);
      for (const auto& comment : program.comments_before(at))
        if (comment.is_glued) width += count_characters(comment.text) + 1;
      if (atoms_[at].is_table || (at + 1 < atoms_.size() && atoms_[at + 1].must_break)) forced_.push_back(at);
      offsets_.push_back(offsets_.back() + width);
    }
  }

  std::string write() && {
    const auto last = atoms_.size() - 1;
    statements(0, last, 0);
    page_.start_closing_line(0, 0);
    page_.put(last, 0);
    return std::move(page_).take();
  }

 private:
  [[nodiscard]] std::size_t width(Range range) const {
    return offsets_[range.end] - offsets_[range.first] - atoms_[range.first].gap + range.tail;
  }
  /// Whether a table or a comment breaks a line within the range.
  [[nodiscard]] bool is_forced(Range range) const {
    const auto next = std::ranges::lower_bound(forced_, range.first);
    return next != forced_.end() && *next + 1 < range.end;
  }
  [[nodiscard]] bool fits_at(std::size_t column, Range range) const {
    return column + width(range) <= page_width && !is_forced(range);
  }
  [[nodiscard]] bool fits(Range range) const {
    return fits_at(page_.column() + (page_.at_line_start() ? 0 : atoms_[range.first].gap), range);
  }

  void flat(Range range) {
    for (auto at = range.first; at < range.end; ++at) page_.put(at, page_.indent() + step);
  }

  /// Cuts a range before each of `cuts`.
  static std::vector<Range> parts_of(Range range, const std::vector<std::size_t>& cuts) {
    std::vector<Range> parts;
    parts.reserve(cuts.size() + 1);
    for (const auto cut : cuts) parts.push_back({std::exchange(range.first, cut), cut});
    parts.push_back(range);
    return parts;
  }

  // Statements and declarations

  /// The position of the `;` or the block that ends the head starting at `first`.
  [[nodiscard]] std::size_t head_end(std::size_t first) const {
    while (atoms_[first].text != ";" && atoms_[first].opens != Bracket::block) first = atoms_[first].last + 1;
    return first;
  }

  void statements(std::size_t first, std::size_t end, std::size_t indent) {
    for (auto at = first; at < end;) {
      check_interrupt();
      page_.start_line(indent, at > first);
      at = statement(at, indent);
    }
  }

  /// Gives the position after the statement.
  std::size_t statement(std::size_t first, std::size_t indent) {
    std::vector<std::size_t> heads = {head_end(first)};
    if (atoms_[heads.front()].opens != Bracket::block) {
      phrase({first, heads.front() + 1}, indent + step);
      return heads.front() + 1;
    }
    while (atoms_[atoms_[heads.back()].last + 1].text == "else")
      heads.push_back(head_end(atoms_[heads.back()].last + 1));
    const Range whole = {first, atoms_[heads.back()].last + std::size_t{1}};
    const auto is_brief = [&](std::size_t brace) {
      const auto last = atoms_[brace].last;
      return last == brace + 1 || head_end(brace + 1) + 1 == last;
    };
    if (heads.size() <= 2 && fits(whole) && std::ranges::all_of(heads, is_brief)) {
      flat(whole);
      return whole.end;
    }
    for (const auto brace : heads) {
      if (first != whole.first && atoms_[first].must_break) page_.start_line(indent);
      phrase({first, brace, 2}, indent + 2 * step);
      page_.put(brace, indent);
      const std::size_t last = atoms_[brace].last;
      statements(brace + 1, last, indent + step);
      if (last > brace + 1 || atoms_[last].must_break) page_.start_closing_line(indent, indent + step);
      page_.put(last, indent);
      first = last + 1;
    }
    return whole.end;
  }

  // Within a statement

  /// Writes a range, breaking it at its loosest joints if it must. Further lines have this indent.
  void phrase(Range range, std::size_t indent) {
    if (fits(range)) return flat(range);
    const auto reason = program_.loosest_break(range.first, range.end);
    if (reason == Break::never) return run(range, indent);
    const auto parts = parts_of(range, program_.breaks_for(reason, range.first, range.end));
    const bool breaks_all = reason == Break::otherwise && parts.size() > 2;
    const auto outer = page_.indent();
    for (const auto& part : parts) {
      const bool follows_broken_section = reason == Break::section && page_.indent() > indent;
      if (part.first != range.first && (breaks_all || follows_broken_section || !stays_on_line(part, indent)))
        page_.start_line(indent);
      phrase(part, page_.indent() == outer && indent > outer ? indent : page_.indent() + step);
    }
  }

  /// A part too long for any line starts on this one, if it can break just inside its last bracket.
  [[nodiscard]] bool stays_on_line(Range part, std::size_t indent) const {
    if (atoms_[part.first].must_break) return false;
    if (fits(part)) return true;
    if (fits_at(indent, part)) return false;
    auto opener = part.end;
    for (auto at = part.first; at < part.end; at = atoms_[at].last + 1)
      if (atoms_[at].last > at + 1 &&
          (opener == part.end || atoms_[at].last - at >= atoms_[opener].last - opener))
        opener = at;
    return opener != part.end && !fits({part.first, atoms_[opener].last + std::size_t{1}}) &&
           fits({part.first, opener + 1});
  }

  /// Writes atoms and brackets with no joint between them.
  void run(Range range, std::size_t indent) {
    for (auto at = range.first; at < range.end; at = atoms_[at].last + 1) {
      const std::size_t last = atoms_[at].last;
      // What follows counts as far as the next bracket, where the line can break again.
      auto next = last + 1;
      while (last > at && next < range.end && atoms_[next].opens == Bracket::none) ++next;
      const auto tail =
          offsets_[std::min(next + 1, range.end)] - offsets_[last + 1] + (next == range.end ? range.tail : 0);
      if (atoms_[at].must_break && !page_.at_line_start()) page_.start_line(indent);
      const Range group = {at, last + 1, tail};
      if (fits(group) || (!is_forced(group) && last <= at + 2)) {
        flat(group);
      } else {
        bracket(group);
      }
    }
  }

  void bracket(Range group) {
    const auto& opener = atoms_[group.first];
    const Range inside = {group.first + 1, group.end - 1};
    page_.put(group.first, page_.indent());
    const auto indent = page_.indent();
    if (hugs(opener, inside)) {
      run({inside.first, inside.end, group.tail + 1}, indent + step);
      return page_.put(inside.end, indent);
    }
    if (inside.first < inside.end) {
      page_.start_line(indent + step);
      const bool is_list = program_.is_list(group.first);
      if (is_list || program_.loosest_break(inside.first, inside.end) == Break::item) {
        items(opener, {inside.first, inside.end, is_list ? 1U : 0U}, indent + step);
      } else {
        phrase(inside, indent + step);
      }
      if (is_list) page_.put_comma();
    }
    page_.start_closing_line(indent, indent + step);
    page_.put(inside.end, indent);
  }

  /// As in `ket([`: parentheses that hold only another bracket share its lines.
  [[nodiscard]] bool hugs(const Atom& opener, Range inside) const {
    return opener.opens == Bracket::parentheses && atoms_[inside.first].opens == Bracket::list &&
           atoms_[inside.first].last + 1 == inside.end && !atoms_[inside.first].must_break &&
           !atoms_[inside.end].must_break;
  }

  void items(const Atom& opener, Range inside, std::size_t indent) {
    const auto parts = parts_of(inside, program_.breaks_for(Break::item, inside.first, inside.end));
    const auto is_short = [&](Range part) {
      return width(part) <= short_item && atoms_[part.first].opens != Bracket::list;
    };
    const bool fills =
        opener.opens != Bracket::match && (fits(inside) || std::ranges::all_of(parts, is_short));
    for (const auto& part : parts) {
      const bool breaks = opener.is_table ? program_.starts_source_line(part.first)
                                          : !fills || !fits(part) || atoms_[part.first].must_break;
      if (part.first != inside.first && breaks) page_.start_line(indent, opener.is_table);
      if (opener.is_table && atoms_[part.first].line == atoms_[part.end - 1].line) {
        flat(part);
      } else {
        phrase(part, indent + step);
      }
    }
  }

  const Program& program_;
  const std::vector<Atom>& atoms_;
  Page page_;
  /// The width of all the atoms before each, were they on one line.
  std::vector<std::size_t> offsets_ = {0};
  /// The atoms after which a line must break.
  std::vector<std::size_t> forced_;
};

}  // namespace

std::string lay_out(const Program& program, std::string_view line_end) {
  return Layout(program, line_end).write();
}

}  // namespace qpn::formatter
