#include "read/stim/lines.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <numeric>

#include "base/interrupt.hpp"
#include "base/pages.hpp"
#include "base/text.hpp"

namespace qpn::formats::stim {
namespace {

constexpr std::size_t deepest_block = 100;

char upper(char c) { return static_cast<char>(std::toupper(static_cast<unsigned char>(c))); }

/// Unlike a `Scanner`, it stops at the end of each line.
class LineParser {
 public:
  explicit LineParser(const SourceFile& file) : file_(file), text_(file.text()) {
    // For its refusal of UTF-16.
    Scanner(file, Comments::hash);
  }

  /// Reads up to the `}` of `opener`, or the end of the file. Adds to `size` the targets that it unrolls to.
  std::vector<Line> block(const Line* opener, std::size_t depth, double& size) {
    std::vector<Line> lines;
    while (true) {
      while (at_line_end() && at_ < text_.size()) ++at_;
      if (at_ == text_.size() && opener != nullptr)
        throw Error(Code::import, opener->span, "this block is never closed")
            .hint("the file may have been cut short");
      if (at_ == text_.size() || (opener != nullptr && accept('}'))) return lines;
      auto& line = lines.emplace_back(instruction());
      double inner = 1 + static_cast<double>(line.targets.size());
      if (line.name == "REPEAT")
        inner = repeat(line, depth);
      else if (!at_line_end())
        fail("a target");
      if ((size += inner) > most_steps)
        throw Error(
            Code::limit, line.span,
            fmt::format("this unrolls to {:.3g} operations, and a file may have {}", size, most_steps));
    }
  }

 private:
  double repeat(Line& line, std::size_t depth) {
    require_arguments(line, 0, 0);
    if (line.targets.size() != 1 || line.targets[0].kind != Target::Kind::number ||
        line.targets[0].inverted || line.targets[0].value == 0)
      throw Error(Code::import, line.span, "a block is repeated a number of times that is at least 1");
    if (!accept('{')) fail("`{`");
    if (depth == deepest_block)
      throw Error(Code::limit, line.span, fmt::format("blocks are nested more than {} deep", deepest_block));
    line.repeats = line.targets[0].value;
    double size = 0;
    line.body = block(&line, depth + 1, size);
    return std::max(size, 1.0) * static_cast<double>(line.repeats);
  }

  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  bool accept(char c) { return upper(peek()) == c && ++at_ > 0; }
  void expect(char c) {
    if (!accept(c)) fail(fmt::format("`{}`", c));
  }
  bool accept(std::string_view word) {
    if (!equal_ignoring_case(text_.substr(at_, word.size()), word)) return false;
    at_ += word.size();
    return true;
  }

  /// Goes past spaces and any comment first.
  bool at_line_end() {
    while (peek() == ' ' || peek() == '\t') ++at_;
    if (peek() == '#') at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    return peek() == '\n' || peek() == '\r';
  }

  [[noreturn]] void fail(std::string_view expected) const {
    if (at_ < text_.size() && static_cast<unsigned char>(peek()) <= ' ')
      throw Error(Code::import, file_.span(at_, at_), fmt::format("expected {} here", expected));
    Scanner(text_.substr(at_), file_.span(at_, text_.size())).fail(expected);
  }

  Line instruction() {
    const auto start = at_;
    Line line;
    if (!is_letter(peek())) fail("an instruction");
    for (; is_letter(peek()) || is_digit(peek()); ++at_) line.name += upper(peek());
    line.name_span = file_.span(start, at_);
    if (accept('[')) {
      at_ = std::min(text_.find_first_of("]\r\n", at_), text_.size());
      expect(']');
    }
    auto end = at_;
    if (!at_line_end() && accept('(')) {
      arguments(line.arguments);
      end = at_;
    }
    while (!at_line_end() && peek() != '{' && peek() != '}') {
      const bool follows_sign = !line.targets.empty() && line.targets.back().kind == Target::Kind::times;
      if (at_ == end && peek() != '*' && !follows_sign) fail("a space");
      line.targets.push_back(target());
      end = at_;
    }
    line.span = file_.span(start, end);
    return line;
  }

