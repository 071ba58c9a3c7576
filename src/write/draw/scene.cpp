#include "write/draw/scene.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace qpn::drawing {
namespace {

/// As a share of the font's size, in the widest fonts that viewers commonly fall back on, which are DejaVu's.
double character_width(char32_t code, Text::Font font) {
  const auto among = [&](std::u32string_view group) { return group.find(code) != std::u32string_view::npos; };
  const double letters = font == Text::Font::sans ? 1.08 : 1.05;
  if (code >= 0x2E80) return 1.05;
  if (among(U"⊗⅋⊸mwMW@%")) return 0.92;
  if (among(U" .,:;'|!ijl")) return 0.32;
  if (among(U"=+<>#&")) return 0.84;
  if (code >= '0' && code <= '9') return 0.68;
  if (among(U"()[]frt-")) return 0.41;
  return letters * (code >= 'A' && code <= 'Z' ? 0.72 : 0.58);
}

}  // namespace

void Scene::label(Text text) {
  const double wide = text_width(text.text, text.size, text.font);
  rectangle({text.at.x, text.at.y - text.size * 0.55}, wide, text.size * 1.1, {{}, colours::paper});
  items.emplace_back(std::move(text));
}

void Scene::place(Scene other, Point corner) {
  const auto shift = [&](Point& point) { point = {point.x + corner.x, point.y + corner.y}; };
  for (auto& item : other.items) {
    if (auto* path = std::get_if<Path>(&item)) {
      shift(path->start);
      for (Path::Segment& segment : path->segments) {
        shift(segment.to);
        if (!segment.controls) continue;
        shift(segment.controls->first);
        shift(segment.controls->second);
      }
    } else {
      shift(std::holds_alternative<Figure>(item) ? std::get<Figure>(item).centre : std::get<Text>(item).at);
    }
    items.push_back(std::move(item));
  }
  width = std::max(width, corner.x + other.width);
  height = std::max(height, corner.y + other.height);
}

std::vector<Character> characters(std::string_view text) {
  std::vector<Character> found;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    char32_t code = lead & (0x7FU >> std::countl_one(lead));
    std::size_t length = 1;
    for (; length < text.size() && continues_character(text[length]); ++length)
      code = code << 6U | (text[length] & 0x3FU);
    found.push_back({code, text.substr(0, length)});
    text.remove_prefix(length);
  }
  return found;
}

double text_width(std::string_view text, double size, Text::Font font) {
  double width = 0;
  for (const Character character : characters(text)) width += size * character_width(character.code, font);
  return width;
}

std::string shortened(std::string_view text, std::size_t longest) {
  const std::vector<Character> all = characters(text);
  if (all.size() <= longest) return std::string(text);
  return std::string(text.data(), all[longest - 1].bytes.data()) + "…";
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const Character character : characters(text)) {
    switch (character.code) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      // XML cannot hold control characters, even escaped.
      default: escaped += character.code < ' ' || (character.code | 1U) == 0xFFFF ? " " : character.bytes;
    }
  }
  return escaped;
}

}  // namespace qpn::drawing
