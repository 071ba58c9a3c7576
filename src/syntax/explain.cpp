#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"
#include "syntax/fragment_parser.hpp"
#include "syntax/parse.hpp"
#include "syntax/stray.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

struct Wanted {
  std::size_t key;
  std::string_view text;
};

/// The tokens that are worth naming, most telling first.
constexpr auto named_tokens = std::to_array<Wanted>({{G::THEN, "then"},
                                                     {G::ELSE, "else"},
                                                     {G::ARROW, "=>"},
                                                     {G::COLON, ":"},
                                                     {G::IS, "="},
                                                     {G::TILDE, "~"},
                                                     {G::IN, "in"},
                                                     {G::FOR, "for"},
                                                     {G::TURNSTILE, "|-"},
                                                     {G::SEMICOLON, ";"},
                                                     {G::LEFT_BRACE, "{"},
                                                     {G::LEFT_PAREN, "("},
                                                     {G::O, "o"}});

/// What a rule stands for, where it cannot even begin.
constexpr auto named_rules =
    std::to_array<Wanted>({{G::RuleLabel, "a label"},
                           {G::RuleSort, "a sort"},
                           {G::RuleLabelSet, "a label"},
                           {G::RuleActuals, "a value"},
                           {G::RuleUnknown, "an unknown, such as `x = 1` or `box M : q |- A`"},
                           {G::RuleMatching, "a label"},
                           {G::RulePrimary, "a value"},
                           {G::RuleList, "a value"},
                           {G::RuleExprs, "a value"},
                           {G::RuleFactor, "a formula"},
                           {G::RuleFormula, "a formula"},
                           {G::RuleLink, "a link"}});

class Explainer {
 public:
  Explainer(const Mismatch& mismatch, Tokens& tokens)
      : mismatch_(mismatch),
        tokens_(tokens),
        at_(mismatch.position),
        type_(tokens.type(at_) == G::SEPARATOR ? std::size_t{G::SEMICOLON} : tokens.type(at_)),
        text_(tokens.text(tokens.at(at_))),
        span_(tokens.span(tokens.at(at_))),
        gap_(tokens.gap_before(at_)),
        previous_(at_ > mismatch.fragment_start ? tokens.type(at_ - 1) : 0),
        previous_text_(previous_ != 0 ? tokens.text(tokens.at(at_ - 1)) : ""),
        is_apart_(type_ == end_of_text || tokens.starts_line(at_)) {}

  Error explain() {
    if (is_mistake(type_)) return explain_stray(tokens_.file, span_);
    for (const auto rule :
         {&Explainer::reserved_word, &Explainer::box_kind, &Explainer::foreign_operator,
          &Explainer::missing_product, &Explainer::missing_semicolon, &Explainer::open_bracket})
      if (auto error = (this->*rule)()) return *std::move(error);
    if (type_ == G::BAR && (tokens_.type(at_ + 1) == G::NUMBER || is_word(tokens_.type(at_ + 1))) &&
        tokens_.text(tokens_.at(at_ + 2)) == ">")
      return Error(Code::syntax, span_, "a ket holds only `0`, `1`, `+`, `-`, `+i` and `-i`")
          .hint("write `ket(k, d)` for basis state k of dimension d");
    if (within(G::RuleQuestion) && !seen(G::COLON))
      return expected(wanted()).hint(
          "the net comes first: `query NET : expression;` or `assert NET : expression;`");
    return expected(wanted());
  }

 private:
  [[nodiscard]] bool expects(std::size_t type) const {
    return std::ranges::count(mismatch_.expected, type) != 0;
  }
  [[nodiscard]] bool within(std::size_t rule) const { return std::ranges::count(mismatch_.rules, rule) != 0; }

  /// Points at the end of what came before if the rest is on another line, and else at what was found.
  [[nodiscard]] Error expected(std::string_view what) const {
    if (is_apart_ && previous_ != 0)
      return {Code::syntax, gap_, fmt::format("expected {} after {}", what, quote_token(previous_text_))};
    if (type_ == end_of_text) return {Code::syntax, span_, fmt::format("expected {}", what)};
    return {Code::syntax, span_, fmt::format("expected {}, but found {}", what, quote_token(text_))};
  }

