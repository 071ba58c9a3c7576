#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace qpn::drawing {

/// In pixels from the top left corner.
struct Point {
  double x = 0;
  double y = 0;
};

/// 0xRRGGBB.
using Colour = std::uint32_t;
namespace colours {
inline constexpr Colour ink = 0x1A1A1A;
inline constexpr Colour paper = 0xFFFFFF;
inline constexpr Colour faint = 0x808080;
inline constexpr Colour rule = 0xE2E2E2;
inline constexpr Colour hidden = 0xC8C8C8;
inline constexpr Colour formula_tree = 0xD62F2F;
inline constexpr Colour highlight = 0xFFE600;
inline constexpr Colour quantum = 0x1F62B4;
inline constexpr Colour quantum_fill = 0xE6F0FB;
inline constexpr Colour bar = 0x4C86C6;
}  // namespace colours

struct Pen {
  Colour colour = colours::ink;
  double width = 1.1;
  bool dashed = false;
};

struct Paint {
  std::optional<Pen> pen;
  std::optional<Colour> fill;
};

struct Path {
  /// A cubic curve, or a line if it has no control points.
  struct Segment {
    Point to;
    std::optional<std::pair<Point, Point>> controls;
  };

  Point start;
  std::vector<Segment> segments;
  Paint paint;
};

struct Figure {
  enum class Outline : std::uint8_t { rectangle, ellipse };

  Outline outline;
  Point centre;
  double width;
  double height;
  Paint paint;
};

/// `at` is halfway up the line of text.
struct Text {
  enum class Anchor : std::uint8_t { start, middle, end };
  enum class Font : std::uint8_t { sans, formula };

  Point at;
  std::string text;
  Anchor anchor = Anchor::middle;
  Font font = Font::sans;
  double size = 12;
  Colour colour = colours::ink;
  /// Degrees anticlockwise about `at`.
  int turn = 0;
};

/// A picture, in the order painted.
struct Scene {
  double width = 0;
  double height = 0;
  std::vector<std::variant<Path, Figure, Text>> items;

  void line(Point from, Point to, Pen pen) { items.emplace_back(Path{from, {{to}}, {pen}}); }
  void rectangle(Point corner, double wide, double high, Paint paint) {
    items.emplace_back(
        Figure{Figure::Outline::rectangle, {corner.x + wide / 2, corner.y + high / 2}, wide, high, paint});
  }
  /// Text on a blank patch, which hides the lines behind it.
  void label(Text text);
  /// Paints another scene with its corner at a point, and grows to hold it.
  void place(Scene other, Point corner);
};

struct Character {
  char32_t code;
  std::string_view bytes;
};
std::vector<Character> characters(std::string_view text);

/// An estimate, since the viewer chooses the font.
double text_width(std::string_view text, double size, Text::Font font = Text::Font::sans);

/// The text, cut short with an ellipsis past `longest` characters.
std::string shortened(std::string_view text, std::size_t longest);

/// Text that stays text in SVG and HTML.
std::string escape_markup(std::string_view text);

std::string svg_text(const Scene& scene);

/// A file that compiles alone, and can also be read into a document that has loaded TikZ.
std::string tikz_text(const Scene& scene);

}  // namespace qpn::drawing
