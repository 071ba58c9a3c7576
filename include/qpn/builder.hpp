#pragma once

#include <Eigen/Core>
#include <memory>
#include <string>
#include <vector>

#include "qpn/model.hpp"

namespace qpn {

/// Builds a net from matrices, as the statements of a `net` do: a name means its latest binding, a
/// quantum name is used exactly once, and tensor factors and rows count with the last name varying
/// fastest. A call that does not fit throws a `ModelError` and adds nothing.
class Builder {
 public:
  using Names = std::vector<std::string>;

  /// `inputs` are the net's, and are bound from the start.
  explicit Builder(std::string title, const FactorScope& inputs = {});
  Builder(Builder&&) noexcept;
  Builder& operator=(Builder&&) noexcept;
  ~Builder();

  /// A row of probabilities for each value of `parents`.
  Builder& cpt(const RandomVariable& output, const Names& parents, const Eigen::MatrixXd& rows);
  /// From a ket as one column, or a density matrix.
  Builder& state(const std::vector<QuantumSystem>& outputs, const Eigen::MatrixXcd& ket_or_density);
  /// Acts on some systems, which keep their names.
  Builder& unitary(const Names& systems, const Eigen::MatrixXcd& matrix);
  Builder& channel(const Names& systems, const std::vector<Eigen::MatrixXcd>& kraus_operators);
  /// Consumes some systems, with a textbook effect for each outcome.
  Builder& measure(const RandomVariable& output, const Names& systems,
                   const std::vector<Eigen::MatrixXcd>& effects);
  /// Any box: one that also reads variables, or has outputs of both kinds.
  Builder& add(const Instrument& instrument);
  /// Calls a net, with a name for each of its inputs and outputs.
  Builder& call(const Net& callee, const Names& inputs, const Names& outputs);
  Builder& discard(const std::string& name);

  /// Checks the net against the sequent that has its inputs and the tensor of these outputs.
  [[nodiscard]] Net finish(const Names& outputs, const ModelOptions& options = {}) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace qpn
