#pragma once

#include <optional>
#include <unordered_map>

#include "engine/methods/stabilizer/stabilizer_part.hpp"
#include "query/parities/tape_number.hpp"

namespace qpn {

/// What the variable tables of a net are to the stabilizer method.
///
/// A table that is Pauli noise or a rotation here and at a generic point nearby is taken to be so all around,
/// and the tape checks that at each point that it is replayed at.
class TracedBoxes {
 public:
  using Number = TapeNumber;

  /// All of the net's tables have been recorded on the tape, which must outlive this. If it
  /// `holds_constants`, what is done to them is recorded too, and can be repeated in 256 bits.
  TracedBoxes(tracing::Tape& tape, bool holds_constants)
      : tape_(tape), registers_(tape.values().size()), holds_constants_(holds_constants) {}

  [[nodiscard]] engine::stabilizer::StabilizerPart::VariableBoxes finder();
  /// Records the checks for the tables that have been asked about.
  void guard();

  /// For noise, the probability of each mask of its site. For any other table, its flat entries.
  [[nodiscard]] std::vector<TapeNumber> entries(const Table& table) const;
  /// With that, these are the `Numbers` of `effect_of`.
  [[nodiscard]] TapeNumber constant(double number) const {
    return holds_constants_ && number != 0 ? TapeNumber(&tape_, tape_.hold(number)) : number;
  }
  [[nodiscard]] std::vector<TapeNumber> effect(const engine::stabilizer::Gadget& gadget) const;
  static bool is_zero(const TapeNumber& number) { return number.is_constant() && number.value() == 0; }

  engine::stabilizer::StabilizerCaches caches;
  /// The box of a table that has been asked about.
  [[nodiscard]] const engine::stabilizer::Box& box_of(const Table& table) const {
    return known_.at(&table).box;
  }

 private:
  struct Known {
    TablePtr table;
    engine::stabilizer::Box box;
    mutable std::vector<TapeNumber> weights;
  };

  engine::stabilizer::Box recognize(const Table& table);
  const std::vector<std::vector<Complex>>& nearby_values();
  [[nodiscard]] std::vector<TapeNumber> flat_numbers(const Table& table) const;

  tracing::Tape& tape_;
  std::size_t registers_;
  bool holds_constants_;
  /// The registers on each side where the net exists.
  std::optional<std::vector<std::vector<Complex>>> nearby_;
  std::unordered_map<const Table*, Known> known_;
  std::vector<const Known*> unguarded_;
};

}  // namespace qpn
