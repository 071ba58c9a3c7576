#include "syntax/formatter/atoms.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/text.hpp"
#include "syntax/tokens.hpp"

namespace qpn::formatter {
namespace {

using Kind = syntax::Lexeme::Kind;

bool is_any(std::string_view text, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, text) != texts.end();
}

bool is_closer(std::string_view text) { return is_any(text, {")", "]", "}"}); }

Break infix_break(std::string_view text) {
  if (is_any(text, {"+", "-"})) return Break::sum;
  if (is_any(text, {"*", "/", "%", "⊗", "⅋"})) return Break::product;
  if (is_any(text, {"==", "!=", "<", "<=", ">", ">=", "~="})) return Break::comparison;
  if (is_any(text, {"or", "xor", "⊸"})) return Break::disjunction;
  if (is_any(text, {"for", "if", "|", "|-", "⊢", "on", "with"})) return Break::clause;
  if (text == "and") return Break::conjunction;
  if (text == "then") return Break::then;
  if (text == "else") return Break::otherwise;
  return text == "where" ? Break::where : Break::never;
}

/// Tells apart the uses of each token, such as the three kinds of `{`, from the tokens before it.
class Reader {
 public:
  explicit Reader(const SourceFile& file) : file_(file), lexemes_(syntax::tokenize(file)) {}

  Program read() && {
    lexemes_.push_back({Kind::punctuation, file_.span(file_.text().size(), file_.text().size()), ""});
    program_.atoms.reserve(lexemes_.size());
    for (at_ = 0; at_ < lexemes_.size(); ++at_) {
      const auto& lexeme = lexemes_[at_];
      advance_to(lexeme.span.begin);
      if (lexeme.kind == Kind::comment) {
        program_.comments.push_back({lexeme.text, breaks_});
        advance_to(lexeme.span.end);
        breaks_ = 0;
      } else if (!is_idle(lexeme.text)) {
        add(lexeme);
      }
    }
    return std::move(program_);
  }

 private:
  /// What is directly inside an open bracket.
  struct Level {
    std::size_t atom = 0;
    /// The `match`es that have not reached their `{`.
    std::size_t matches = 0;
    /// Whether a row of a `match` has passed its `=>`.
    bool in_result = false;
    /// Whether it is an indexed formula that has reached its `for`.
    bool in_clauses = false;
  };
  Level& level() { return open_.empty() ? file_level_ : open_.back(); }

  void advance_to(std::size_t offset) {
    for (const auto text = file_.text(); offset_ < offset; ++offset_) {
      if (text[offset_] == '\n' || (text[offset_] == '\r' && text.substr(offset_ + 1, 1) != "\n")) {
        ++breaks_;
        ++line_;
        column_ = 0;
      } else if (!continues_character(text[offset_])) {
        ++column_;
      }
    }
  }

  [[nodiscard]] const syntax::Lexeme& following() const {
    auto next = std::min(at_ + 1, lexemes_.size() - 1);
    while (lexemes_[next].kind == Kind::comment) ++next;
    return lexemes_[next];
  }

  [[nodiscard]] bool is_idle(std::string_view text) const {
    if (text == ",") return is_closer(following().text) || is_any(following().text, {"|", ";"});
    return text == ";" && opening_.empty();
  }

  [[nodiscard]] Bracket enclosing() const {
    return open_.empty() ? Bracket::block : program_.atoms[open_.back().atom].opens;
  }

  void add(const syntax::Lexeme& lexeme) {
    Atom atom{.text = lexeme.text,
              .comments_end = static_cast<std::uint32_t>(program_.comments.size()),
              .last = static_cast<std::uint32_t>(program_.atoms.size()),
              .breaks = std::exchange(breaks_, 0),
              .line = line_,
              .column = column_};
    attach_comments(atom);
    const bool is_outer = enclosing() == Bracket::block;
    if (opening_.empty() && !is_any(atom.text, {"}", "else"})) start_statement(atom.text);
    if (std::exchange(next_is_tight_, false)) atom.gap = 0;
    atom.reason = std::exchange(next_reason_, Break::never);

    if (is_closer(atom.text)) {
      close(atom);
    } else if (is_any(atom.text, {"(", "[", "{"})) {
      open(atom);
    } else if (lexeme.kind == Kind::punctuation || lexeme.kind == Kind::reserved) {
      if (is_outer) follow_statement(atom.text);
      if (in_sequent_ && atom.text == "for" && !is_outer && !std::exchange(level().in_clauses, true))
        ++in_index_;
      if (!in_sequent_ || in_index_ > 0 || !formula_sign(atom)) sign(atom);
    } else {
      operand(atom, is_outer);
    }
    if (is_outer && in_search_) follow_search(atom, lexeme);
    previous_ = lexeme;
    program_.atoms.push_back(atom);
  }

