#include "syntax/lexer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "base/diagnostic.hpp"
#include "base/utf8.hpp"
#include "syntax/parse.hpp"
#include "syntax/token_sets.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

struct Character {
  char32_t code = 0;
  std::size_t bytes = 1;
};

/// The text is taken to be well formed; if it is not, this still stays within it.
Character decode(std::string_view text, std::size_t at) {
  const auto lead = static_cast<unsigned char>(text[at]);
  if (lead < 0x80) return {lead};
  const auto bytes = text.substr(at, std::min(std::countl_one(lead), 4));
  char32_t code = lead & (0x7FU >> bytes.size());
  for (const char byte : bytes.substr(1)) code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  return {std::min(code, U'\U0010FFFF'), bytes.size()};
}

/// Characters read in place and indexed by byte, so that ANTLR's positions are spans.
class Utf8Stream final : public antlr4::CharStream {
 public:
  explicit Utf8Stream(std::string_view text) : text_(text) {}

  // The lexer has no predicates, so it only ever asks for the next character.
  std::size_t LA(ssize_t /*distance*/) override { return at_ < text_.size() ? decode(text_, at_).code : EOF; }
  void consume() override { at_ += decode(text_, at_).bytes; }
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  std::size_t index() override { return at_; }
  void seek(std::size_t index) override { at_ = index; }
  std::size_t size() override { return text_.size(); }
  std::string getSourceName() const override { return {}; }
  std::string getText(const antlr4::misc::Interval& range) override {
    return std::string(text_.substr(range.a, range.length()));
  }
  std::string toString() const override { return std::string(text_); }

 private:
  std::string_view text_;
  std::size_t at_ = 0;
};

/// ANTLR takes a lock to follow each edge of its automaton, which costs more than all the rest of lexing.
/// Edges never change once they are made, so each thread keeps those that it has followed.
class Automaton final : public antlr4::atn::LexerATNSimulator {
 public:
  Automaton(L& lexer, antlr4::atn::PredictionContextCache& contexts)
      : LexerATNSimulator(&lexer, lexer.getATN(), own_states(lexer.getATN()), contexts) {}

 private:
  using State = antlr4::dfa::DFAState;

  /// ANTLR publishes the first state of a shared automaton without a lock, so each thread has its own.
  static std::vector<antlr4::dfa::DFA>& own_states(const antlr4::atn::ATN& atn) {
    thread_local std::vector<antlr4::dfa::DFA> states;
    while (states.size() < atn.getNumberOfDecisions())
      states.emplace_back(atn.getDecisionState(states.size()), states.size());
    return states;
  }

  State* getExistingTargetState(State* from, std::size_t character) override {
    constexpr std::size_t ascii = 128;
    thread_local std::vector<State*> edges;
    if (character >= ascii) return LexerATNSimulator::getExistingTargetState(from, character);
    const auto edge = static_cast<std::size_t>(from->stateNumber) * ascii + character;
    if (edge >= edges.size()) edges.resize(edge + 1);
    if (edges[edge] == nullptr) edges[edge] = LexerATNSimulator::getExistingTargetState(from, character);
    return edges[edge];
  }
};

Lexeme::Kind kind_of(std::size_t type) {
  using enum Lexeme::Kind;
  if (is_reserved(type)) return reserved;
  if (is_word(type)) return word;
  switch (type) {
    case L::NUMBER: return number;
    case L::STRING: return string;
    case L::KET:
    case L::BRA: return dirac;
    case L::COMMENT: return comment;
    default: return is_mistake(type) ? mistake : punctuation;
  }
}

}  // namespace

void require_utf8(const SourceFile& file) {
  const auto text = file.text();
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.substr(0, 2).find('\0') < 2)
    throw Error(Code::syntax, file.span(0, 0), "this file is not UTF-8 text; it looks like UTF-16")
        .hint("save it as UTF-8");
  const auto at = std::min(first_invalid_utf8(text).value_or(text.size()), text.find('\0'));
  if (at < text.size())
    throw Error(Code::syntax, file.span(at, at + 1),
                fmt::format("this file is not UTF-8 text: it holds the byte 0x{:02X}",
                            static_cast<unsigned char>(text[at])))
        .hint("save it as UTF-8");
}

/// Runs ANTLR's automaton directly, which spares an allocation for each token.
class Lexer::Matcher {
 public:
  explicit Matcher(std::string_view text) : stream_(text), lexer_(&stream_), automaton_(lexer_, contexts_) {}

  RawToken match(std::uint32_t begin) {
    stream_.seek(begin);
    const auto type = static_cast<std::uint32_t>(automaton_.match(&stream_, L::DEFAULT_MODE));
    return {type, begin, static_cast<std::uint32_t>(stream_.index())};
  }

 private:
  Utf8Stream stream_;
  L lexer_;
  antlr4::atn::PredictionContextCache contexts_;
  Automaton automaton_;
};

Lexer::Lexer(std::string_view text, Rows rows)
    : text_(text), rows_(rows), matcher_(std::make_unique<Matcher>(text)) {}

Lexer::~Lexer() = default;

RawToken Lexer::next() {
  for (;;) {
    // A short cut for the commonest token of all.
    while (offset_ < text_.size() && (text_[offset_] == ' ' || text_[offset_] == '\n')) ++offset_;
    if (offset_ == text_.size()) return {0, offset_, offset_};
    auto token = matcher_->match(offset_);
    adjust(token);
    offset_ = token.end;
    if (token.type == L::SPACE) continue;
    if (token.type != L::COMMENT) track(token);
    return token;
  }
}

