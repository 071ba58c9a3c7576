#include "syntax/stray.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "syntax/parse.hpp"

namespace qpn::syntax {
namespace {

struct Foreign {
  std::string_view theirs;
  std::string_view ours;
  /// For what cannot be seen, or looks like ours.
  std::string_view name;
};

constexpr std::string_view curly = "a curly quote";
constexpr std::string_view unseen = "an invisible character";
constexpr std::string_view odd_space = "a typographic space";

constexpr auto foreign = std::to_array<Foreign>({
    {"\u00A0", " ", "a no-break space"},
    {"\u202F", " ", "a no-break space"},
    {"\u2002", " ", odd_space},
    {"\u2003", " ", odd_space},
    {"\u2009", " ", odd_space},
    {"\u3000", " ", odd_space},
    {"\u00AD", "", unseen},
    {"\u200B", "", unseen},
    {"\u2060", "", unseen},
    {"\uFEFF", "", "a byte order mark"},
    {"“", "\"", curly},
    {"”", "\"", curly},
    {"„", "\"", curly},
    {"‘", "'", curly},
    {"’", "'", curly},
    {"′", "'", "a typographic prime"},
    {"−", "-", "a typographic minus"},
    {"–", "-", "a dash"},
    {"—", "-", "a dash"},
    {"\u037E", ";", "a Greek question mark"},
    {"∣", "|", "a typographic bar"},
    {"×", "*"},
    {"·", "*"},
    {"÷", "/"},
    {"≤", "<="},
    {"≥", ">="},
    {"≠", "!="},
    {"≈", "~="},
    {"²", "^2"},
    {"⇒", "=>"},
    {"&&", "and"},
    {"&", "and"},
    {"||", "or"},
    {"!", "not "},
    {"**", "^"},
    {"<>", "!="},
    {"===", "=="},
    {":=", "="},
    {"#", "//"},
});

}  // namespace

std::string quote_token(std::string_view text) {
  constexpr std::size_t longest = 30;
  auto length = std::min({text.size(), text.find_first_of("\r\n"), longest});
  while (length < text.size() && continues_character(text[length])) --length;
  if (text.starts_with('`') && length == text.size()) return std::string(text);
  return fmt::format("`{}{}`", text.substr(0, length), length < text.size() ? "..." : "");
}

std::optional<Error> explain_foreign(const SourceFile& file, std::size_t offset) {
  const auto rest = file.text().substr(offset);
  if (rest.starts_with("->"))
    return Error(Code::syntax, file.span(offset, offset + 2), "`->` is not part of the language")
        .hint("write `-o` in a formula, `|-` between inputs and outputs, or `=>` in a `match`");
  const auto* const found =
      std::ranges::find_if(foreign, [&](const Foreign& f) { return rest.starts_with(f.theirs); });
  if (found == foreign.end() || rest.starts_with("!=")) return std::nullopt;
  const auto span = file.span(offset, offset + found->theirs.size());
  const auto advice = found->ours.empty() ? std::string("remove it")
                      : found->ours == " "
                          ? std::string("write an ordinary space")
                          : fmt::format("write `{}`", found->ours.substr(0, found->ours.find(' ')));
  return Error(Code::syntax, span,
               found->name.empty()
                   ? fmt::format("`{}` is not part of the language", found->theirs)
                   : fmt::format("this is {}, which is not part of the language", found->name))
      .hint(advice)
      .fix(static_cast<char>(advice[0] - 'a' + 'A') + advice.substr(1), span, std::string(found->ours));
}

Error not_a_form(Span span, std::string_view separator, std::string_view callee) {
  auto error =
      Error(Code::syntax, span,
            fmt::format("`{}` cannot stand in a call of `{}`, which is not a query form", separator, callee));
  const std::vector<std::string> forms(query_forms().begin(), query_forms().end());
  if (const auto form = nearest_word(callee, forms))
    return std::move(error).hint(fmt::format("did you mean `{}`?", *form));
  return std::move(error).hint(
      "separate arguments with `,`; `|` and `;` are for `P(A | B)`, `I(A; B)` and the like");
}

Error explain_stray(const SourceFile& file, Span span) {
  const auto text = file.text().substr(span.begin, span.end - span.begin);
  if (text.starts_with("/*"))
    return Error(Code::syntax, file.span(span.begin, span.begin + 2), "this comment is never closed")
        .hint("end it with `*/`");
  if (text.starts_with('"')) return {Code::syntax, span, "this string has no closing `\"` on its line"};
  if (text.starts_with('`'))
    return {Code::syntax, span, "this name is empty, or has no closing backtick on its line"};
  if (auto error = explain_foreign(file, span.begin)) return *std::move(error);
  if (text == "'")
    return Error(Code::syntax, span, "a prime can only end an identifier, as in `q'` or `q'[0]`")
        .hint("strings are written in double quotes");
  if (static_cast<unsigned char>(text[0]) < ' ' || text[0] == '\x7F')
    return {Code::syntax, span,
            fmt::format("the control character U+{:04X} cannot stand here", int{text[0]})};
  auto error = Error(Code::syntax, span, fmt::format("`{}` is not part of the language", text));
  if (text == "⟩" || text == "⟨")
    return std::move(error).hint("a ket holds only 0, 1, + and -; write `ket(k, d)` for others");
  return std::move(error).hint("a name may hold any text if it is written between backticks");
}

}  // namespace qpn::syntax
