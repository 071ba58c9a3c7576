#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/diagnostic.hpp"
#include "proofnet/typing/derivation.hpp"
#include "proofnet/typing/strongest.hpp"
#include "qbn/table.hpp"
#include "write/emit/emit.hpp"
#include "write/emit/naming.hpp"
#include "write/render/terminal.hpp"
#include "write/tex/tex.hpp"

namespace qpn {
namespace {

/// A component's derivation, with its names told apart.
class NamedDerivation {
 public:
  explicit NamedDerivation(const Component& component)
      : net(*component.body), derivation(sequentialize(net)), names(net.names) {
    // Each step repeats its context, so the text can be quadratic in the net. This many atoms are about 200
    // MB.
    constexpr double most_atoms = 2e7;
    const std::vector<double> sizes = conclusion_sizes(net, derivation);
    if (const double atoms = std::reduce(sizes.begin(), sizes.end()); atoms > most_atoms)
      throw Error(Code::limit,
                  fmt::format("the derivation of `{}` has {:.3g} atoms, and at most {:.3g} are written",
                              component.title, atoms, most_atoms))
          .hint("make parts of it nets of their own: a call is one step");
    make_distinct(names, component.sequent.names.size());
  }

  /// The conclusion of each step: its formulas, each as `wrap` gives it, with commas between.
  template <class Spell, class Wrap>
  [[nodiscard]] std::vector<std::string> conclusions(const Spell& spell_name, const Notation& notation,
                                                     const Wrap& wrap) const {
    std::vector<std::string> spellings;
    spellings.reserve(names.size());
    for (const Variable& variable : names) spellings.push_back(spell_name(variable.name));
    const Spelling spelling = [&](NameId name) { return spellings[index(name)]; };
    std::vector<std::string> formulas(net.edge_count());
    std::vector<std::string> texts(derivation.steps.size());
    each_conclusion(net, derivation, [&](std::size_t step, std::span<const EdgeId> edges) {
      for (const EdgeId edge : edges) {
        std::string& formula = formulas[index(edge)];
        if (formula.empty())
          formula = wrap(spell(net.formulas, net.formula(edge), spelling, SIZE_MAX, notation));
        texts[step].append(texts[step].empty() ? "" : ", ").append(formula);
      }
    });
    return texts;
  }

  template <class Wrap>
  [[nodiscard]] std::vector<std::string> plain_conclusions(const Wrap& wrap) const {
    return conclusions([](const Name& name) { return name.text(); }, {.implies = "", .positive = "+"}, wrap);
  }

  /// The name of a step's box or callee; empty if there is none.
  [[nodiscard]] std::string title(const Derivation::Step& step) const {
    if (step.link != LinkId::none && net.kind(step.link) == LinkKind::call)
      return net.call(step.link).callee.title;
    return step.link != LinkId::none && net.kind(step.link) == LinkKind::box ? net.table(step.link)->title
                                                                             : "";
  }

