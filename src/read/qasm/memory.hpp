#pragma once

#include <deque>
#include <unordered_map>

#include "read/qasm/value.hpp"

namespace qpn::formats::qasm {

/// Some qubits, bits or variables: what a name stands for, or a part of that.
struct Place {
  enum class Kind : std::uint8_t { qubits, bits, variables };
  Kind kind = Kind::variables;
  /// Their numbers, with the last axis varying fastest.
  std::vector<std::uint32_t> members;
  /// Empty for one variable, or one member of a register.
  std::vector<std::uint32_t> shape;
  /// The bits that are selected of one variable.
  std::optional<std::vector<std::uint32_t>> positions;
  bool is_constant = false;
};

/// For each output bit, after how many writes it gets a source of its own, if at all.
using Pins = std::vector<std::optional<std::uint32_t>>;

/// The names in scope, and the bits and variables behind them.
class Memory {
 public:
  Memory(Recorder& recorder, Calculator& calculator, const Pins& pins)
      : recorder_(recorder), calculator_(calculator), pins_(pins) {}

  /// Until its end, names are declared in a new scope. That of a body sees only global names outside it.
  class Scope {
   public:
    explicit Scope(Memory& memory, bool is_body = false);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Memory& memory_;
    std::size_t outer_start_;
    std::size_t outer_body_;
    std::size_t bits_;
    std::size_t cells_;
  };

  [[nodiscard]] bool is_global() const { return depth_ == 0; }
  void declare(Word name, Place place);
  /// Null if there is none in scope.
  [[nodiscard]] const Place* lookup(std::string_view name) const;
  [[nodiscard]] const Place& find(Word name) const;

  /// These start as zero, and last until the end of the scope.
  Place new_bits(std::size_t count);
  Place new_variables(Type type, std::vector<std::uint32_t> shape, Span span);
  [[nodiscard]] Type type_of(const Place& variables) const { return cells_[variables.members.front()].type; }

  Value load(const Place& place, Span span);
  /// These two take effect where the recorder is active.
  void store(const Place& place, const Value& value, Span span);
  void measure(std::uint32_t qubit, std::uint32_t bit);
  /// The outcome of a measurement that is stored nowhere yet.
  Signal outcome(std::uint32_t qubit, Signal old = never);

  /// The pins with which a second reading would let an intervention on an output bit reach all that reads it.
  [[nodiscard]] Pins wanted_pins() const;
  /// The last value of each global bit, each measured bit with its own source.
  Bits outputs();

 private:
  struct Bit {
    Signal value;
    Signal declared_under;
    std::uint32_t writes = 0;
    /// Whether its value's source was made for it, and whether that value has been read.
    bool owns_source = false;
    bool is_read = false;
  };
  struct Cell {
    Type type;
    Value value;
    Signal declared_under;
  };
  struct Entry {
    std::string_view name;
    Place place;
    Span span;
    bool is_global = false;
    /// The entry that this one hides, if any.
    std::optional<std::size_t> hidden;
  };

  [[nodiscard]] Signal condition_for(Signal declared_under) const {
    return recorder_.active == declared_under ? always : recorder_.active;
  }
  void set_bit(std::uint32_t number, Signal value, bool owns_source);
  void pin_if_due(std::uint32_t number);
  void set_cell(std::uint32_t number, const Value& value, Span span);

  Recorder& recorder_;
  Calculator& calculator_;
  const Pins& pins_;
  /// The global ones come first.
  std::vector<Bit> bits_;
  std::size_t global_bits_ = 0;
  std::vector<Cell> cells_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, std::size_t> visible_;
  std::size_t depth_ = 0;
  std::size_t scope_start_ = 0;
  std::size_t body_start_ = 0;
};

}  // namespace qpn::formats::qasm