  [[nodiscard]] std::string wanted() const {
    const auto rule = mismatch_.rules.back();
    const auto* const named = std::ranges::find(named_rules, rule, &Wanted::key);
    if (previous_ == 0 && within(G::RuleSimpleStatement)) return "a statement";
    if (rule == G::RuleDefinition && (expects(G::STRING) || expects(G::DOT)))
      return "a path in quotes, or `std.NAME`";
    if (rule == G::RuleWord && within(G::RuleNetRef) && !within(G::RuleExpr)) return "the name of a net";
    if (rule == G::RuleQuestion && expects(G::COLON)) return "`:` and what to ask";
    if (expects(end_of_text)) return "nothing more";
    if (rule == G::RuleSequent) return "a sequent such as `|- X` or `X |- Y`";
    if (rule == G::RuleSearchHead && expects(G::TO) && !expects(G::IDENTIFIER))
      return tokens_.text(tokens_.at(mismatch_.fragment_start)) == "fit" ? "`to` and the records" : "`:`";
    if (rule == G::RuleNoiseRule && !expects(G::SEMICOLON)) return "`:` and a channel";
    if ((rule == G::RuleSignature || rule == G::RuleUnknown) && expects(G::COLON)) return "`:` and a sequent";
    if (is_word(previous_) && mismatch_.expected.empty()) {
      if (rule == G::RuleSimpleStatement) return "`=`, `~` or `(`";
      if (rule == G::RuleUnknown) return "`=` or `in`";
      if (rule == G::RuleLink) return "`=`, `(` or `;`";
    }
    if (mismatch_.expected.empty() || expects(G::IDENTIFIER) || expects(G::NUMBER))
      return std::string(named != named_rules.end() ? named->text : "a name");
    std::vector<std::string> words;
    for (const auto& [type, text] : named_tokens)
      if (expects(type) && words.size() < 2) words.push_back(fmt::format("`{}`", text));
    return words.empty() ? "something else" : fmt::format("{}", fmt::join(words, " or "));
  }

  std::optional<Error> reserved_word() {
    const bool wants_word = expects(G::IDENTIFIER) || (mismatch_.expected.empty() && previous_ == G::COMMA);
    if (!is_reserved(type_) || !wants_word || (is_apart_ && previous_ != 0)) return std::nullopt;
    // Only what follows shows that it was meant as a name.
    const auto next = tokens_.type(at_ + 1);
    if (ends_operand(next) && next != G::RIGHT_PAREN && next != G::RIGHT_BRACE && next != G::RIGHT_BRACKET)
      return std::nullopt;
    return Error(Code::syntax, span_, fmt::format("`{}` is a reserved word, so it cannot be a name", text_))
        .hint("choose another name, or write this one between backticks");
  }

  std::optional<Error> box_kind() {
    if (previous_ == G::BOX_KIND && expects(G::SEMICOLON) && starts_operand(type_) && !is_apart_ &&
        within(G::RuleSimpleStatement) && tokens_.type(at_ - 2) == G::IS) {
      const auto sign = tokens_.span(tokens_.at(at_ - 2));
      return Error(Code::syntax, sign, "a box statement is written with `~`, not `=`")
          .fix("Write `~`", sign, "~");
    }
    if (!expects(G::BOX_KIND) || expects(G::IDENTIFIER)) return std::nullopt;
    auto error = expected("the kind of box");
    const std::vector<std::string> kinds(box_kinds().begin(), box_kinds().end());
    if (const auto kind = is_word(type_) ? nearest_word(text_, kinds) : std::nullopt)
      return std::move(error)
          .hint(fmt::format("did you mean `{}`?", *kind))
          .fix("Write `" + *kind + "`", span_, *kind);
    if (previous_ == G::TILDE && is_word(type_) && tokens_.type(at_ + 1) == G::LEFT_PAREN)
      return std::move(error)
          .hint("to call a net, write `=` instead of `~`")
          .fix("Write `=`", tokens_.span(tokens_.at(at_ - 1)), "=");
    return std::move(error).hint(fmt::format("the kinds are `{}`", fmt::join(kinds, "`, `")));
  }

  /// Two of our tokens that spell one operator of another language.
  std::optional<Error> foreign_operator() {
    if (previous_ == 0) return std::nullopt;
    for (const auto first : {at_ - 1, at_})
      if (auto error = explain_foreign(tokens_.file, tokens_.span(tokens_.at(first)).begin)) return error;
    return std::nullopt;
  }

