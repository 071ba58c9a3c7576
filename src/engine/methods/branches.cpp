#include "engine/methods/branches.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/interrupt.hpp"

namespace qpn::engine {
namespace {

using tensor::Complex;
using tensor::Index;

/// The values of the indices in use, each in a field of bits.
using Key = __uint128_t;
constexpr unsigned key_bits = 128;

/// The nanoseconds to apply one tensor to so many terms, which is slower once they leave the cache.
double work_on(std::size_t terms) { return (terms > 100'000 ? 30 : 10) * static_cast<double>(terms); }

double square(Complex z) { return z.real() * z.real() + z.imag() * z.imag(); }

struct Term {
  Key key = 0;
  Complex amplitude;
  /// The variance of the amplitude's rounding error, in units of the square of machine epsilon.
  double noise = 0;
  /// Stands for the values of all the hidden indices that are finished with.
  std::uint32_t branch = 0;
};

/// An entry of the tensor in hand that is not zero.
struct Move {
  /// The values of the indices already in use, as one number.
  std::size_t from;
  /// The values of the indices that stay in use.
  Key key;
  /// The values of the hidden indices that end here, as one number.
  std::uint32_t event;
  Complex factor;
};

class Follower {
 public:
  Follower(const tensor::Network<Complex>& network, std::span<const Index> open,
           std::span<const Index> hidden)
      : network_(network), shape_(network.shape()), fields_(shape_.index_count()) {
    for (std::size_t tensor = 0; tensor < shape_.tensor_count(); ++tensor)
      for (const Index index : shape_.indices(tensor)) fields_[index].last_tensor = tensor;
    for (const Index index : open) fields_[index].last_tensor = shape_.tensor_count();
    for (const Index index : hidden) fields_[index].hidden = true;
  }

  bool run(double budget, double memory) {
    constexpr double largest_tensor = 1U << 24U;
    for (std::size_t tensor = 0; tensor < shape_.tensor_count() && !terms_.empty(); ++tensor) {
      check_interrupt();
      const double size = shape_.size(shape_.indices(tensor));
      if (size > std::min(largest_tensor, budget) || !place_fields(tensor)) return false;
      list_moves(tensor);
      // The number of terms seldom falls for long, so the present number predicts the rest of the work.
      budget -= size + work_on(terms_.size());
      if (work_on(terms_.size()) * static_cast<double>(shape_.tensor_count() - tensor - 1) > budget)
        return false;
      if (!apply_moves(static_cast<std::size_t>(memory / (4 * sizeof(Term))))) return false;
    }
    return true;
  }

  Outcomes outcomes(std::span<const Index> open) {
    if (terms_.empty()) return {{0.0}, {0.0}, {open.size(), {0}}, flushed_};
    for (Term& term : terms_) term = {term.key, square(term.amplitude), term.noise};
    add_equal_terms();
    Outcomes result{{}, {}, std::vector<std::vector<std::uint32_t>>(open.size()), flushed_};
    for (const Term& term : terms_) {
      result.weights.push_back(term.amplitude.real());
      result.noise.push_back(term.noise);
      for (std::size_t at = 0; at < open.size(); ++at)
        result.values[at].push_back(fields_[open[at]].read(term.key));
    }
    return result;
  }

 private:
  struct Field {
    std::uint32_t last_tensor = 0, shift = 0, mask = 0;
    bool hidden = false, placed = false;

    [[nodiscard]] std::uint32_t read(Key key) const {
      return static_cast<std::uint32_t>(key >> shift) & mask;
    }
    [[nodiscard]] Key bits() const { return Key{mask} << shift; }
  };

  /// What one step along an axis of the tensor in hand adds to each part of a move.
  struct Stride {
    Field field;
    std::uint32_t dimension = 1;
    std::size_t from = 0;
    Key key = 0;
    std::uint32_t event = 0;
  };

  /// Frees the fields of the indices that end at this tensor, and finds room for those that start.
  bool place_fields(std::size_t tensor) {
    strides_.clear();
    sources_ = events_ = 1;
    for (const Index index : shape_.indices(tensor)) {
      const Field& field = fields_[index];
      Stride& stride = strides_.emplace_back(Stride{field, shape_.dimension(index)});
      if (field.placed) stride.from = std::exchange(sources_, sources_ * stride.dimension);
      if (field.last_tensor != tensor) continue;
      if (field.hidden) stride.event = std::exchange(events_, events_ * stride.dimension);
      taken_ &= ~field.bits();
    }
    surviving_ = taken_;
    auto stride = strides_.begin();
    for (const Index index : shape_.indices(tensor)) {
      Field& field = fields_[index];
      if (field.last_tensor != tensor && !field.placed) {
        const unsigned width = std::bit_width(stride->dimension - 1);
        field.mask = (1U << width) - 1;
        while ((taken_ & field.bits()) != 0)
          if (++field.shift + width > key_bits) return false;
        field.placed = true;
        taken_ |= field.bits();
      }
      (stride++)->key = field.last_tensor == tensor ? 0 : Key{1} << field.shift;
    }
    return true;
  }

  void add_move(std::size_t entry, Complex factor) {
    Move move{0, 0, 0, factor};
    for (auto stride = strides_.rbegin(); stride != strides_.rend(); ++stride) {
      const std::uint32_t value = entry % stride->dimension;
      entry /= stride->dimension;
      move.from += value * stride->from;
      move.key += value * stride->key;
      move.event += value * stride->event;
    }
    moves_.push_back(move);
  }

  void list_moves(std::size_t tensor) {
    moves_.clear();
    const auto size = static_cast<std::size_t>(shape_.size(shape_.indices(tensor)));
    if (shape_.is_function(tensor)) {
      const std::uint32_t outputs = strides_.back().dimension, *rows = network_.rows(tensor);
      for (std::size_t row = 0; row < size / outputs; ++row)
        if (rows[row] != tensor::no_output) add_move(row * outputs + rows[row], 1);
    } else {
      for (std::size_t entry = 0; entry < size; ++entry)
        if (network_.entries(tensor)[entry] != 0.0) add_move(entry, network_.entries(tensor)[entry]);
    }
    const auto target = [](const Move& move) { return std::pair(move.key, move.event); };
    std::ranges::sort(moves_, {}, target);
    converges_ = std::ranges::adjacent_find(moves_, {}, target) != moves_.end();
    std::ranges::sort(moves_, {},
                      [](const Move& move) { return std::tuple(move.from, move.key, move.event); });
    starts_.assign(sources_ + 1, 0);
    for (const Move& move : moves_) ++starts_[move.from + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::erase_if(strides_, [](const Stride& stride) { return stride.from == 0; });
  }

  bool apply_moves(std::size_t most_terms) {
    constexpr double smallest = 1e-280, largest = 1e280;
    std::unordered_map<std::uint64_t, std::uint32_t> branches;
    next_.clear();
    for (const Term& term : terms_) {
      std::size_t from = 0;
      for (const Stride& stride : strides_) from += stride.field.read(term.key) * stride.from;
      for (std::uint32_t at = starts_[from]; at < starts_[from + 1]; ++at) {
        const Move& move = moves_[at];
        const Complex amplitude = term.amplitude * move.factor;
        const double weight = square(amplitude);
        if (weight < smallest || weight > largest || next_.size() >= most_terms) return false;
        const std::uint64_t history = std::uint64_t{term.branch} * events_ + move.event;
        next_.push_back(
            {(term.key & surviving_) | move.key, amplitude, term.noise * square(move.factor) + weight,
             events_ == 1 ? term.branch : branches.try_emplace(history, branches.size()).first->second});
      }
    }
    terms_.swap(next_);
    if (converges_) {
      constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
      add_equal_terms();
      flushed_ |= 0 < std::erase_if(terms_, [](const Term& term) {
                    return square(term.amplitude) <= rounding * rounding * term.noise;
                  });
    }
    return true;
  }

  /// Adds up the terms with the same key and branch. Nearly all the time goes here, hence the flat table.
  void add_equal_terms() {
    constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;
    constexpr std::uint32_t empty = tensor::no_index;
    const unsigned bits = std::bit_width(terms_.size()) + 1;
    slots_.assign(std::size_t{1} << bits, empty);
    std::uint32_t count = 0;
    for (const Term& term : terms_) {
      std::uint64_t hash = (static_cast<std::uint64_t>(term.key >> 64U) * golden + term.branch) * golden;
      hash = (hash + static_cast<std::uint64_t>(term.key)) * golden;
      std::size_t slot = (hash ^ hash >> 32U) * golden >> (64 - bits);
      const auto differs = [&](const Term& other) {
        return other.key != term.key || other.branch != term.branch;
      };
      while (slots_[slot] != empty && differs(terms_[slots_[slot]])) slot = (slot + 1) & (slots_.size() - 1);
      if (slots_[slot] == empty) {
        slots_[slot] = count;
        terms_[count++] = term;
      } else {
        terms_[slots_[slot]].amplitude += term.amplitude;
        terms_[slots_[slot]].noise += term.noise;
      }
    }
    terms_.resize(count);
  }

  const tensor::Network<Complex>& network_;
  const tensor::Shape& shape_;
  std::vector<Field> fields_;
  Key taken_ = 0;
  std::vector<Term> terms_{Term{0, 1}}, next_;
  std::vector<std::uint32_t> slots_;
  bool flushed_ = false;

  // The tensor in hand. Its moves are sorted by `from`, and each value of that starts at `starts_[from]`.
  std::vector<Stride> strides_;
  std::vector<Move> moves_;
  std::vector<std::uint32_t> starts_;
  std::size_t sources_ = 1;
  std::uint32_t events_ = 1;
  Key surviving_ = 0;
  bool converges_ = false;
};

}  // namespace

std::optional<Outcomes> follow_branches(const tensor::Network<Complex>& network, std::span<const Index> open,
                                        std::span<const Index> hidden, double budget, double memory) {
  Follower follower(network, open, hidden);
  if (!follower.run(budget, memory)) return std::nullopt;
  return follower.outcomes(open);
}

}  // namespace qpn::engine
