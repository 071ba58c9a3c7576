#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/coordinates.hpp"
#include "engine/prepared/prepared.hpp"

namespace qpn::engine {

/// All the numbers that change between evaluations lie in one row of doubles, the *pool*: a zero, the flat
/// entries of the slots, and then what is computed from them. This has a pool for each part, as in
/// `tensor::for_each_product`. The same type holds gradients.
using Pools = std::array<std::vector<double>, 2>;

/// A place in the pool, with `negated` added for minus the number there.
using Source = std::uint32_t;
inline constexpr Source negated = 1U << 31U;

/// Changes between Choi matrices and Hermitian coordinates without allocating, and takes gradients back.
class HermitianBasis {
 public:
  explicit HermitianBasis(const Shape& shape);

  [[nodiscard]] std::size_t size() const { return norms_.size(); }
  /// All overwrite their last argument. `scratch` has room for `size()` complex numbers.
  void to_real(const double* choi, double* scratch, double* real) const;
  void to_choi(const double* real, double* choi) const;
  void pull_back_to_real(const double* choi, double* scratch, double* real) const;
  void pull_back_to_choi(const double* real, double* scratch, double* choi) const;

 private:
  Coordinates coordinates_;
  /// The squared norm of the matrix of each coordinate. Those matrices are orthogonal.
  std::vector<double> norms_;
};

/// Where the slots lie in the pool, and how their other forms are computed there.
class SlotLayout {
 public:
  /// The tensors of `Conversions`, and a Choi matrix for each map. `conjugate` is that of `kraus`.
  enum class Form : std::uint8_t { real, choi, kraus, conjugate };

  struct Entry {
    /// An operation: where it starts, and how many Kraus operators it has, if it is no Choi matrix.
    struct Map {
      std::size_t start;
      std::optional<std::size_t> kraus_count;
    };
    std::size_t start = 0, size = 0;
    std::size_t in = 1, out = 1;
    /// Empty for probabilities.
    std::vector<Map> maps;
    /// The most of any map, or 0 unless they all have Kraus operators.
    std::uint32_t kraus_count = 0;
    /// Where these forms start, or 0 if no network has asked for them.
    std::size_t choi = 0, real = 0;
    std::shared_ptr<const HermitianBasis> basis;

    [[nodiscard]] std::size_t choi_size() const { return 2 * in * out * in * out; }
  };

  /// A slot's Choi matrices, and perhaps its coordinates from them.
  struct Conversion {
    std::uint32_t slot;
    bool to_real;
    friend auto operator<=>(const Conversion&, const Conversion&) = default;
  };

  void convert(Conversion conversion, Pools& pools, std::size_t parts, std::vector<double>& scratch) const;
  /// Adds to the gradient of the entries, and leaves those of the other forms zero.
  void pull_back(Conversion conversion, const Pools& pools, Pools& gradients, std::size_t parts,
                 std::vector<double>& scratch) const;
  /// Room in the pool for so many doubles.
  std::size_t allocate(std::size_t count);

  std::vector<Entry> slots;
  /// The end of the flat entries, and that of the pool.
  std::size_t entries_end = 1, size = 1;
};

/// A tensor whose entries come from the pool.
struct VariableTensor {
  /// For each of its doubles.
  std::vector<Source> sources;
  /// Two draws of it, one after the other, at random entries. What is true of both is true of any entries,
  /// as the tensor is a polynomial in them, so the simplifier may work on these.
  std::vector<double> draws;
  std::optional<SlotLayout::Conversion> conversion;
  bool has_gradient = true;
};

/// The slots of a question while it is being planned.
class Slots {
 public:
  explicit Slots(std::span<const Slot> slots);

  [[nodiscard]] std::optional<std::uint32_t> find(const Table* table) const;
  /// Valid as long as this object.
  const VariableTensor& tensor(std::uint32_t slot, SlotLayout::Form form);
  /// The draws of the real form, changed as little as makes them preserve the trace.
  const std::vector<double>& normalized_draws(std::uint32_t slot);
  /// A real tensor with no structure, in new room of the pool.
  VariableTensor fresh_tensor(std::size_t size);

  SlotLayout layout;
  /// The pool as far as the end of the flat entries.
  std::vector<double> entries{0};

 private:
  std::vector<Source> sources_of(std::uint32_t slot, SlotLayout::Form form);

  std::span<const Slot> slots_;
  std::unordered_map<const Table*, std::uint32_t> numbers_;
  std::array<Pools, 2> draws_;
  std::map<std::pair<std::uint32_t, SlotLayout::Form>, VariableTensor> tensors_;
  std::map<std::uint32_t, std::vector<double>> normalized_;
  std::map<std::array<std::vector<std::uint32_t>, 2>, std::shared_ptr<const HermitianBasis>> bases_;
};

}  // namespace qpn::engine
