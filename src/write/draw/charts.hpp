#pragma once

#include <span>

#include "base/linear/matrix.hpp"
#include "qbn/qbn.hpp"
#include "write/draw/scene.hpp"

namespace qpn::drawing {

// In each of these, a value that is not finite is a gap.

struct Bar {
  std::string label;
  double value;
  /// What stands for a value that is too small for a double.
  std::string digits{};
};
Scene bar_chart(std::span<const Bar> bars);

struct Curve {
  std::string label;
  std::vector<Point> points;
};
/// A line plot, or for more curves than can be told apart, a heat map with a row for each.
Scene sweep_chart(std::span<const Curve> curves, const std::string& x_label, const std::string& y_label);

/// A complex matrix has a second panel for its imaginary part.
Scene heat_map(const Matrix& matrix, std::span<const std::string> row_labels,
               std::span<const std::string> column_labels);

/// The network, with the bars of each name that has a posterior in its node. `posteriors` has an item for
/// each name, empty if there is none.
Scene posterior_network(const Qbn& qbn, std::span<const std::vector<double>> posteriors);

}  // namespace qpn::drawing
