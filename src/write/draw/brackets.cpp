#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "write/draw/proof_picture.hpp"

namespace qpn::drawing {
namespace {

constexpr double margin = 14;
constexpr double box_height = 28;
constexpr double level_height = 38;
constexpr double narrowest_column = 42;
/// From a box's side to its outermost edge, and from an edge to its formula.
constexpr double inset = 12;
constexpr double label_gap = 5;
/// Half the room that a link's sign takes in its bracket.
constexpr double sign_radius = 9;
constexpr double word_radius = 13;

class BracketLayout {
 public:
  BracketLayout(const ProofPicture& picture, std::span<const LinkId> top_row)
      : picture_(picture), net_(picture.net()), signs_(net_.link_count()), columns_(net_.edge_count()) {
    for (const LinkId link : top_row) {
      if (picture.is_on_top(link)) top_row_.push_back(link);
    }
    place_top_row();
    for (const LinkId link : top_row_) release(link);
    while (!ready_.empty()) place_level();
  }

  Scene paint() && {
    bottom_ += net_.conclusions().empty() ? sign_radius : level_height;
    for (const EdgeId edge : net_.edges()) {
      if (picture_.is_highlighted(edge))
        paint_edge(edge, Pen{colours::highlight, 7}, Pen{colours::highlight, 7});
    }
    for (const EdgeId edge : net_.edges()) {
      if (net_.source(edge) == LinkId::none) continue;
      const LinkId target = net_.target(edge);
      paint_edge(edge, picture_.pen(net_.source(edge)),
                 target == LinkId::none ? Pen{} : picture_.pen(target));
    }
    for (const LinkId link : net_.links()) {
      if (net_.kind(link) != LinkKind::erased) paint_link(link);
    }
    scene_.width += margin;
    scene_.height = bottom_ + margin;
    return std::move(scene_);
  }

 private:
  struct Interval {
    double left;
    double right;
  };

  [[nodiscard]] double column(EdgeId edge) const { return columns_[index(edge)]; }
  [[nodiscard]] double label_width(EdgeId edge) const {
    return label_gap + text_width(picture_.label(edge), edge_font_size, Text::Font::formula);
  }
  [[nodiscard]] double box_width(LinkId box) const {
    const double title = text_width(picture_.label(box), node_font_size, Text::Font::formula) + inset;
    const Interval edges = extent(net_.conclusions(box));
    return std::max({title, edges.right - edges.left + 2 * inset, narrowest_column});
  }
  [[nodiscard]] double radius(LinkId link) const {
    return net_.kind(link) == LinkKind::cut || net_.kind(link) == LinkKind::axiom ? word_radius : sign_radius;
  }
  [[nodiscard]] Interval extent(std::span<const EdgeId> edges) const {
    if (edges.empty()) return {0, 0};
    const auto [left, right] = std::ranges::minmax(edges, {}, [&](EdgeId edge) { return column(edge); });
    return {column(left), column(right)};
  }

  /// A top link's conclusions from left to right: those that head left, then those that head right, with the
  /// nearest partner outermost, so that their brackets nest.
  [[nodiscard]] std::vector<EdgeId> untangled(LinkId link, const std::vector<double>& ranks) const {
    const auto heading = [&](EdgeId edge) {
      const double own = ranks[index(link)];
      double partner = own;
      if (net_.target(edge) != LinkId::none) {
        for (EdgeId other : net_.premises(net_.target(edge))) {
          if (other == edge) continue;
          while (!net_.premises(net_.source(other)).empty()) other = net_.premises(net_.source(other))[0];
          partner = ranks[index(net_.source(other))];
        }
      }
      return std::pair(partner < own ? 0 : partner == own ? 1 : 2, -partner);
    };
    std::vector<EdgeId> edges(net_.conclusions(link).begin(), net_.conclusions(link).end());
    std::ranges::stable_sort(edges, {}, heading);
    return edges;
  }

