#pragma once

#include <deque>
#include <unordered_map>

#include "read/qasm/tree.hpp"
#include "read/qasm/value.hpp"

namespace qpn::formats::qasm {

/// What a name stands for.
struct Binding {
  enum class Kind : std::uint8_t { qubits, bits, variable };
  Kind kind = Kind::variable;
  /// The numbers of a register's qubits or bits.
  std::vector<std::uint32_t> members;
  /// A variable's value, its type, and its width if that is given.
  Value value;
  Word type;
  std::size_t width = 0;
  /// Where its declaration took effect.
  Signal condition;
  Span span;
};

/// The parameters of the gate being expanded, which hide all other names.
struct Arguments {
  std::span<const Word> names;
  std::span<const double> values;
};

/// `count` integers, `step` apart.
struct Range {
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;
};

/// Keeps the names in scope, and evaluates expressions over them.
class Evaluator {
 public:
  explicit Evaluator(Recorder& recorder) : recorder_(recorder) {}

  /// Until its end, names are declared in a new scope.
  class Scope {
   public:
    explicit Scope(Evaluator& evaluator);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Evaluator& evaluator_;
    std::size_t outer_start_;
  };

  Binding& declare(Word name, Binding binding);
  Binding& find(Word name);
  [[nodiscard]] bool has(std::string_view name) const;

  Value value(const Expression& expression, Arguments arguments = {});
  double number(const Expression& expression, Arguments arguments = {});
  std::int64_t integer(const Expression& expression, std::int64_t least, std::int64_t most,
                       Arguments arguments = {});
  /// Negative bounds count back from `size`.
  Range range(const Selection& bounds, std::size_t size = 0);
  /// Appends the numbers of the qubits or bits that an operand stands for.
  void select(const Operand& operand, Binding::Kind kind, std::vector<std::uint32_t>& out);

 private:
  Value lookup(Word name, Arguments arguments);
  Value element(Word name, const Value& index, Arguments arguments);

  struct Entry {
    std::string_view name;
    Binding binding;
    /// The entry that this one hides, if any.
    std::optional<std::size_t> hidden;
  };

  Recorder& recorder_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, std::size_t> visible_;
  std::size_t scope_start_ = 0;
  std::vector<Value> stack_;
};

}  // namespace qpn::formats::qasm