  void attach_comments(Atom& atom) {
    const std::size_t first = program_.atoms.empty() ? 0 : program_.atoms.back().comments_end;
    for (auto at = program_.comments.size(); at > first; --at) {
      auto& comment = program_.comments[at - 1];
      comment.is_glued = !atom.must_break && atom.breaks == 0 && !atom.text.empty() &&
                         comment.text.starts_with("/*") &&
                         comment.text.find_first_of("\r\n") == std::string_view::npos;
      if (comment.is_glued) atom.breaks = comment.breaks;
      atom.must_break = !comment.is_glued;
    }
  }

  void start_statement(std::string_view text) {
    opening_ = text;
    after_operand_ = false;
    has_colon_ = false;
    in_sequent_ = false;
    in_search_ =
        !in_model_ && (open_.empty() || !in_net_) && std::ranges::count(syntax::goal_words(), text) != 0;
    section_ = {};
    in_unknown_ = false;
  }

  /// Notes where the unknowns, constraints and options of a search begin.
  void follow_search(Atom& atom, const syntax::Lexeme& lexeme) {
    const auto text = atom.text;
    // As a name, `given` or `with` would leave an operand behind it.
    if (text == "for" || (is_any(text, {"given", "with"}) && !after_operand_)) {
      atom.reason = Break::section;
      section_ = text;
      has_colon_ = true;
      in_sequent_ = in_unknown_ = false;
    } else if (is_any(text, {"box", "net"})) {
      in_unknown_ = true;
    } else if (text == ":" && in_unknown_) {
      in_sequent_ = is_any(program_.atoms[program_.atoms.size() - 2].text, {"box", "net"});
    } else if (text == "," && section_ == "for" && (lexeme.separates || !in_unknown_)) {
      next_reason_ = Break::unknown;
      in_sequent_ = in_unknown_ = false;
    }
  }

  /// Notes where the sequent and the body of a statement or declaration begin.
  void follow_statement(std::string_view text) {
    const bool is_link = !open_.empty() && in_proof_;
    if (is_any(text, {"=", "where", ";"})) in_sequent_ = false;
    if (text == ":" && !std::exchange(has_colon_, true)) {
      in_sequent_ = is_link || is_any(opening_, {"box", "net", "proof"});
      if (!in_sequent_ || is_link) next_reason_ = Break::body;
    }
    if (text == "=" && (opening_ == "box" || !has_colon_)) next_reason_ = Break::body;
    kind_is_next_ = text == "~" || (text == "=" && opening_ == "box");
    if (text == ";") opening_ = {};
  }

  void open(Atom& atom) {
    if (atom.text == "{") {
      const bool holds_labels =
          is_any(previous_.text, {":", "="}) || (!after_operand_ && enclosing() == Bracket::parentheses);
      atom.opens = holds_labels ? Bracket::labels : level().matches > 0 ? Bracket::match : Bracket::block;
      if (atom.opens == Bracket::match) --level().matches;
      if (atom.opens == Bracket::block) {
        if (open_.empty()) {
          in_proof_ = opening_ == "proof";
          in_model_ = opening_ == "noise";
          in_net_ = in_proof_ || opening_ == "net";
        }
        opening_ = {};
      }
    } else {
      atom.opens = atom.text == "(" ? Bracket::parentheses : after_operand_ ? Bracket::index : Bracket::list;
      if (atom.opens == Bracket::index) ++in_index_;
      if (after_operand_) atom.gap = 0;
    }
    // The formula of a link is written like a sequent's.
    if (in_proof_ && open_.size() == 1 && atom.text == "(" && is_any(previous_.text, {"ax", "weaken"}))
      in_sequent_ = true;
    next_is_tight_ = atom.opens != Bracket::match && atom.opens != Bracket::block;
    after_operand_ = false;
    open_.push_back({program_.atoms.size()});
  }

  void close(Atom& atom) {
    auto& opener = program_.atoms[open_.back().atom];
    if (open_.back().in_clauses) --in_index_;
    open_.pop_back();
    in_model_ = in_model_ && !open_.empty();
    opener.last = atom.last;
    if (opener.opens == Bracket::index) --in_index_;
    const bool is_padded = opener.opens == Bracket::match || opener.opens == Bracket::block;
    atom.gap = is_padded && previous_.text != "{" ? 1 : 0;
    after_operand_ = opener.opens != Bracket::block;
  }

