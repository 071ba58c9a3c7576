#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/ids.hpp"
#include "write/draw/scene.hpp"

namespace qpn::drawing {
namespace {

std::string coordinates(Point point) { return fmt::format("{:.1f} {:.1f}", point.x, point.y); }

std::string attributes(const Paint& paint) {
  std::string text = paint.fill ? fmt::format(R"(fill="#{:06x}")", *paint.fill) : R"(fill="none")";
  if (!paint.pen) return text;
  text += fmt::format(R"( stroke="#{:06x}" stroke-width="{}")", paint.pen->colour, paint.pen->width);
  return paint.pen->dashed ? text + R"( stroke-dasharray="4 3")" : text;
}

std::string element(const Path& path) {
  std::string data = "M" + coordinates(path.start);
  for (const Path::Segment& segment : path.segments) {
    data += segment.controls ? fmt::format("C{} {} ", coordinates(segment.controls->first),
                                           coordinates(segment.controls->second))
                             : "L";
    data += coordinates(segment.to);
  }
  return fmt::format(R"(<path d="{}" {}/>)", data, attributes(path.paint));
}

std::string element(const Figure& shape) {
  if (shape.outline == Figure::Outline::ellipse) {
    return fmt::format(R"(<ellipse cx="{:.1f}" cy="{:.1f}" rx="{:.1f}" ry="{:.1f}" {}/>)", shape.centre.x,
                       shape.centre.y, shape.width / 2, shape.height / 2, attributes(shape.paint));
  }
  return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}/>)",
                     shape.centre.x - shape.width / 2, shape.centre.y - shape.height / 2, shape.width,
                     shape.height, attributes(shape.paint));
}

/// Connectives and signs stay upright in an italic formula.
std::string formula_markup(std::string_view formula) {
  std::string markup;
  for (const Character character : characters(formula)) {
    const bool is_sign = std::u32string_view(U"⊗⅋⊸⁺⁻").find(character.code) != std::u32string_view::npos;
    markup += is_sign ? fmt::format(R"(<tspan font-style="normal">{}</tspan>)", character.bytes)
                      : escape_markup(character.bytes);
  }
  return markup;
}

std::string element(const Text& text) {
  constexpr std::array anchors{"start", "middle", "end"};
  constexpr double half_height = 0.33;
  const bool is_formula = text.font == Text::Font::formula;
  return fmt::format(
      R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" font-size="{}" fill="#{:06x}"{}{}>{}</text>)",
      text.at.x, text.at.y + half_height * text.size, anchors[index(text.anchor)], text.size, text.colour,
      is_formula ? R"( font-family="Georgia, serif" font-style="italic")" : "",
      text.turn == 0 ? "" : fmt::format(" transform=\"rotate({} {})\"", -text.turn, coordinates(text.at)),
      is_formula ? formula_markup(text.text) : escape_markup(text.text));
}

}  // namespace

std::string svg_text(const Scene& scene) {
  std::string text = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round" xml:space="preserve">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"#{2:06x}\"/>\n",
      std::ceil(scene.width), std::ceil(scene.height), colours::paper);
  for (const auto& item : scene.items)
    text += std::visit([](const auto& part) { return element(part); }, item) + '\n';
  return text + "</svg>\n";
}

}  // namespace qpn::drawing
