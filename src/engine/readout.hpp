#pragma once

#include "engine/model.hpp"
#include "engine/simplified_network.hpp"

namespace qpn::engine {

/// What is read from the real network of a model, as one list of real numbers.
class Readout {
 public:
  enum class Kind : std::uint8_t {
    /// A weight for each value of the wires asked for.
    table,
    /// For each of those values a Choi matrix by rows, each entry as its real part and then its imaginary
    /// one.
    /// The numbers of one matrix share an exponent.
    matrices,
    /// The total weight, and then that of each value of each wire asked for.
    marginals,
  };

  /// Throws a `limit` error if the numbers would be too many.
  Readout(const Model& model, Kind kind);

  [[nodiscard]] tensor::Task task() const {
    return kind_ == Kind::marginals ? tensor::Task::marginals : tensor::Task::contract;
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The rows of each matrix, or 0 if there are none.
  [[nodiscard]] std::size_t side() const { return side_; }

  template <class R>
  struct Numbers {
    /// Less the model's own exponent.
    Contraction<R> values;
    /// Whether some zero was found by arithmetic, and not from the zeros of the tables.
    bool has_computed_zero = false;
  };
  template <class R>
  Numbers<R> read(const SimplifiedNetwork<R>& simplified, tensor::Contractor& contractor) const;

 private:
  template <class R>
  Contraction<R> as_matrices(Contraction<R> coordinates) const;

  const Model& model_;
  Kind kind_;
  std::size_t size_ = 1, side_ = 0;
};

/// Throws a `limit` error if an answer of so many numbers would be too large.
void check_answer_size(double numbers);

}  // namespace qpn::engine
