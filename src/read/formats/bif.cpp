#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "read/formats/network_builder.hpp"

namespace qpn::formats {
namespace {

constexpr Delimiters name_ends(",;(){}|\"");
constexpr Delimiters state_ends(",;{}\"");
constexpr Delimiters row_label_ends(",;){}\"");

/// The length of a label whose brackets hold a character that would end it: an interval such as `(20,65]`, as
/// R's `cut` names them, or `[0;1[`, or a word such as `high(er)`. Zero for any other label.
std::size_t label_length(std::string_view text, const Delimiters& ends) {
  std::size_t open = 0;
  if (!text.starts_with('[') && !text.starts_with(']'))
    while (open < text.size() && text[open] != '(' && !ends.has(text[open])) ++open;
  if (open == text.size() || ends.has(text[open])) return 0;
  auto end = text.find_first_of("()[]{}\"\r\n", open + 1);
  if (end == std::string_view::npos || std::string_view(")[]").find(text[end]) == std::string_view::npos)
    return 0;
  const auto inside = text.substr(open + 1, end - open - 1);
  const auto commas = std::ranges::count(inside, ',') + std::ranges::count(inside, ';');
  if (commas > 1 || (commas == 0 && (text[open] != '(' || text[end] != ')'))) return 0;
  for (++end; end < text.size() && !ends.has(text[end]);) ++end;
  return end;
}

class BifReader {
 public:
  explicit BifReader(const SourceFile& file) : file_(file), in_(file, Comments::slashes) {}

  Network read() && {
    std::vector<Scanner> early_tables;
    while (!in_.at_end()) {
      if (in_.accept("variable")) {
        variable();
      } else if (in_.accept("probability")) {
        const auto start = in_;
        if (!probability(false)) early_tables.push_back(start);
      } else if (in_.accept("network")) {
        in_.skip_past('{');
        while (!in_.accept('}'))
          if (!property()) in_.fail("`property` or `}`");
      } else if (!in_.accept(';')) {
        in_.fail("`network`, `variable` or `probability`");
      }
    }
    for (const auto& start : early_tables) {
      in_ = start;
      probability(true);
    }
    return std::move(network_).finish(file_);
  }

 private:
  bool property() {
    if (!in_.accept("property")) return in_.accept(';');
    in_.skip_past(';');
    return true;
  }

  /// Reads labels up to `close`. Commas are optional; where they divide the words into just as many
  /// groups as are `expected`, a label may have spaces in it.
  void labels(const Delimiters& ends, char close, std::size_t expected) {
    const auto start = in_;
    for (const auto& [takes_intervals, spaced] :
         {std::pair(true, false), {true, true}, {false, false}, {false, true}}) {
      labels_.clear();
      for (bool joins = false; !in_.accept(close); joins = spaced && !in_.accept(',')) {
        const auto length = takes_intervals ? label_length(in_.rest(), ends) : 0;
        const auto label = length > 0 ? in_.take(length)
                                      : in_.word(ends, close == '}' ? "a state or `}`" : "a state or `)`");
        if (joins) {
          const auto span = labels_.back().span.through(label.span);
          labels_.back() = {file_.text().substr(span.begin, span.end - span.begin), span};
        } else {
          labels_.push_back(label);
        }
        if (!spaced) in_.accept(',');
      }
      if (labels_.size() == expected || (spaced && !takes_intervals)) return;
      in_ = start;
    }
  }

  void variable() {
    const auto name = in_.word(name_ends, "the variable's name");
    in_.expect('{');
    labels_.clear();
    while (!in_.accept('}')) {
      if (property()) continue;
      if (!labels_.empty() || !in_.accept("type"))
        in_.fail(labels_.empty() ? "`type` or `property`" : "`property` or `}`");
      if (const auto type = in_.here(); in_.accept("continuous"))
        throw unsupported(in_.since(type), "continuous variables");
      if (!in_.accept("discrete")) in_.fail("`discrete`");
      const auto start = in_.here();
      in_.expect('[');
      const auto size = in_.count("the number of states");
      in_.expect(']');
      in_.expect('{');
      labels(state_ends, '}', size);
      if (labels_.size() != size)
        throw Error(Code::import, in_.since(start),
                    fmt::format("this list does not have {}", counted(size, "state")));
    }
    network_.declare(name, labels_);
  }

  /// Unless this is the `last_chance`, skips a block that names a variable not yet declared, and says so.
  bool probability(bool last_chance) {
    const auto start = in_.here();
    in_.expect('(');
    std::vector<Word> family{in_.word(name_ends, "a variable")};
    while (!in_.accept(')'))
      if (!in_.accept('|') && !in_.accept(',')) family.push_back(in_.word(name_ends, "a parent or `)`"));
    const auto heading = in_.since(start);
    in_.expect('{');
    if (!last_chance && !std::ranges::all_of(family, [&](Word name) { return network_.has(name.text); })) {
      while (!in_.accept('}'))
        if (!property()) in_.skip_past(';');
      return false;
    }
    const auto child = network_.find(family.front());
    network_.open_table(child, network_.find(std::span(family).subspan(1)), heading);
    while (!in_.accept('}')) entry(family.size() - 1);
    network_.close_table();
    return true;
  }

  void entry(std::size_t parents) {
    const auto start = in_.here();
    if (in_.accept('(')) {
      labels(row_label_ends, ')', parents);
      const auto span = values(start);
      network_.set_row(labels_, values_, span);
    } else if (in_.accept("table")) {
      const auto span = values(start);
      network_.set_all(values_, Child::slowest, span);
    } else if (in_.accept("default")) {
      const auto span = values(start);
      network_.set_default(values_, span);
    } else if (!property()) {
      in_.fail("a row, `table`, `default` or `}`");
    }
  }

  /// Reads the numbers of the entry that began at `start`, and gives its span.
  Span values(Span start) {
    values_.clear();
    in_.numbers(values_);
    if (!in_.accept(';')) in_.fail("a number or `;`");
    return in_.since(start);
  }

  const SourceFile& file_;
  Scanner in_;
  NetworkBuilder network_;
  std::vector<Word> labels_;
  std::vector<double> values_;
};

}  // namespace

Network read_bif(const SourceFile& file) { return BifReader(file).read(); }

}  // namespace qpn::formats
