#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tensor/kernel/axes.hpp"

namespace qpn::tensor {

/// One entry of 16 real blocks of a stem, or the real parts and then the imaginary parts of one entry of 8
/// complex blocks. Every gate treats the lanes alike, so it is vectorized whichever indices it has.
struct alignas(64) Packet {
  std::array<double, 16> lanes;
};

/// A gate, as a matrix for each value of the indices that it shares with the block.
class GateKernel {
 public:
  enum class Use : std::uint8_t {
    /// Scaled to a middling size.
    once,
    /// As it is.
    kept,
    /// As it is, and with no use made of its zeros, so that it can take other entries.
    refilled,
  };

  /// `axes` have `a` in the block before, `b` in `entries`, and `c` in the block after. Any that is in
  /// neither block is among `selectors`.
  template <class T>
  GateKernel(std::span<const Axis> axes, std::span<const Axis> selectors, const T* entries, bool in_place,
             Use use = Use::once);

  /// For `Use::refilled`.
  template <class T>
  void refill(const T* entries);
  /// Whether each matrix would be unitary with these entries, rounding apart. Not for `Use::once`.
  template <class T>
  [[nodiscard]] bool is_unitary(const T* entries) const;

  struct Blocks {
    const Packet* before;
    Packet* after;
    /// Room for `inputs()` packets.
    Packet* stage;
  };
  /// `selection` runs over the selectors.
  void apply(const Blocks& blocks, const Odometer& selection, unsigned vector_width) const;
  /// For `Use::refilled`. Adds to each of `sums`, which are laid out like the entries, the products of what
  /// that entry multiplies in `before` and what it adds to in `after`.
  void add_products(const Packet* before, const Packet* after, const Odometer& selection, double* sums,
                    unsigned vector_width) const;

  [[nodiscard]] bool in_place() const { return in_place_; }
  [[nodiscard]] std::size_t inputs() const { return inputs_.size(); }
  /// The gate is 2^exponent times what is applied.
  [[nodiscard]] int exponent() const { return exponent_; }

 private:
  /// The packets that one matrix maps to one another.
  struct Group {
    std::uint32_t before;
    std::uint32_t after;
    std::uint32_t matrix;
  };
  struct Row {
    std::uint32_t output;
    std::uint32_t first_term;
    std::uint32_t end_term;
  };
  struct Term {
    std::size_t input;
    double real;
    double imaginary;
  };

  void add_row(std::uint32_t output, std::size_t first_term);
  [[nodiscard]] std::size_t first_matrix(const Odometer& selection) const;
  template <int width, bool complex, int rows, int columns>
  void add_tiles(const Packet* before, const Packet* after, std::size_t first_matrix, double* sums) const;
  template <int width, bool complex>
  void apply_by(Blocks blocks, std::size_t first_matrix) const;
  template <int width, bool complex, int tile>
  void apply_dense(Blocks blocks, std::size_t first_matrix) const;
  template <int width, bool complex>
  void apply_sparse(Blocks blocks, std::size_t first_matrix) const;

  bool complex_;
  bool in_place_;
  int exponent_ = 0;
  /// For each selector, how many matrices apart its values are.
  std::vector<std::size_t> selector_strides_;
  std::vector<Group> groups_;
  std::vector<std::uint32_t> inputs_;
  std::vector<std::uint32_t> outputs_;
  /// Where each matrix has its entries, by columns.
  std::vector<std::uint32_t> sources_;
  /// Each matrix by columns, unless they are sparse.
  std::vector<double> dense_;
  /// Then the rows that change anything, and where those of each matrix start.
  std::vector<Term> terms_;
  std::vector<Row> rows_;
  std::vector<std::size_t> row_starts_;
  /// Whether a row would overwrite what another has yet to read.
  bool rows_collide_ = false;
};

}  // namespace qpn::tensor
