#pragma once

#include "language/elaborate/bindings.hpp"

namespace qpn {

/// What a condition comes to on each row of the names that it, and the conditions around it, read.
struct Test {
  enum Verdict : std::uint8_t { not_reached, holds, fails };
  std::vector<Named> reads;
  std::vector<Verdict> verdicts;
  /// Fills in the rest, if that had to wait for later names.
  std::function<void(Test&)> fill;

  /// If there are many rows, adds a box that computes the verdict, so that the boxes under it read just that.
  void summarize(Bindings& bindings, Span span);
};

/// The rows on which a statement acts: without a test, all.
struct Guard {
  std::shared_ptr<Test> test;
  Test::Verdict wanted = Test::holds;

  /// May throw `NotBoundYet`.
  [[nodiscard]] const Test& filled() const;
};

/// Some expressions of a statement, and where their values go, row by row.
struct Tabulation {
  std::function<void(std::vector<Value>&)> evaluate;
  std::function<void(std::span<const Value>)> add;
  /// For a row on which the guard fails, and nothing is evaluated.
  std::function<void()> add_idle;
  /// Forgets the rows so far.
  std::function<void()> clear;
  double most_rows;
  /// Past this many rows, the expressions are computed by a circuit of small boxes.
  double split_rows;
};

/// Runs a tabulation, and gives the names whose rows it went through, the last varying fastest.
std::vector<Named> tabulate(Bindings& bindings, const Guard& guard, const Tabulation& tabulation, Span span);

}  // namespace qpn
