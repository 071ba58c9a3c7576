#include <fmt/format.h>

#include "base/interrupt.hpp"
#include "write/draw/draw.hpp"
#include "write/draw/proof_picture.hpp"
#include "write/draw/size_limit.hpp"
#include "write/emit/emit.hpp"

namespace qpn {
namespace {

using namespace drawing;

// Each picture follows a radio button, so the page needs no script, and the arrow keys work by themselves.
constexpr std::string_view style = R"(
body { font: 16px/1.5 system-ui, sans-serif; margin: 2em; color: #1a1a1a; background: #fff; }
h1 { font: 600 1.15em ui-monospace, monospace; overflow-wrap: anywhere; }
main { display: flex; flex-wrap: wrap; }
input { width: 1.1em; height: 1.1em; margin: 0 0.3em 0.3em 0; cursor: pointer; }
section { display: none; order: 1; width: 100%; }
input:checked + section { display: block; }
nav { margin: 0.8em 0; }
label { display: inline-block; padding: 0.25em 1em; margin-right: 0.4em; border: 1px solid #ccc;
        border-radius: 5px; color: #999; user-select: none; }
label[for] { border-color: #666; color: inherit; cursor: pointer; }
label[for]:hover { background: #eee; }
p { min-height: 3em; }
mark { background: #ffe600; padding: 0 0.3em; }
figure { margin: 0; overflow-x: auto; }
)";

/// Escapes a message, and sets what it has between backticks as code.
std::string message_markup(std::string_view message) {
  std::string markup;
  bool in_code = false;
  for (const char c : escape_markup(message)) {
    if (c == '`') in_code = !in_code;
    markup += c != '`' ? std::string(1, c) : in_code ? "<code>" : "</code>";
  }
  return in_code ? markup + "</code>" : markup;
}

std::string button(std::string_view text, bool enabled, std::size_t step) {
  return fmt::format("<label{}>{}</label>", enabled ? fmt::format(" for=\"step{}\"", step) : "", text);
}

void highlight(ProofPicture& picture, const Redex& redex) {
  const ProofNet& net = picture.net();
  for (const EdgeId edge : net.ports(net.source(redex.premise))) picture.highlight(edge);
  picture.highlight(redex.other);
  if (redex.rule == Redex::Rule::axiom) return;
  for (const EdgeId edge : net.premises(net.source(redex.other))) picture.highlight(edge);
}

}  // namespace

std::string steps_page(const Component& component) {
  refuse_past(limits::steps_page_links, component.unrolled_links, "links");
  Reduction reduction(net_at(component, Stage::net));
  refuse_past(limits::picture_edges, reduction.net().edge_count(), "edges");
  // One order serves all the pictures, so that the eye can follow each box.
  const std::vector<LinkId> top_row = ProofPicture(reduction.net()).top_row();
  std::string frames;
  std::size_t step = 0;
  do {
    check_interrupt();
    ProofPicture picture(reduction.net());
    const std::optional<Redex> redex = reduction.next();
    if (redex) highlight(picture, *redex);
    const std::string caption = redex ? fmt::format("<mark>Step {}</mark> {}.", step + 1,
                                                    message_markup(describe(reduction.net(), *redex)))
                                      : fmt::format("The normal form has {}.", census(reduction.net()));
    frames += fmt::format(
        "<input type=\"radio\" name=\"step\" id=\"step{0}\" aria-label=\"Picture {1}\"{2}>\n"
        "<section>\n<nav>{3}{4}</nav>\n<p>{5}</p>\n<figure>\n{6}</figure>\n</section>\n",
        step, step + 1, step == 0 ? " checked autofocus" : "", button("← Previous", step > 0, step - 1),
        button("Next →", redex.has_value(), step + 1), caption, svg_text(bracket_scene(picture, top_row)));
    ++step;
  } while (reduction.step());
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n<title>The reduction of {0}</title>\n"
      "<style>{1}</style>\n</head>\n<body>\n<h1>{0} : {2}</h1>\n<main>\n{3}</main>\n</body>\n</html>\n",
      escape_markup(component.title), style, escape_markup(describe(component.sequent)), frames);
}

}  // namespace qpn
