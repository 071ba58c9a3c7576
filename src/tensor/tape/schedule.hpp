#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "tensor/kernel/axes.hpp"
#include "tensor/plan/program.hpp"

namespace qpn::tensor {

/// Which tensors of a network change between contractions. Several may be one *variable*.
struct Variables {
  /// For each tensor its variable, or `no_index` if it is constant.
  std::vector<std::uint32_t> of_tensor;
  /// Where each variable starts among the entries of them all, and then how many those are.
  std::vector<std::size_t> starts{0};
  /// For each variable, whether its gradient is.
  std::vector<bool> wanted;

  [[nodiscard]] std::size_t entries() const { return starts.back(); }
};

/// A program and its reverse-mode derivative, as three straight lines with every address settled. The
/// cotangent of each value is a value too. It is not conjugated, so a change of the function is the real part
/// of its product with a change of the value.
class Schedule {
 public:
  struct Instruction {
    enum class Kind : std::uint8_t {
      /// `c` is `a` times `b` over `axes[detail]`.
      product,
      /// The same, where `a` is a function.
      function,
      /// `c` is `a` after the pass of the step numbered `detail`.
      pass,
      /// `b` is the cotangent of that `c`. Finds those of `a` and of the gates, where they vary.
      reverse_pass,
      /// `a` is the cotangent of the tensor `b`, and is added to the gradient of its variable.
      collect,
    };
    Kind kind;
    Value a, b, c;
    std::uint32_t detail;
    float work;
  };

  /// The root has `layout` if that is given.
  Schedule(const Tree& tree, std::span<const Index> open, const Variables& variables,
           std::optional<std::span<const Index>> layout);

  [[nodiscard]] Value cotangent(Value value) const {
    return value + static_cast<Value>(program.value_count());
  }
  /// Where a pass writes over its stem, which a reverse pass must then bring back.
  [[nodiscard]] bool overwrites(const Instruction& pass) const {
    return !program.is_given(pass.a) && places[pass.a] == places[pass.c];
  }

  Program program;
  Value root = 0;
  /// What no variable reaches, which is run once; the rest; and the way back.
  std::vector<Instruction> constant, forward, backward;
  /// Many products share one list.
  std::vector<Axes> axes;
  /// For each value and each cotangent. The arena starts with the variables, and lacks the other leaves.
  std::vector<std::uint8_t> varies;
  std::vector<std::size_t> sizes, places;
  /// For each value, whether its cotangent is needed.
  std::vector<std::uint8_t> wanted;
  std::size_t arena_entries = 0;
  /// The entries of the stems that are overwritten, which must be saved unless their passes can be undone.
  double overwritten_entries = 0;
  /// How many ones `program.one()` and the leaves that a planner added must have.
  std::size_t ones = 1;

 private:
  void settle_root(std::optional<std::span<const Index>> layout);
  void write_forward(const Step& step, std::uint32_t number);
  void write_backward(const Instruction& instruction);
  void collect(Value value);
  std::uint32_t axes_of(std::span<const Index> a, std::span<const Index> b, std::span<const Index> c);
  [[nodiscard]] std::vector<Value> operands(const Instruction& instruction) const;
  void place();

  std::map<std::vector<std::size_t>, std::uint32_t> known_axes_;
};

}  // namespace qpn::tensor
