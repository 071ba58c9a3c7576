#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "write/draw/scene.hpp"
#include "write/tex/tex.hpp"

namespace qpn {
namespace {

// \qpnchar sets a character in a font encoding that has it. Where pdfLaTeX has no font for a script, it shows
// the code point; LuaLaTeX and XeLaTeX take the character as it is.
constexpr std::string_view character_macro = R"(\def\qpnchar#1#2#3{\ifdefined\Umathcode#3\else
  \ifcsname u8:\detokenize{#3}\endcsname{\ifcsname T@#1\endcsname\fontencoding{#1}\selectfont\fi#3}%
  \else\scalebox{0.4}{\textup{[U+#2]}}\fi\fi}
)";

constexpr std::u32string_view greek_letters = U"αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ";
constexpr std::array<std::string_view, greek_letters.size()> greek_commands{
    "\\alpha",   "\\beta",   "\\gamma",    "\\delta", "\\varepsilon",
    "\\zeta",    "\\eta",    "\\theta",    "\\iota",  "\\kappa",
    "\\lambda",  "\\mu",     "\\nu",       "\\xi",    "o",
    "\\pi",      "\\rho",    "\\varsigma", "\\sigma", "\\tau",
    "\\upsilon", "\\varphi", "\\chi",      "\\psi",   "\\omega",
    "A",         "B",        "\\Gamma",    "\\Delta", "E",
    "Z",         "H",        "\\Theta",    "I",       "K",
    "\\Lambda",  "M",        "N",          "\\Xi",    "O",
    "\\Pi",      "P",        "\\Sigma",    "T",       "\\Upsilon",
    "\\Phi",     "X",        "\\Psi",      "\\Omega"};

std::string tex_character(drawing::Character character) {
  const char32_t code = character.code;
  const auto among = [&](std::u32string_view group) { return group.find(code) != std::u32string_view::npos; };
  if (code == U'⊗') return R"($\otimes$)";
  if (code == U'⅋') return R"(\rotatebox[origin=c]{180}{\textup{\&}})";
  if (code == U'⊸') return R"(${-}\mkern-3mu{\circ}$)";
  if (code == U'⁺') return R"(\/$^+$)";
  if (code == U'⁻') return R"(\/$^-$)";
  if (code == '\'') return R"(\/$'$)";
  if (code == '-') return "-{}";
  if (code >= U'₀' && code <= U'₉') return fmt::format("$_{}$", static_cast<int>(code - U'₀'));
  if (among(greek_letters)) return fmt::format("${}$", greek_commands[greek_letters.find(code)]);
  if (among(U"#%&_")) return fmt::format(R"(\textup{{\{}}})", character.bytes);
  if (among(U"<>|[]")) return fmt::format("${}$", character.bytes);
  // The typewriter font has all of ASCII at its own codes.
  if (among(U"\"$\\^`{}~")) return fmt::format(R"({{\normalfont\ttfamily\char{}}})", static_cast<int>(code));
  if (code <= ' ' || code == 0x7F) return R"(\ )";
  if (code < 0x80) return std::string(character.bytes);
  const bool is_cyrillic = code >= 0x400 && code < 0x500;
  return fmt::format(R"(\qpnchar{{{}}}{{{:04X}}}{{{}}})", is_cyrillic ? "T2A" : "T1",
                     static_cast<std::uint32_t>(code), character.bytes);
}

}  // namespace

std::string tex_text(std::string_view text) {
  std::string escaped;
  for (const auto character : drawing::characters(text)) escaped += tex_character(character);
  return escaped;
}

std::string_view tex_macros_for(std::string_view tex) {
  return tex.find("\\qpnchar") != std::string_view::npos ? character_macro : "";
}

std::string tex_name(const Name& name) {
  std::string_view stem = name.base().text();
  const std::string_view primes = stem.substr(stem.find_last_not_of('\'') + 1);
  stem.remove_suffix(primes.size());
  std::string subscript = fmt::format("{}", fmt::join(name.indices(), ","));
  // The second `q` of a net is called `q_2`.
  if (const auto bar = stem.find_last_not_of("0123456789");
      bar != std::string_view::npos && bar > 0 && bar + 1 < stem.size() && stem[bar] == '_') {
    subscript += fmt::format("({})", stem.substr(bar + 1));
    stem = stem.substr(0, bar);
  }
  const bool is_plain =
      std::ranges::all_of(stem, [](unsigned char c) { return c < 0x80 && std::isalnum(c) != 0; });
  std::string text = is_plain && stem.size() == 1 ? std::string(stem)
                     : is_plain                   ? fmt::format(R"(\mathit{{{}}})", stem)
                                                  : fmt::format(R"(\mbox{{\itshape {}}})", tex_text(stem));
  if (!subscript.empty()) text += fmt::format("_{{{}}}", subscript);
  return text.append(primes);
}

}  // namespace qpn
