#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/diagnostic.hpp"
#include "language/trace/tape.hpp"
#include "language/value/value.hpp"

namespace qpn {

/// A number, vector or matrix that depends on the inputs of a tape. Once that has ended, it is a constant.
struct Traced {
  Value present;
  /// For each of its numbers, by rows; not all are `fixed`.
  std::vector<tracing::Register> sources;
  std::weak_ptr<tracing::Tape> tape;

  [[nodiscard]] Value at(std::size_t position) const;
  void pin() const;
  friend bool operator==(const Traced& a, const Traced& b);
};

namespace tracing {

/// Turns values into the terms of one tape, and back.
class Recording {
 public:
  explicit Recording(std::shared_ptr<Tape> tape) : tape_(std::move(tape)) {}
  /// On the innermost tape that some of these values are traced on. If there is none, nothing is kept.
  explicit Recording(std::span<const Value> values);

  Tape& operator*() const { return *tape_; }
  Tape* operator->() const { return tape_.get(); }

  /// All the numbers in a value, the last index varying fastest. Those of another tape are pinned, and
  /// constant.
  [[nodiscard]] std::vector<Term> terms(const Value& value) const;
  [[nodiscard]] Value number(Term term) const;
  [[nodiscard]] Value list(std::span<const Term> terms) const;
  /// `shape` with these numbers in place of its own.
  [[nodiscard]] Value like(const Value& shape, std::span<const Term> terms) const;

 private:
  void append(const Value& value, std::vector<Term>& terms) const;

  std::shared_ptr<Tape> tape_;
};

/// The value as it is at the point being traced, through all its lists. Nothing is pinned.
Value untraced(const Value& value);
/// All the numbers in a value, without pinning them.
std::vector<Complex> numbers_in(const Value& value);
/// `shape` with these numbers in place of its own.
Value with_numbers(const Value& shape, std::span<const Complex> numbers);
/// The same with those from `next` on, which is moved past them.
Value with_numbers(const Value& shape, std::span<const Complex> numbers, std::size_t& next);
std::vector<Register> sources_of(std::span<const Term> terms);

/// Copies into `numbers` the registers that they come from, and tells whether any has changed.
bool refill(std::span<Complex> numbers, std::span<const Register> sources, std::span<const Complex> values);

/// The list of these items, some of them traced, if it is a vector or a matrix.
std::optional<Value> dense_list(std::span<const Value> items);

/// Applies a function that only moves the numbers of a value about, and may add zeros.
Value rearranged(const Value& value, const std::function<Value(const Value&)>& function);

void pin(const Value& value);

/// Runs `action`. An error may be caught and kept, as for a row that cannot occur, and is then due to
/// `operands` being just what they are.
template <class Action>
Value pinned_on_error(std::span<const Value> operands, const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    for (const auto& operand : operands) pin(operand);
    throw;
  }
}

}  // namespace tracing
}  // namespace qpn
