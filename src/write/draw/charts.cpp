#include "write/draw/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "write/draw/axis.hpp"

namespace qpn::drawing {
namespace {

using Anchor = Text::Anchor;
constexpr double font_size = 12;
constexpr double gap = 8;
constexpr Pen grid_pen{colours::rule, 1};
constexpr Pen axis_pen{colours::faint, 1};

void write(Scene& scene, Point at, std::string text, Anchor anchor, Colour colour = colours::ink,
           int turn = 0) {
  scene.items.emplace_back(Text{at, std::move(text), anchor, Text::Font::sans, font_size, colour, turn});
}

template <class Items, class Label>
double widest(const Items& items, Label label) {
  double width = 0;
  for (const auto& item : items) width = std::max(width, text_width(std::invoke(label, item), font_size));
  return width;
}

Colour blend(Colour from, Colour to, double share) {
  Colour mixed = 0;
  for (const unsigned shift : {0U, 8U, 16U}) {
    mixed |=
        static_cast<Colour>(std::lround(std::lerp((from >> shift) & 0xFFU, (to >> shift) & 0xFFU, share)))
        << shift;
  }
  return mixed;
}

/// Red at -1, white at 0 and blue at 1.
Colour heat(double share) { return blend(colours::paper, share < 0 ? 0xB2182B : 0x2166AC, std::abs(share)); }

Scene colour_scale(double largest, bool has_negative, double height) {
  constexpr int bands = 40;
  constexpr double width = 12;
  const double lowest = has_negative ? -1 : 0;
  Scene scene{width + gap + text_width(fmt::format("-{:.3g}", largest), font_size), height + gap};
  for (int band = 0; band < bands; ++band) {
    scene.rectangle({0, height * band / bands}, width, height / bands + 0.5,
                    {{}, heat(std::lerp(1.0, lowest, (band + 0.5) / bands))});
  }
  scene.rectangle({0, 0}, width, height, {axis_pen});
  for (const double place : {0.0, 0.5, 1.0}) {
    write(scene, {width + gap / 2, height * place},
          fmt::format("{:.3g}", largest * std::lerp(1.0, lowest, place)), Anchor::start);
  }
  return scene;
}

struct HeatPanel {
  std::span<const std::string> rows;
  std::span<const std::string> columns;
  double cell;
  /// The size of the value that gets the full colour.
  double largest;

  [[nodiscard]] bool turns_labels() const { return widest(columns, std::identity()) > cell - 2; }
  [[nodiscard]] double top() const {
    return 2 * font_size + gap + (turns_labels() ? widest(columns, std::identity()) : font_size);
  }

