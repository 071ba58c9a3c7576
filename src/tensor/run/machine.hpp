#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tensor/kernel/product.hpp"
#include "tensor/memory.hpp"
#include "tensor/plan/program.hpp"

namespace qpn::tensor {

/// Runs a program on numbers of type `S`. Each tensor has an exponent beside it, unless they are wide.
template <class S>
class Machine {
 public:
  /// Its arguments must outlive it.
  Machine(const Program& program, Buffer& arena, Workers& workers);

  /// False, part of the way through, if a number left the range of `S`. Leaves that the shape has beyond
  /// these are of ones.
  bool run(Leaves leaves);

  [[nodiscard]] const Program& program() const { return program_; }
  /// Of a value that is no function. A leaf's may be a copy, which lasts until the next call for that `side`.
  const S* entries(Value value, std::size_t side = 0);
  [[nodiscard]] const std::uint32_t* rows(Value value) const {
    return static_cast<const std::uint32_t*>(leaves_[value]);
  }
  [[nodiscard]] std::int64_t exponent(Value value) const {
    return program_.is_given(value) ? 0 : exponents_[value - program_.one()];
  }

  /// What `emit` and `draw` steps do. The result of a draw starts as zeros.
  std::function<void(Value value, std::size_t answer, const KernelResources& resources)> emit;
  std::function<void(const Step& step, S* result)> draw;
  /// If set, is given the result of each product, and may change it.
  std::function<void(std::span<S> result)> after_product;

 private:
  void run_product(const Step& step, const KernelResources& resources);
  void run_pass(const Step& step, const KernelResources& resources);

  /// Brings a result back to a middling size if it has strayed, and records its exponent.
  void settle(Value value, std::int64_t exponent);
  S* place(Value value) { return arena_ + program_.offset(value); }

  const Program& program_;
  Workers& workers_;
  S* arena_;
  Leaves leaves_;
  std::vector<std::int64_t> exponents_;
  std::vector<S> ones_{unit<S>()};
  std::array<std::vector<S>, 2> widened_;
  Axes axes_;
  double done_ = 0;
};

}  // namespace qpn::tensor