  const ProofNet& net;
  const Derivation derivation;
  std::vector<Variable> names;
};

/// Throws a `limit` error unless TeX, which measures up to 16,383 points, can set the derivation.
void check_fits_page(const NamedDerivation& named, const std::string& title) {
  // Points for a character, a line and the gap between premises: generous estimates for 10-point type.
  constexpr double character = 7, line = 22, gap = 30, most_points = 16'000;
  // TeX's memory, as distributed, holds about twice as many.
  constexpr std::size_t most_characters = 100'000;
  const auto texts = named.plain_conclusions(std::identity());
  std::vector<std::pair<double, double>> extents;
  std::size_t characters = 0;
  for (const Derivation::Step& step : named.derivation.steps) {
    double width = 0, height = 0;
    for (const auto premise : step.premises) {
      width += extents[premise].first + (width > 0 ? gap : 0);
      height = std::max(height, extents[premise].second);
    }
    const std::size_t length = texts[extents.size()].size() + named.title(step).size() + 6;
    characters += length;
    extents.emplace_back(std::max(width, character * static_cast<double>(length)), height + line);
  }
  if (std::max(extents.back().first, extents.back().second) > most_points || characters > most_characters)
    throw Error(Code::limit,
                fmt::format("the derivation of `{}` is too large for TeX to set on a page", title))
        .hint("make parts of it nets of their own: a call is one step");
}

std::string tex_label(const NamedDerivation& named, const Derivation::Step& step) {
  const std::string_view rule = rule_of(named.net, step);
  if (rule == "tensor") return R"($\otimes$)";
  if (rule == "par") return R"($\parr$)";
  if (rule == "contract" || rule == "weaken") return rule == "weaken" ? "weak" : "contr";
  const std::string title = named.title(step);
  return title.empty() ? std::string(rule) : fmt::format(R"(\textsf{{{}}})", tex_text(title));
}

}  // namespace

std::string type_text(const Component& component) {
  const auto strongest = strongest_sequent(component);
  if (!strongest) broken_invariant("a correct net has a sequent");
  return source_text(strongest->sequent);
}

std::string derivation_text(const Component& component) {
  const NamedDerivation named(component);
  const auto& steps = named.derivation.steps;
  const auto conclusions = named.plain_conclusions(printable);
  // Past this depth a line gives its depth as a number, since indentation would grow with the square.
  constexpr std::size_t deepest = 40;
  std::string text;
  for (std::vector<std::pair<std::size_t, std::size_t>> pending{{steps.size() - 1, 0}}; !pending.empty();) {
    const auto [position, depth] = pending.back();
    pending.pop_back();
    const Derivation::Step& step = steps[position];
    text.append(2 * std::min(depth, deepest), ' ');
    if (depth > deepest) text += fmt::format("({}) ", depth);
    text += rule_of(named.net, step);
    if (const std::string title = named.title(step); !title.empty()) text += " " + printable(title);
    text.append(conclusions[position].empty() ? "  |-" : "  |- ").append(conclusions[position]) += '\n';
    for (auto premise = step.premises.rbegin(); premise != step.premises.rend(); ++premise)
      pending.emplace_back(*premise, depth + 1);
  }
  return text;
}

std::string derivation_json(const Component& component) {
  const NamedDerivation named(component);
  const auto conclusions = named.plain_conclusions(json_string);
  std::string text = "[";
  for (std::size_t i = 0; i < conclusions.size(); ++i) {
    const Derivation::Step& step = named.derivation.steps[i];
    const std::string title = named.title(step);
    text += fmt::format("{}\n  {{\"rule\": \"{}\", \"premises\": [{}], \"conclusion\": [{}]{}}}",
                        i > 0 ? "," : "", rule_of(named.net, step), fmt::join(step.premises, ", "),
                        conclusions[i], title.empty() ? "" : ", \"title\": " + json_string(title));
  }
  return text + "]";
}

std::string derivation_tex(const Component& component) {
  const NamedDerivation named(component);
  check_fits_page(named, component.title);
  const auto conclusions =
      named.conclusions(tex_name, {R"( \otimes )", R"( \parr )", "", "^+", "^-"}, std::identity());
  std::string tree;
  for (std::size_t i = 0; i < conclusions.size(); ++i) {
    const Derivation::Step& step = named.derivation.steps[i];
    tree += fmt::format("  \\infer{}[{{\\scriptsize {}}}]{{\\vdash {}}}\n", step.premises.size(),
                        tex_label(named, step), conclusions[i]);
  }
  return fmt::format(
      R"(% Compile this file with pdflatex, or copy its prooftree into a paper that loads ebproof.
\documentclass[border=8pt]{{standalone}}
\IfFileExists{{t2aenc.def}}{{\ifdefined\Umathcode\else\usepackage[T2A,OT1]{{fontenc}}\fi}}{{}}
\usepackage{{ebproof, graphicx}}
\providecommand\parr{{\mathbin{{\rotatebox[origin=c]{{180}}{{\&}}}}}}
{}\begin{{document}}
\begin{{prooftree}}
{}\end{{prooftree}}
\end{{document}}
)",
      tex_macros_for(tree), tree);
}

}  // namespace qpn