  void operand(Atom& atom, bool is_outer) {
    const bool is_first = atom.text.data() == opening_.data();
    const bool is_keyword = std::exchange(kind_is_next_, false) || (is_outer && after_operand_) ||
                            (is_first && !in_model_ && following().kind == Kind::word) ||
                            std::exchange(in_lollipop_, false);
    if (is_outer && after_operand_) atom.reason = infix_break(atom.text);
    after_operand_ = !is_keyword;
  }

  /// Handles a sign that means something else in a formula.
  bool formula_sign(Atom& atom) {
    if (atom.text == "-" && following().text == "o") {
      atom.reason = Break::disjunction;
      next_is_tight_ = in_lollipop_ = true;
      after_operand_ = false;
    } else if (is_any(atom.text, {"+", "-", "⁺", "⁻", "^", "⊥"})) {
      atom.gap = 0;
    } else if (atom.text == "|") {
      atom.reason = Break::product;
      after_operand_ = false;
    } else {
      return false;
    }
    return true;
  }

  void sign(Atom& atom) {
    const auto text = atom.text;
    const auto& atoms = program_.atoms;
    // `pi/2`, but `2^n / 2`.
    const bool is_fraction = text == "/" && atoms[atoms.size() - 2].text != "^" &&
                             following().kind == Kind::number &&
                             (previous_.kind == Kind::number || previous_.kind == Kind::word);
    if (is_any(text, {",", ";"})) {
      atom.gap = 0;
      if (text == ";" && !opening_.empty()) next_reason_ = Break::clause;
      // The subjects of a `match`, and the patterns of a row, stay together.
      if (text == "," && level().matches == 0 &&
          (enclosing() != Bracket::match || std::exchange(level().in_result, false)))
        next_reason_ = Break::item;
    } else if (text == "†") {
      atom.gap = 0;
      return;
    } else if (is_fraction || is_any(text, {"^", "."}) || (text == ".." && !previous_.text.ends_with('.'))) {
      atom.gap = 0;
      next_is_tight_ = true;
    } else if (after_operand_) {
      atom.reason = infix_break(text);
    } else {
      next_is_tight_ = is_any(text, {"-", "+"});
    }
    if (text == "match") ++level().matches;
    if (text == "=>") {
      level().in_result = true;
      next_reason_ = Break::body;
    }
    after_operand_ = false;
  }

  const SourceFile& file_;
  std::vector<syntax::Lexeme> lexemes_;
  std::size_t at_ = 0;
  Program program_;

  std::size_t offset_ = 0;
  std::uint32_t breaks_ = 0;
  std::uint32_t line_ = 0;
  std::uint32_t column_ = 0;

  std::vector<Level> open_;
  Level file_level_;
  /// The first token of the statement in hand; empty between statements.
  std::string_view opening_;
  syntax::Lexeme previous_;
  /// The number of open indices and clauses, which hold expressions even within a sequent.
  std::size_t in_index_ = 0;
  bool after_operand_ = false;
  bool has_colon_ = false;
  bool in_sequent_ = false;
  /// What the open top-level block is: a proof, a net or a proof, or a noise model.
  bool in_proof_ = false;
  bool in_net_ = false;
  bool in_model_ = false;
  bool in_search_ = false;
  /// Within a search: the last of `for`, `given` and `with`, and whether this is in an unknown box or net.
  std::string_view section_;
  bool in_unknown_ = false;
  bool in_lollipop_ = false;
  bool kind_is_next_ = false;
  bool next_is_tight_ = false;
  Break next_reason_ = Break::never;
};

}  // namespace

std::vector<std::size_t> Program::breaks_for(Break reason, std::size_t first, std::size_t end) const {
  std::vector<std::size_t> found;
  for (std::size_t at = atoms[first].last + 1; at < end; at = atoms[at].last + 1)
    if (atoms[at].reason == reason) found.push_back(at);
  return found;
}

Break Program::loosest_break(std::size_t first, std::size_t end) const {
  auto loosest = Break::never;
  for (std::size_t at = atoms[first].last + 1; at < end; at = atoms[at].last + 1)
    loosest = std::min(loosest, atoms[at].reason);
  return loosest;
}

bool Program::is_list(std::size_t atom) const {
  const auto& opener = atoms[atom];
  if (opener.opens == Bracket::list)
    return opener.last > atom + 1 && loosest_break(atom + 1, opener.last) >= Break::item;
  return opener.opens == Bracket::labels || opener.opens == Bracket::match;
}

Program read_atoms(const SourceFile& file) { return Reader(file).read(); }

}  // namespace qpn::formatter