  std::optional<Error> missing_product() {
    const bool is_dirac = type_ == G::KET || type_ == G::BRA || previous_ == G::KET || previous_ == G::BRA;
    const bool is_factor = previous_ == G::NUMBER && gap_.end == span_.begin;
    if (is_apart_ || !ends_operand(previous_) || !starts_operand(type_) || (!is_dirac && !is_factor))
      return std::nullopt;
    if (previous_ == G::NUMBER && text_ == "j")
      return Error(Code::syntax, span_, "an imaginary number ends in `i`").fix("Write `i`", span_, "i");
    if (within(G::RuleSort) || within(G::RuleWord) || within(G::RuleFormula)) return std::nullopt;
    auto error = expected("an operator");
    if (previous_ == G::BRA && type_ != G::KET)
      return std::move(error).hint("write an inner product as `<0| * |1>`");
    if (previous_ == G::KET && type_ == G::KET) return std::move(error).hint("write `|0> ⊗ |1>`, or `|01>`");
    return std::move(error)
        .hint("write `*` to multiply")
        .fix("Insert `*`", {span_.file, gap_.end, span_.begin}, " * ");
  }

  std::optional<Error> missing_semicolon() {
    const bool could_end = expects(G::SEMICOLON) || (mismatch_.expected.empty() && ends_operand(previous_) &&
                                                     mismatch_.rules.back() == G::RuleLink);
    if (!could_end || within(G::RuleLoneExpr)) return std::nullopt;
    if (type_ == G::RIGHT_PAREN || type_ == G::RIGHT_BRACKET)
      return Error(Code::syntax, span_, fmt::format("this `{}` closes nothing", text_))
          .fix("Remove it", span_, "");
    if (type_ == G::IF && !is_apart_ && within(G::RuleDefinition))
      return expected("`;`").hint("a choice is written `if condition then a else b`");
    if (within(G::RuleQuestion) && !is_apart_ && starts_operand(type_) && !seen(G::COLON))
      return expected("`:` or `;`").hint("write `query NET : P(X);`");
    if (!is_apart_ && type_ != G::RIGHT_BRACE && !is_reserved(type_) && !is_word(type_)) return std::nullopt;
    const auto* const noun = within(G::RuleSimpleStatement) ? "statement"
                             : within(G::RuleLink)          ? "link"
                             : within(G::RuleNoiseRule)     ? "rule"
                             : within(G::RuleQuestion)      ? (seen(G::QUERY) ? "query" : "assert")
                                                            : "declaration";
    return Error(Code::syntax, gap_, fmt::format("expected `;` after this {}", noun))
        .fix("Insert `;`", gap_, ";");
  }

  std::optional<Error> open_bracket() {
    const bool could_close = expects(G::RIGHT_PAREN) || expects(G::RIGHT_BRACKET) || expects(G::RIGHT_BRACE);
    const auto opener = innermost_open();
    if (opener && previous_ == G::SEPARATOR && (is_apart_ || is_reserved(type_))) {
      const auto gap = tokens_.gap_before(at_ - 1);
      return Error(Code::syntax, gap, "expected `)` before this `;`").fix("Insert `)`", gap, ")");
    }
    const bool after_item = ends_operand(previous_) && mismatch_.expected.empty();
    if (!opener || (!could_close && !after_item) || expects(G::IDENTIFIER)) return std::nullopt;
    if (within(G::RuleNetRef) && !within(G::RuleExpr) && is_query_form(tokens_.text(tokens_.at(*opener - 1))))
      return Error(Code::syntax, tokens_.span(tokens_.at(*opener - 1)), "expected the name of a net first")
          .hint("write `query NET : P(X | Y);`");
    if (type_ == G::SEMICOLON && mismatch_.rules.back() == G::RuleArguments && closes_later())
      return not_a_form(span_, text_, tokens_.text(tokens_.at(*opener - 1)));
    const auto open = tokens_.text(tokens_.at(*opener));
    const std::string close = open == "(" ? ")" : open == "[" ? "]" : "}";
    const bool is_list = mismatch_.rules.back() != G::RulePrimary && mismatch_.rules.back() != G::RuleFactor;
    auto error =
        expected(fmt::format("{}`{}`", is_list && starts_operand(type_) ? "`,` or " : "", close))
            .related(tokens_.span(tokens_.at(*opener)), fmt::format("this `{}` is still open", open));
    if (type_ == G::FOR && open != "[" && !is_apart_)
      return std::move(error).hint("a comprehension stands in square brackets: `sum([x for x in list])`");
    if (type_ == G::SEMICOLON || type_ == end_of_text)
      return std::move(error).fix("Insert `" + close + "`", gap_, close);
    return error;
  }

