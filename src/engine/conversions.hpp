#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "qbn/table.hpp"

namespace qpn::engine {

/// A table in amplitudes.
template <class C>
struct StackedKraus {
  /// Over classical inputs, classical outputs, Kraus operators, quantum outputs and quantum inputs.
  std::vector<C> entries;
  std::uint32_t kraus_count = 1;
  /// How many times less precise than a double some operator is, having come from a small eigenvalue.
  double loss = 1;
};

/// Tables as tensors, each converted once for as long as it lives. What is returned is good until `trim`.
class Conversions {
 public:
  using Amplitudes = StackedKraus<Complex>;

  /// In Hermitian coordinates, over classical inputs, classical outputs, quantum inputs and quantum
  /// outputs. For `Probabilities` and `Operations`, as is the next.
  const double* real(const TablePtr& table);
  const Amplitudes& amplitudes(const TablePtr& table);
  /// The value of one output of a `Deterministic` table in each row.
  const std::uint32_t* function(const TablePtr& table, std::size_t output);

  /// Bounds the memory that is kept.
  void trim();

 private:
  struct Forms {
    /// Tells the table from a later one at its address.
    std::weak_ptr<const Table> table;
    std::vector<double> real;
    Amplitudes amplitudes;
    std::vector<std::uint32_t> functions;

    [[nodiscard]] std::size_t bytes() const;
  };

  Forms& forms_of(const TablePtr& table);

  std::unordered_map<const Table*, Forms> forms_;
  /// At least the bytes that are held, and those that were held after the last clearing out.
  std::size_t bytes_ = 0, live_bytes_ = 0;
};

}  // namespace qpn::engine
