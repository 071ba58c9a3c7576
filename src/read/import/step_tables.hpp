#pragma once

#include <map>

#include "qbn/table.hpp"
#include "read/circuit/circuit.hpp"

namespace qpn {

/// The tables of a circuit's steps other than its gates. Equal requests give the same object.
///
/// A table reads the source of each signal that is given and is not constant, in the order given.
class StepTables {
 public:
  using Signal = formats::Signal;

  /// The state |0>.
  TablePtr zero();
  /// Takes a qubit to |0>.
  TablePtr reset();
  /// Gives `old` where the condition fails. It consumes the qubit if it is `last`, and else passes it on.
  TablePtr measure(Signal condition, Signal old, bool last);
  /// A channel on qubits that is the identity where the condition fails.
  TablePtr conditional(Signal condition, const TablePtr& channel);
  /// A bit that is 1 where both signals are.
  TablePtr conjunction(Signal a, Signal b);
  /// A bit that is 1 where just one signal is.
  TablePtr parity(Signal a, Signal b);
  /// Flips a third qubit where the first two have these values.
  TablePtr toffoli(bool first, bool second);

 private:
  enum class Kind : std::uint8_t {
    zero,
    reset,
    measure,
    last_measure,
    conditional,
    conjunction,
    parity,
    toffoli
  };
  using Key = std::tuple<Kind, Signal, Signal, const Table*>;

  template <class Make>
  TablePtr cached(Kind kind, Signal a, Signal b, const Table* base, const Make& make);

  std::map<Key, TablePtr> tables_;
};

}  // namespace qpn