  void place_top_row() {
    std::vector<double> ranks(net_.link_count());
    for (std::size_t i = 0; i < top_row_.size(); ++i) ranks[index(top_row_[i])] = static_cast<double>(i);
    double free_for_link = margin;
    double free_for_edge = margin;
    for (const LinkId link : top_row_) {
      const std::vector<EdgeId> edges = untangled(link, ranks);
      double next = 0;
      for (const EdgeId edge : edges) {
        columns_[index(edge)] = next;
        next += std::max(narrowest_column, label_width(edge) + inset);
      }
      const double half_span = extent(edges).right / 2;
      const double half_width = picture_.is_box(link) ? box_width(link) / 2 : half_span + label_gap;
      const double centre = std::max(free_for_link + half_width, free_for_edge + half_span);
      for (const EdgeId edge : edges) columns_[index(edge)] += centre - half_span;
      signs_[index(link)] = {centre, margin + box_height / 2};
      free_for_link = centre + half_width + inset;
      free_for_edge = centre - half_span + next;
      scene_.width = centre + half_width;
    }
  }

  /// Lets a placed link's conclusions hang down, and readies the links that waited for them.
  void release(LinkId link) {
    for (const EdgeId edge : net_.conclusions(link)) {
      hanging_.insert({column(edge), edge});
      scene_.width = std::max(scene_.width, column(edge) + label_width(edge));
      const LinkId below = net_.target(edge);
      if (below != LinkId::none && ++arrived_[index(below)] == net_.premises(below).size())
        ready_.push_back(below);
    }
  }

  /// Takes the narrowest brackets that fit side by side.
  void place_level() {
    bottom_ += level_height;
    std::ranges::stable_sort(ready_, {}, [&](LinkId link) {
      const Interval span = extent(net_.premises(link));
      return span.right - span.left;
    });
    std::vector<Interval> taken;
    std::vector<LinkId> placed;
    const auto is_free = [&](Interval wanted) {
      return std::ranges::none_of(
          taken, [&](Interval other) { return wanted.left < other.right && other.left < wanted.right; });
    };
    for (const LinkId link : std::exchange(ready_, {})) {
      Interval span = extent(net_.premises(link));
      if (is_free(span)) {
        signs_[index(link)] = {sign_position(link, span), bottom_};
        for (const EdgeId edge : net_.conclusions(link)) {
          columns_[index(edge)] = signs_[index(link)].x;
          span.right = std::max(span.right, column(edge) + label_width(edge));
        }
      }
      if (is_free(span)) taken.push_back(span);
      (taken.size() > placed.size() ? placed : ready_).push_back(link);
    }
    for (const LinkId link : placed) {
      for (const EdgeId edge : net_.premises(link)) hanging_.erase({column(edge), edge});
      release(link);
    }
  }

  /// Near the middle of the bracket, but clear of other edges, and with room for the conclusion's formula.
  [[nodiscard]] double sign_position(LinkId link, Interval span) const {
    constexpr int samples = 64;
    const double formula =
        net_.conclusions(link).empty() ? 0 : label_width(net_.conclusions(link)[0]) + label_gap;
    const double middle = (span.left + span.right) / 2;
    std::pair best{std::numeric_limits<double>::infinity(), middle};
    for (int i = 1; i < samples; ++i) {
      const double x = span.left + (span.right - span.left) * i / samples;
      double cost = std::abs(x - middle) / (span.right - span.left + 1);
      const double clearance = radius(link) + sign_radius;
      for (auto line = hanging_.lower_bound({x - clearance, EdgeId{}});
           line != hanging_.end() && line->first < x + std::max(clearance, formula); ++line) {
        cost += std::max(0.0, clearance - std::abs(line->first - x));
        if (line->first > x && line->first < x + formula && net_.target(line->second) != link) cost += 2;
      }
      best = std::min(best, {cost, x});
    }
    return best.second;
  }