  void arguments(std::vector<double>& values) {
    const auto end = std::min(text_.find_first_of(")\r\n", at_), text_.size());
    Scanner in(text_.substr(at_, end - at_), file_.span(at_, end));
    at_ = end;
    expect(')');
    while (!in.at_end()) {
      if (!values.empty()) in.expect(',');
      values.push_back(in.number());
    }
  }

  Target target() {
    using enum Target::Kind;
    const auto start = at_;
    Target result{.inverted = accept('!')};
    if (accept("rec[")) {
      expect('-');
      result.kind = record;
    } else if (accept("sweep[")) {
      result.kind = sweep;
    } else if (const char c = upper(peek()); std::string_view("XYZDL*^").find(c) != std::string_view::npos) {
      result.kind = static_cast<Target::Kind>(c);
      ++at_;
    }
    if (result.kind != times && result.kind != separator) {
      const auto [end, error] =
          std::from_chars(text_.data() + at_, text_.data() + text_.size(), result.value);
      if (error == std::errc::invalid_argument) fail(at_ == start ? "a target" : "a number");
      at_ = end - text_.data();
      if (error != std::errc()) throw Error(Code::limit, file_.span(start, at_), "this number is too large");
    }
    if (result.kind == record || result.kind == sweep) expect(']');
    result.span = file_.span(start, at_);
    return result;
  }

  const SourceFile& file_;
  std::string_view text_;
  std::size_t at_ = 0;
};

void unroll(std::span<const Line> lines, const std::function<void(const Line&)>& take) {
  check_interrupt();
  for (const auto& line : lines) {
    if (line.repeats == 0) take(line);
    for (auto left = line.repeats; left > 0; --left) unroll(line.body, take);
  }
}

}  // namespace

void read_lines(const SourceFile& file, Recorder& recorder, const std::function<void(const Line&)>& take) {
  double size = 0;
  const auto lines = LineParser(file).block(nullptr, 0, size);
  // Few of these files' parities are equal, and an error model may have millions.
  recorder.remembers_logic = false;
  reserve_pages(recorder.circuit.steps, static_cast<std::size_t>(size));
  reserve_pages(recorder.circuit.operands, static_cast<std::size_t>(size));
  unroll(lines, [&](const Line& line) {
    recorder.place = line.span;
    take(line);
  });
}

void require_arguments(const Line& line, std::size_t least, std::size_t most) {
  const auto count = line.arguments.size();
  if (count < least || count > most)
    throw Error(Code::import, line.name_span,
                fmt::format("`{}` takes {}{}, not {}", line.name, least < most ? "at most " : "",
                            counted(most, "argument"), count));
}

void require_probabilities(const Line& line, std::size_t least, std::size_t most) {
  require_arguments(line, least, most);
  for (const double p : line.arguments)
    if (p < 0 || p > 1) throw Error(Code::import, line.span, fmt::format("{} is not a probability", p));
  if (const double sum = std::accumulate(line.arguments.begin(), line.arguments.end(), 0.0); sum > 1 + 1e-9)
    throw Error(Code::import, line.span,
                fmt::format("these probabilities sum to {:.9g}, which is more than 1", sum));
}

void refuse_target(const Line& line, const Target& target, std::string_view wanted) {
  throw Error(Code::import, target.span, fmt::format("`{}` takes {} here", line.name, wanted));
}

Signal& bit_at(Bits& bits, std::uint64_t position, Span span) {
  if (position >= most_bits)
    throw Error(Code::limit, span, fmt::format("the file has more than {} bits of one kind", most_bits));
  if (position >= bits.size()) bits.resize(position + 1);
  return bits[position];
}

void add_register(Circuit& circuit, const char* name, const Bits& bits, Span span) {
  if (bits.empty()) return;
  circuit.bit_registers.push_back({name, static_cast<std::uint32_t>(circuit.bits.size()),
                                   static_cast<std::uint32_t>(bits.size()), true, span});
  circuit.bits.insert(circuit.bits.end(), bits.begin(), bits.end());
}

}  // namespace qpn::formats::stim
