#pragma once

#include <functional>

#include "language/value/evaluator.hpp"

namespace qpn {

/// Thrown when a table would have more rows than allowed.
struct TooManyRows : Error {
  using Error::Error;
};

/// Names that an expression reads while it is evaluated once for each row of a table.
class RowNames : public Names {
 public:
  /// Calls `row` for each value of `known` and of the names that it turns out to read, and gives them all,
  /// with the last varying fastest. An error says on which row it arose.
  std::vector<Named> each_row(std::span<const Named> known, double most_rows,
                              const std::function<void()>& row);

  /// Calls `row` on rows drawn at random, the same ones each time, until it says to stop.
  void draw_rows(const std::function<bool()>& row);

  /// Within a row: the position of a name's label.
  std::uint32_t position_of(Named name);
  /// Within a row: which row it is among those of `names` alone.
  std::size_t row_of(std::span<const Named> names);

  Value read(Named name) override { return name.sort.label(position_of(name)); }
  void touch(Named name) override;

 private:
  struct Digit {
    Named name;
    std::uint32_t position;
  };
  [[nodiscard]] std::string row_text() const;

  /// A name that is first read on some row was at its first label on all before, so it is the slowest yet.
  std::vector<Digit> digits_;
  double rows_ = 1;
  double most_rows_ = 1;
};

}  // namespace qpn
