#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "qpn/answer.hpp"
#include "qpn/context.hpp"

namespace qpn {

/// A query as a function of a net's parameters, from `Model::function`. Its structure and plans are made
/// once, and its gradients are exact. A *point* has the numbers of the parameters in order, with the last
/// index varying fastest. Copies share it, and keep its model alive.
class PreparedFunction {
 public:
  /// How many numbers a point has.
  [[nodiscard]] std::size_t size() const;

  /// The value, whatever its shape.
  [[nodiscard]] Answer answer(std::span<const double> point, const Context& context = {}) const;
  /// Gives the value, which must be one real number, and writes its gradient. At a kink that is the gradient
  /// of one side, and where the slope is infinite it is large, as optimizers need.
  double value_and_gradient(std::span<const double> point, std::span<double> gradient,
                            const Context& context = {}) const;
  /// Writes the gradient of the sum of each weight times the real part of that number of the value.
  void pull_back(std::span<const double> point, std::span<const double> weights, std::span<double> gradient,
                 const Context& context = {}) const;

 private:
  friend class Model;
  class State;
  explicit PreparedFunction(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace qpn