  [[nodiscard]] double top_of(EdgeId edge) const {
    const LinkId source = net_.source(edge);
    return signs_[index(source)].y + (picture_.is_box(source)                ? box_height / 2
                                      : net_.kind(source) == LinkKind::axiom ? 0
                                                                             : sign_radius);
  }

  /// Such a cut has its word under its bracket.
  [[nodiscard]] bool is_narrow_cut(LinkId link) const {
    const Interval span = extent(net_.premises(link));
    return net_.kind(link) == LinkKind::cut && span.right - span.left < 2 * word_radius + label_gap;
  }

  /// Where a horizontal arm from `x` meets the link's sign.
  [[nodiscard]] Point beside_sign(LinkId link, double x) const {
    const Point sign = signs_[index(link)];
    if (is_narrow_cut(link)) return sign;
    return {sign.x + std::clamp(x - sign.x, -radius(link), radius(link)), sign.y};
  }

  void paint_edge(EdgeId edge, Pen drop_pen, Pen arm_pen) {
    const double x = column(edge);
    const LinkId target = net_.target(edge);
    Path drop{{x, top_of(edge)}, {}, {drop_pen}};
    if (net_.kind(net_.source(edge)) == LinkKind::axiom)
      drop.segments.push_back({std::exchange(drop.start, beside_sign(net_.source(edge), x))});
    if (target == LinkId::none) {
      drop.segments.push_back({{x, bottom_}});
      scene_.items.emplace_back(std::move(drop));
      return;
    }
    const Point end = beside_sign(target, x);
    if (net_.kind(target) == LinkKind::cut) {
      drop.segments.insert(drop.segments.end(), {{{x, end.y}}, {end}});
      scene_.items.emplace_back(std::move(drop));
      return;
    }
    constexpr double bend = 14;
    const Point corner{x, end.y};
    const Point turned{x + std::clamp(end.x - x, -bend, bend), end.y};
    drop.segments.push_back({{x, end.y - bend}});
    scene_.items.emplace_back(std::move(drop));
    scene_.items.emplace_back(
        Path{{x, end.y - bend},
             {{turned, {{{x, corner.y - bend / 2}, {(x + turned.x) / 2, corner.y}}}}, {end}},
             {arm_pen}});
  }

  void paint_link(LinkId link) {
    const Point sign = signs_[index(link)];
    const Colour colour = picture_.pen(link).colour;
    if (picture_.is_box(link)) {
      scene_.items.emplace_back(
          Figure{Figure::Outline::rectangle, sign, box_width(link), box_height, {Pen{}, colours::paper}});
    }
    const double size = radius(link) == word_radius ? edge_font_size : node_font_size;
    const Point at{sign.x, sign.y + (is_narrow_cut(link) ? sign_radius : 0)};
    scene_.items.emplace_back(
        Text{at, picture_.label(link), Text::Anchor::middle, Text::Font::formula, size, colour});
    const double y = picture_.is_on_top(link) ? margin + box_height + 13 : sign.y + sign_radius + 9;
    for (const EdgeId edge : net_.conclusions(link)) {
      scene_.label({{column(edge) + label_gap, y},
                    picture_.label(edge),
                    Text::Anchor::start,
                    Text::Font::formula,
                    edge_font_size,
                    colour});
    }
  }

  const ProofPicture& picture_;
  const ProofNet& net_;
  std::vector<LinkId> top_row_;
  /// The centre of each link's sign, and the horizontal position of each edge.
  std::vector<Point> signs_;
  std::vector<double> columns_;
  /// The edges that reach below the levels placed so far, from left to right.
  std::set<std::pair<double, EdgeId>> hanging_;
  /// For each link, how many of its premises hang.
  std::vector<std::size_t> arrived_ = std::vector<std::size_t>(net_.link_count());
  std::vector<LinkId> ready_;
  double bottom_ = margin + box_height + 4;
  Scene scene_{margin};
};

}  // namespace

Scene bracket_scene(const ProofPicture& picture, std::span<const LinkId> top_row) {
  return BracketLayout(picture, top_row).paint();
}

}  // namespace qpn::drawing