void Lexer::adjust(RawToken& token) const {
  const char first = text_[token.begin];
  const auto keep_first = [&](std::uint32_t type) { token = {type, token.begin, token.begin + 1}; };
  const bool in_form = !in_form_.empty() && in_form_.back();
  const bool after_operand = ends_operand(previous_.type);
  switch (token.type) {
    case L::NUMBER:
      if (text_.substr(token.end - 1, 2) == "..") --token.end;
      break;
    case L::SEMICOLON:
      if (in_form) token.type = L::SEPARATOR;
      break;
    case L::COMMA:
      if (in_unknown_box_ && !in_labels_ && in_form_.empty() && starts_unknown(after(token)))
        token.type = L::NEXT_UNKNOWN;
      break;
    case L::ROW:
      if (rows_ == Rows::split) keep_first(L::LEFT_BRACKET);
      break;
    case L::BRA:
      if (first == '<' && after_operand && (in_form || previous_.end == token.begin))
        keep_first(L::COMPARISON);
      break;
    case L::KET:
    case L::TURNSTILE:
      if (first == '|' && after_operand && in_form) keep_first(L::BAR);
      break;
    default: break;
  }
}

RawToken Lexer::after(RawToken token) const {
  do {
    if (token.end == text_.size()) return {0, token.end, token.end};
    token = matcher_->match(token.end);
  } while (token.type == L::SPACE || token.type == L::COMMENT);
  return token;
}

bool Lexer::starts_unknown(RawToken token) const {
  constexpr TokenSet ends_unknown{L::COMMA, L::SEMICOLON, L::LEFT_BRACE, L::GIVEN, L::WITH};
  if (!is_word(token.type)) return token.type == L::BOX;
  const auto next = after(token).type;
  return next == L::IS || next == L::IN || (token.type == L::PURE && next == L::BOX) ||
         (token.type == L::TABLES && ends_unknown(next));
}

void Lexer::track_unknown_box(RawToken token) {
  constexpr TokenSet precedes_box{L::FOR, L::COMMA, L::NEXT_UNKNOWN, L::PURE};
  constexpr auto ends_box = starts_declaration | TokenSet{L::SEMICOLON, L::NEXT_UNKNOWN};
  if (token.type == L::BOX && precedes_box(previous_.type)) {
    in_unknown_box_ = true;
    in_labels_ = false;
  } else if (token.type == L::RIGHT_BRACE || (token.type == L::LEFT_BRACE && previous_.type == L::COLON)) {
    in_labels_ = token.type == L::LEFT_BRACE;
  } else if (ends_box(token.type) || (token.type == L::LEFT_BRACE && in_form_.empty()) ||
             (previous_.type == L::WITH && is_word(token.type))) {
    in_unknown_box_ = false;
  }
}

void Lexer::track(RawToken token) {
  constexpr auto outside_brackets = starts_declaration | TokenSet{L::COLON, L::CONST, L::WHERE};
  track_unknown_box(token);
  if (token.type == L::LEFT_PAREN || token.type == L::LEFT_BRACKET) {
    in_form_.push_back(token.type == L::LEFT_PAREN && !after_kind_ &&
                       is_query_form(text_.substr(previous_.begin, previous_.end - previous_.begin)));
  } else if (token.type == L::RIGHT_PAREN || token.type == L::RIGHT_BRACKET) {
    if (!in_form_.empty()) in_form_.pop_back();
  } else if (outside_brackets(token.type)) {
    // No bracket holds these, so one that an earlier mistake left open must not reach past them.
    in_form_.clear();
  }
  after_kind_ = token.type == L::BOX_KIND && previous_.type == L::TILDE;
  previous_ = token;
}

std::vector<Lexeme> tokenize(const SourceFile& file) {
  std::vector<Lexeme> lexemes;
  Lexer lexer(file.text(), Lexer::Rows::split);
  for (auto token = lexer.next(); token.type != 0; token = lexer.next())
    lexemes.push_back({kind_of(token.type), file.span(token.begin, token.end),
                       file.text().substr(token.begin, token.end - token.begin),
                       token.type == L::SEPARATOR || token.type == L::NEXT_UNKNOWN,
                       starts_declaration(token.type)});
  return lexemes;
}

std::vector<std::string> reserved_words() {
  Utf8Stream nothing("");
  const L lexer(&nothing);
  std::vector<std::string> words;
  for (std::size_t type = 0; type < TokenSet::capacity; ++type) {
    if (!is_reserved(type)) continue;
    const auto quoted = lexer.getVocabulary().getLiteralName(type);
    words.emplace_back(quoted.substr(1, quoted.size() - 2));
  }
  return words;
}

std::string spell_identifier(std::string_view text) {
  const auto token = Lexer(text, Lexer::Rows::split).next();
  const bool plain = is_word(token.type) && token.end - token.begin == text.size() && text != "_" &&
                     identifier_text(text) == text;
  return plain ? std::string(text) : fmt::format("`{}`", text);
}

std::string spell(const Name& name) {
  std::string base = spell_identifier(name.base().text());
  return name.rank() == 0 ? base : fmt::format("{}[{}]", base, fmt::join(name.indices(), ", "));
}

}  // namespace qpn::syntax