  [[nodiscard]] Scene scene(const std::string& heading, const Matrix& matrix, bool imaginary) const {
    constexpr double smallest_numbered_cell = 40;
    const Point corner{widest(rows, std::identity()) + gap, top()};
    const Point size{cell * matrix.columns, cell * matrix.rows};
    Scene scene{corner.x + size.x, corner.y + size.y};
    write(scene, {corner.x + size.x / 2, font_size / 2}, heading, Anchor::middle, colours::faint);
    for (std::size_t i = 0; i < matrix.entries.size(); ++i) {
      const double value = imaginary ? matrix.entries[i].imag() : matrix.entries[i].real();
      const std::size_t row = i / matrix.columns;
      const Point at{corner.x + cell * (i % matrix.columns), corner.y + cell * row};
      if (value != 0)
        scene.rectangle(at, cell, cell, {{}, std::isfinite(value) ? heat(value / largest) : colours::rule});
      if (cell < smallest_numbered_cell || !std::isfinite(value)) continue;
      const double strength = std::abs(value) / largest;
      const bool is_faint = strength < 1e-12;
      write(scene, {at.x + cell / 2, at.y + cell / 2}, fmt::format("{:.{}g}", value + 0.0, is_faint ? 1 : 3),
            Anchor::middle,
            strength > 0.6 ? colours::paper
            : is_faint     ? colours::faint
                           : colours::ink);
    }
    scene.rectangle(corner, size.x, size.y, {axis_pen});
    const auto stride = static_cast<std::size_t>(std::ceil((font_size + 2) / cell));
    for (std::size_t i = 0; i < rows.size(); i += stride)
      write(scene, {corner.x - gap / 2, corner.y + cell * (i + 0.5)}, rows[i], Anchor::end);
    const bool turned = turns_labels();
    for (std::size_t i = 0; i < columns.size(); i += stride) {
      write(scene, {corner.x + cell * (i + 0.5), corner.y - (turned ? gap / 2 : gap + 2)}, columns[i],
            turned ? Anchor::start : Anchor::middle, colours::ink, turned ? 90 : 0);
    }
    return scene;
  }
};

Scene line_plot(std::span<const Curve> curves, const std::string& x_label, const std::string& y_label) {
  constexpr Point size{520, 320};
  constexpr std::size_t most_dots = 40;
  constexpr std::array<Colour, 8> palette{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                          0xE69F00, 0x56B4E9, 0x6A3D9A, 0x333333};
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Curve& curve : curves) {
    for (const Point point : curve.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  const Axis across(xs, Axis::Ends::at_values);
  const Axis up(ys, Axis::Ends::at_ticks);
  const Point origin{widest(up.ticks(), &Bar::label) + font_size + 3 * gap, size.y + gap};
  const auto x = [&](double value) { return origin.x + size.x * across.share(value); };
  const auto y = [&](double value) { return origin.y - size.y * up.share(value); };

  Scene scene{origin.x + size.x + 2 * gap, origin.y + 2 * font_size + 2 * gap};
  for (const Bar& tick : across.ticks()) {
    scene.line({x(tick.value), gap}, {x(tick.value), origin.y + 3}, grid_pen);
    write(scene, {x(tick.value), origin.y + font_size}, tick.label, Anchor::middle, colours::faint);
  }
  for (const Bar& tick : up.ticks()) {
    scene.line({origin.x - 3, y(tick.value)}, {origin.x + size.x, y(tick.value)}, grid_pen);
    write(scene, {origin.x - gap, y(tick.value)}, tick.label, Anchor::end, colours::faint);
  }
  scene.items.emplace_back(Path{{origin.x, gap}, {{origin}, {{origin.x + size.x, origin.y}}}, {axis_pen}});
  write(scene, {origin.x + size.x / 2, origin.y + 2 * font_size + gap}, x_label, Anchor::middle);
  write(scene, {font_size / 2, gap + size.y / 2}, y_label, Anchor::middle, colours::ink, 90);

  Scene legend{3 * gap + gap + widest(curves, &Curve::label)};
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const Pen pen{palette[i % palette.size()], 2, i / palette.size() % 2 == 1};
    std::vector<Path> stretches;
    bool is_broken = true;
    for (const Point point : curves[i].points) {
      if (std::exchange(is_broken, !std::isfinite(point.y)) && !is_broken)
        stretches.push_back({{x(point.x), y(point.y)}, {}, {pen}});
      if (is_broken) continue;
      stretches.back().segments.push_back({{x(point.x), y(point.y)}});
      if (curves[i].points.size() > most_dots) continue;
      scene.items.emplace_back(
          Figure{Figure::Outline::ellipse, stretches.back().segments.back().to, 6, 6, {{}, pen.colour}});
    }
    scene.items.insert(scene.items.end(), stretches.begin(), stretches.end());
    legend.line({0, legend.height + gap}, {3 * gap, legend.height + gap}, pen);
    write(legend, {4 * gap, legend.height + gap}, curves[i].label, Anchor::start);
    legend.height += font_size + gap;
  }
  if (curves.size() > 1) scene.place(std::move(legend), {scene.width, gap});
  return scene;
}

}  // namespace

Scene bar_chart(std::span<const Bar> bars) {
  constexpr double length = 380;
  constexpr double pitch = 24;
  constexpr double room_for_values = 84;
  std::vector<double> values;
  values.reserve(bars.size());
  for (const Bar& bar : bars) values.push_back(bar.value);
  const Axis axis(values, Axis::Ends::for_bars);
  const double left = std::max(widest(bars, &Bar::label), 2 * gap) + gap;
  const double bottom = pitch * bars.size();
  const auto x = [&](double value) { return left + length * axis.share(value); };

  Scene scene{left + length + room_for_values, bottom + font_size + gap};
  for (const Bar& tick : axis.ticks()) {
    scene.line({x(tick.value), 0}, {x(tick.value), bottom + 3}, tick.value == 0 ? axis_pen : grid_pen);
    write(scene, {x(tick.value), bottom + font_size}, tick.label, Anchor::middle, colours::faint);
  }
  double y = pitch / 2;
  for (const Bar& bar : bars) {
    const double value = std::isfinite(bar.value) ? bar.value : 0;
    write(scene, {left - gap, y}, bar.label, Anchor::end);
    scene.rectangle({x(std::min(value, 0.0)), y - pitch / 3}, std::abs(x(value) - x(0)), 2 * pitch / 3,
                    {{}, colours::bar});
    const std::string digits = std::isnan(bar.value) ? "undefined" : fmt::format("{:.6g}", bar.value);
    scene.label(
        {{x(std::max(value, 0.0)) + gap / 2, y}, bar.digits.empty() ? digits : bar.digits, Anchor::start});
    y += pitch;
  }
  return scene;
}

Scene heat_map(const Matrix& matrix, std::span<const std::string> row_labels,
               std::span<const std::string> column_labels) {
  double largest = 0;
  for (const Complex entry : matrix.entries) {
    if (std::isfinite(entry.real()))
      largest = std::max({largest, std::abs(entry.real()), std::abs(entry.imag())});
  }
  const double rounding = 1e-12 * largest;
  const bool is_complex =
      std::ranges::any_of(matrix.entries, [&](Complex z) { return std::abs(z.imag()) > rounding; });
  const bool has_negative = std::ranges::any_of(
      matrix.entries, [&](Complex z) { return std::min(z.real(), z.imag()) < -rounding; });
  const double cell =
      std::clamp(448.0 / static_cast<double>(std::max(matrix.rows, matrix.columns)), 3.0, 56.0);
  const HeatPanel panel{row_labels, column_labels, cell, largest > 0 ? largest : 1};

  Scene scene = panel.scene(is_complex ? "real part" : "", matrix, false);
  if (is_complex) scene.place(panel.scene("imaginary part", matrix, true), {scene.width + 3 * gap, 0});
  scene.place(colour_scale(panel.largest, has_negative, std::max(cell * matrix.rows, 56.0)),
              {scene.width + 2 * gap, panel.top()});
  return scene;
}

Scene sweep_chart(std::span<const Curve> curves, const std::string& x_label, const std::string& y_label) {
  constexpr std::size_t most_curves = 16;
  if (curves.size() <= most_curves) return line_plot(curves, x_label, y_label);
  std::map<double, std::size_t> columns;
  for (const Curve& curve : curves) {
    for (const Point point : curve.points) columns[point.x];
  }
  std::vector<std::string> column_labels;
  for (auto& [x, column] : columns) {
    column = column_labels.size();
    column_labels.push_back(fmt::format("{} = {:.6g}", x_label, x));
  }
  Matrix matrix(curves.size(), columns.size());
  std::ranges::fill(matrix.entries, Complex(NAN));
  std::vector<std::string> row_labels;
  for (const Curve& curve : curves) {
    for (const Point point : curve.points) matrix(row_labels.size(), columns[point.x]) = point.y;
    row_labels.push_back(curve.label);
  }
  return heat_map(matrix, row_labels, column_labels);
}

}  // namespace qpn::drawing
