#include "apps/lsp/cursor.hpp"

#include <algorithm>

namespace qpn::lsp {

using Kind = syntax::Lexeme::Kind;

Cursor::Cursor(const SourceFile& file, std::size_t at) : offset(at), word(file.span(at, at)) {
  for (const auto& token : syntax::tokenize(file)) {
    if (token.span.begin >= offset) break;
    const bool is_open_ended =
        token.text.starts_with("//") || (token.kind == Kind::mistake && token.text.starts_with('"'));
    if (token.span.end + (is_open_ended ? 1 : 0) > offset &&
        (is_open_ended || token.kind == Kind::comment || token.kind == Kind::string))
      in_comment_or_string = true;
    if (token.span.end >= offset &&
        (token.kind == Kind::word || token.kind == Kind::reserved || token.text.starts_with('`'))) {
      word = file.span(token.span.begin, token.kind == Kind::mistake ? offset : token.span.end);
    } else if (token.kind != Kind::comment) {
      take(token, token.span.begin == 0 || file.text()[token.span.begin - 1] == '\n');
    }
  }
}

void Cursor::take(const syntax::Lexeme& token, bool starts_line) {
  const auto text = token.text;
  // A declaration in the first column ends whatever an earlier mistake left open.
  if (starts_line && token.starts_declaration) {
    tokens_.clear();
    open_.clear();
    block = {};
  }
  bool ends_statement = false;
  if (text == "match") ++matches_;
  if (text == "(" || text == "[" || text == "{") {
    ends_statement =
        text == "{" && matches_ == 0 && last() != ":" && last() != "=" && last() != "(" && last() != ",";
    if (text == "{" && matches_ > 0) --matches_;
    if (ends_statement && open_.empty()) block = first();
    open_.push_back({tokens_.size(), ends_statement});
  } else if (!open_.empty() && (text == "}" || ((text == ")" || text == "]") && !open_.back().is_block))) {
    ends_statement = open_.back().is_block;
    open_.pop_back();
  } else if (text == ";" && !token.separates) {
    ends_statement = true;
    while (!open_.empty() && !open_.back().is_block) open_.pop_back();
  } else if (!open_.empty() && !open_.back().is_block && (text == "," || text == ";" || text == "|")) {
    open_.back().separators += text;
  }
  if (open_.empty()) block = {};
  tokens_.push_back(token);
  if (ends_statement) {
    tokens_.clear();
    matches_ = 0;
  }
}

std::string_view Cursor::first(std::size_t skip) const {
  return skip < tokens_.size() ? tokens_[skip].text : "";
}

std::string_view Cursor::last(std::size_t skip) const { return first(tokens_.size() - 1 - skip); }

bool Cursor::has(std::string_view text) const {
  return std::ranges::count(tokens_, text, &syntax::Lexeme::text) != 0;
}

bool Cursor::in_question() const {
  if (block == "net" || block == "proof" || block == "noise") return false;
  return first() == "query" || first() == "assert" || std::ranges::count(syntax::goal_words(), first()) != 0;
}

std::vector<std::string_view> Cursor::outermost() const {
  std::vector<std::string_view> texts;
  std::size_t depth = 0;
  for (const auto& token : tokens_) {
    const auto text = token.text;
    if (depth > 0 && (text == ")" || text == "]" || text == "}")) --depth;
    if (depth == 0) texts.push_back(token.separates ? ";" : text);
    if (text == "(" || text == "[" || text == "{") ++depth;
  }
  return texts;
}

std::optional<Cursor::Call> Cursor::call() const {
  for (auto open = open_.rbegin(); open != open_.rend() && !open->is_block; ++open)
    if (first(open->at) == "(" && open->at > 0 && tokens_[open->at - 1].kind == Kind::word)
      return Call{Symbol(syntax::identifier_text(first(open->at - 1))), open->separators};
  return std::nullopt;
}

}  // namespace qpn::lsp
