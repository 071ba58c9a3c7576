#pragma once

#include "engine/engine.hpp"
#include "language/elaborate/program.hpp"
#include "query/result.hpp"
#include "query/search/box_chart.hpp"

namespace qpn {

/// The unknowns of a search, laid out as one point: the numbers, and then the coordinates of the boxes. Its
/// *entries* lie in the same places, with the tables of the boxes for their coordinates. An object is for one
/// thread.
class Unknowns {
 public:
  Unknowns(std::span<const syntax::Unknown> unknowns, Scope scope, Program& program, Engine& engine);
  /// Adds a box that has no name in the scope, and starts as it is.
  void add_table(const Instance& written);

  [[nodiscard]] const std::vector<optimize::Coordinate>& coordinates() const { return coordinates_; }
  [[nodiscard]] std::size_t number_count() const { return starts_.size(); }

  /// The starts that the user gave, with boxes of full rank where there are none.
  [[nodiscard]] optimize::Point reference() const;
  /// Start 0 has all that the user gave, and the others are random.
  [[nodiscard]] optimize::Point start(std::size_t number, optimize::Random& random) const;

  /// These three are as in `BoxChart`.
  bool write_entries(std::span<const double> point, std::span<double> entries);
  void pull_back(std::span<const double> point, std::span<const double> entries,
                 std::span<const double> entry_gradient, std::span<double> result) const;
  void recentre(std::span<double> point);
  /// How many boxes are classical, and `BoxChart::respond` for one of those.
  [[nodiscard]] std::size_t table_count() const { return tables_.size(); }
  double respond(std::size_t table, std::span<const double> entries, std::span<const double> entry_gradient,
                 std::span<double> point) const;
  /// Visits the place of each entry of the boxes that are classical.
  void each_probability(const std::function<void(std::size_t)>& visit) const;

  /// One for each number, list or matrix, and then a net for each box. With `compact`, those are as they are
  /// shown, and otherwise in the form of the entries.
  [[nodiscard]] std::vector<Value> values(optimize::Point point, bool compact);
  /// The search's scope, with the unknowns as these values.
  [[nodiscard]] Scope bind(std::span<const Value> values) const;
  /// Those values with their names, in the order written.
  [[nodiscard]] std::vector<Setting> settings(std::span<const Value> values) const;

 private:
  struct Numbers {
    Symbol name;
    std::size_t order;
    /// Gives the shape.
    Value start;
  };
  struct Box {
    /// Empty for a table.
    Symbol name;
    std::size_t order;
    std::string title;
    Sequent sequent;
    BoxChart chart;
    /// Empty if the user gave none.
    optimize::Point start;
    /// Among the coordinates of the boxes.
    std::size_t first = 0;
  };

  void add_numbers(const syntax::Unknown& unknown, std::size_t order);
  void add_box(const syntax::Unknown& unknown, std::size_t order, Program& program, Engine& engine);
  void append(Box box);
  void check_room(std::size_t more) const;
  template <class T>
  [[nodiscard]] std::span<T> part(std::span<T> all, const Box& box) const {
    return all.subspan(number_count() + box.first, box.chart.size());
  }

  Scope scope_;
  std::vector<Numbers> numbers_;
  std::vector<Box> boxes_;
  /// The places of those that are classical.
  std::vector<std::size_t> tables_;
  std::vector<double> starts_;
  std::vector<optimize::Coordinate> coordinates_;
};

}  // namespace qpn
