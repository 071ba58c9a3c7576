#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/ids.hpp"
#include "write/draw/scene.hpp"
#include "write/tex/tex.hpp"

namespace qpn::drawing {
namespace {

constexpr std::string_view opening =
    R"(% Compile this file with pdflatex, or \input it in a document that loads tikz.
\ifdefined\tikzpicture\def\qpnend{{}}\else
  \documentclass{{article}}
  \usepackage[paperwidth={:.0f}pt, paperheight={:.0f}pt, margin=0pt]{{geometry}}
  \IfFileExists{{t2aenc.def}}{{\ifdefined\Umathcode\else\usepackage[T2A,OT1]{{fontenc}}\fi}}{{}}
  \usepackage{{tikz}}
  \def\qpnend{{\end{{document}}}}
  \begin{{document}}\noindent
\fi
\begin{{tikzpicture}}[x={:.4f}pt, y=-{:.4f}pt, line join=round, inner sep=0pt]
)";

class TikzWriter {
 public:
  /// TeX cannot measure much more than 16,000 points.
  explicit TikzWriter(const Scene& scene)
      : scene_(scene), scale_(std::min(0.75, 14'000 / std::max(scene.width, scene.height))) {}

  std::string write() && {
    std::string body;
    for (const auto& item : scene_.items)
      body += std::visit([&](const auto& part) { return command(part); }, item) + '\n';
    std::string text =
        fmt::format(opening, scene_.width * scale_ + 2, scene_.height * scale_ + 2, scale_, scale_);
    text += tex_macros_for(body);
    for (const Colour used : colours_)
      text += fmt::format("\\definecolor{{c{0:06X}}}{{HTML}}{{{0:06X}}}\n", used);
    return fmt::format("{}\\useasboundingbox (0, 0) rectangle {};\n{}\\end{{tikzpicture}}%\n\\qpnend\n", text,
                       at({scene_.width, scene_.height}), body);
  }

 private:
  /// TikZ reads a coordinate as points before it scales it, so a huge picture's are given scaled.
  [[nodiscard]] std::string at(Point point) const {
    if (std::max(point.x, point.y) < 16'000) return fmt::format("({:.1f}, {:.1f})", point.x, point.y);
    return fmt::format("({:.2f}pt, {:.2f}pt)", point.x * scale_, -point.y * scale_);
  }

  std::string colour(Colour used) { return fmt::format("c{:06X}", *colours_.insert(used).first); }

  std::string options(const Paint& paint) {
    std::string text = paint.fill ? "fill=" + colour(*paint.fill) : "";
    if (!paint.pen) return text;
    return fmt::format("{}{}draw={}, line width={:.2f}pt{}", text, text.empty() ? "" : ", ",
                       colour(paint.pen->colour), paint.pen->width * scale_ * 0.8,
                       paint.pen->dashed ? ", dashed" : "");
  }

  std::string command(const Path& path) {
    std::string text = fmt::format("\\path[{}] {}", options(path.paint), at(path.start));
    for (const Path::Segment& segment : path.segments) {
      text += segment.controls ? fmt::format(" .. controls {} and {} .. ", at(segment.controls->first),
                                             at(segment.controls->second))
                               : " -- ";
      text += at(segment.to);
    }
    return text + ';';
  }

  std::string command(const Figure& shape) {
    const Point centre = shape.centre;
    const Point half{shape.width / 2, shape.height / 2};
    if (shape.outline == Figure::Outline::ellipse) {
      return fmt::format("\\path[{}] {} ellipse ({:.1f} and {:.1f});", options(shape.paint), at(centre),
                         half.x, half.y);
    }
    return fmt::format("\\path[{}] {} rectangle {};", options(shape.paint),
                       at({centre.x - half.x, centre.y - half.y}),
                       at({centre.x + half.x, centre.y + half.y}));
  }

  std::string command(const Text& text) {
    constexpr std::array anchors{"mid west", "mid", "mid east"};
    // A little more than 10, since TeX's formulas run wider than the layout expects.
    constexpr double font_points = 11;
    return fmt::format(
        "\\node[anchor={}, text={}, scale={:.3f}{}, font=\\fontsize{{10}}{{12}}\\{}] at {} {{{}}};",
        anchors[index(text.anchor)], colour(text.colour), text.size * scale_ / font_points,
        text.turn == 0 ? "" : fmt::format(", rotate={}", text.turn),
        text.font == Text::Font::formula ? "itshape" : "sffamily", at({text.at.x, text.at.y + 1}),
        tex_text(text.text));
  }

  const Scene& scene_;
  /// Points for each pixel.
  double scale_;
  std::set<Colour> colours_;
};

}  // namespace

std::string tikz_text(const Scene& scene) { return TikzWriter(scene).write(); }

}  // namespace qpn::drawing
