#include <fmt/format.h>

#include <array>

#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "write/emit/emit.hpp"

namespace qpn {

std::string describe(const ProofNet& net, const Redex& redex) {
  constexpr std::size_t longest_formula = 60;
  const auto formula = [&](EdgeId edge) {
    return describe(net.formulas, net.formula(edge), net.names, longest_formula);
  };
  if (redex.rule == Redex::Rule::axiom) {
    return fmt::format("axiom: the cut on `{}` disappears, together with its axiom",
                       net.names[index(net.name(redex.premise))].name.text());
  }
  const auto premises = net.premises(net.source(redex.premise));
  return fmt::format("tensor/par: the cut on `{}` becomes a cut on `{}` and one on `{}`",
                     formula(redex.premise), formula(premises[0]), formula(premises[1]));
}

std::string census(const ProofNet& net) {
  std::array<std::size_t, index(LinkKind::erased) + 1> counts{};
  for (const LinkId link : net.links()) ++counts[index(net.kind(link))];
  std::string kinds;
  for (const LinkKind kind : IdRange<LinkKind>{index(LinkKind::erased)}) {
    if (counts[index(kind)] > 0)
      kinds += fmt::format("{}{} {}", kinds.empty() ? ": " : ", ", counts[index(kind)], name_of(kind));
  }
  return counted(net.link_count() - counts.back(), "link") + kinds;
}

std::string steps_text(const Component& component) {
  Reduction reduction(net_at(component, Stage::net));
  std::string text = fmt::format("{} : {}\nThe net has {}.\n", component.title, describe(component.sequent),
                                 census(reduction.net()));
  std::size_t steps = 0;
  for (; const auto redex = reduction.next(); reduction.step()) {
    check_interrupt();
    text += fmt::format("{:>4}. {}\n", ++steps, describe(reduction.net(), *redex));
  }
  if (steps == 0) return text + "It is in normal form already.\n";
  return text +
         fmt::format("The normal form, after {}, has {}.\n", counted(steps, "step"), census(reduction.net()));
}

}  // namespace qpn