  /// Whether the rest of the line closes the open parenthesis.
  bool closes_later() {
    std::size_t open = 1;
    for (auto at = at_ + 1; open > 0 && tokens_.type(at) != end_of_text && !tokens_.starts_line(at); ++at) {
      if (tokens_.type(at) == G::SEMICOLON) return false;
      if (tokens_.type(at) == G::LEFT_PAREN) ++open;
      if (tokens_.type(at) == G::RIGHT_PAREN) --open;
    }
    return open == 0;
  }

  bool seen(std::size_t type) {
    for (auto at = mismatch_.fragment_start; at < at_; ++at)
      if (tokens_.type(at) == type) return true;
    return false;
  }

  std::optional<std::size_t> innermost_open() {
    std::size_t closed = 0;
    for (auto at = at_; at-- > mismatch_.fragment_start;) {
      const auto type = tokens_.type(at);
      if (type == G::RIGHT_PAREN || type == G::RIGHT_BRACKET || type == G::RIGHT_BRACE) ++closed;
      if ((type == G::LEFT_PAREN || type == G::LEFT_BRACKET || type == G::LEFT_BRACE) && closed-- == 0)
        return at;
    }
    return std::nullopt;
  }

  const Mismatch& mismatch_;
  Tokens& tokens_;
  std::size_t at_;
  std::size_t type_;
  std::string_view text_;
  Span span_;
  Span gap_;
  /// 0 at the start of the fragment.
  std::size_t previous_;
  std::string_view previous_text_;
  /// Whether a line, or the text, ends before the token found.
  bool is_apart_;
};

}  // namespace

Error explain(const Mismatch& mismatch, Tokens& tokens) { return Explainer(mismatch, tokens).explain(); }

Error misplaced(Tokens& tokens, Place place) {
  const auto type = tokens.LA(1);
  const auto span = tokens.span(tokens.LT(1));
  const auto text = tokens.text(tokens.LT(1));
  if (is_mistake(type)) return explain_stray(tokens.file, span);
  if (type == G::RIGHT_BRACE)
    return Error(Code::syntax, span, "this `}` closes nothing").fix("Remove it", span, "");
  const auto error = [&](std::string_view wanted, std::string hint) {
    return Error(Code::syntax, span, fmt::format("expected {}, but found {}", wanted, quote_token(text)))
        .hint(std::move(hint));
  };
  if (place == Place::proof) return error("a link", "a `proof` holds only links, such as `cut(a, b);`");
  if (place == Place::noise)
    return error("a gate", "a noise model holds rules such as `cx on 2, 3 : depolarize(0.01);`");
  if (place == Place::net) {
    if (type == G::VAR)
      return error("a statement", "move this before the net, or give the sort with `where`");
    if (type == G::CONCLUDE)
      return error("a statement", "only a `proof` concludes; a `net` binds its outputs by name");
    if (type == G::ELSE) return error("a statement", "`else` comes right after the `}` of an `if`");
    return error("a statement", "declarations and queries stand outside nets; is a `}` missing?");
  }
  const auto* const wanted = place == Place::file ? "a declaration" : "a query, an assert or a loop";
  const std::vector<std::string> keywords = {"import",   "const", "fn",    "type",   "var",  "box",
                                             "net",      "proof", "query", "assert", "for",  "maximize",
                                             "minimize", "solve", "fit",   "bound",  "noise"};
  const auto next = tokens.LA(2);
  const bool has_subject = is_word(type) && (is_word(next) || next == G::STRING);
  if (const auto word = has_subject ? nearest_word(text, keywords) : std::nullopt)
    return error(wanted, fmt::format("did you mean `{}`?", *word)).fix("Write `" + *word + "`", span, *word);
  if (place == Place::sweep)
    return error(wanted, "declare things before the loop; statements stand inside a `net`");
  if (is_query_form(text) && next == G::LEFT_PAREN) return error(wanted, "write `query NET : P(X);`");
  if (type == G::IF || type == G::DISCARD || (is_word(type) && !has_subject))
    return error(wanted, "statements stand inside a `net`; a constant is declared with `const`");
  return error(wanted,
               "a declaration starts with `import`, `const`, `fn`, `type`, `var`, `box`, `net` or `proof`");
}

}  // namespace qpn::syntax
