#pragma once

#include <optional>
#include <vector>

#include "engine/methods/branches.hpp"
#include "engine/networks.hpp"
#include "engine/precision/disturbance.hpp"

namespace qpn::engine {

/// The *quantum part* of a model is its quantum steps and all that they depend on. It asks for the classical
/// wires that it shares with the rest or with the answer.
struct SplitModel {
  Model quantum, rest;
};
/// For each step, whether it is in the quantum part.
Flags quantum_steps(const Model& model);
/// With the `chosen` steps for that part.
SplitModel split_model(const Model& model, const Flags& chosen);

inline SplitModel split_off_quantum_part(const Model& model) {
  return split_model(model, quantum_steps(model));
}

/// Holds the quantum part in amplitudes whose parts are `R`, and sums it up for the classical steps that
/// remain, in one of three ways. Each may be given a disturbance for its tensors.
template <class R>
class QuantumPart {
 public:
  using Network = tensor::Network<ComplexOf<R>>;

  QuantumPart(const Model& model, TablesOf<R>& tables);

  [[nodiscard]] const SimplifiedNetwork<ComplexOf<R>>& amplitudes() const { return network_.simplified; }

  /// If so, nothing that follows may be called.
  [[nodiscard]] bool zero() const { return network_.simplified.zero; }
  /// The steps outside the quantum part.
  [[nodiscard]] const Model& rest() const { return rest_; }
  /// The number of entries of a factor by `squared` or `doubled`.
  [[nodiscard]] double factor_size() const;
  /// The number of rows of its matrices.
  [[nodiscard]] std::size_t dimension() const {
    return quantum_shape_.dimension_in() * quantum_shape_.dimension_out();
  }

  /// Contracts the amplitudes with every decohered index open, and squares them.
  [[nodiscard]] Factor<R> squared(tensor::Contractor& contractor, Disturbance* disturbance) const;
  [[nodiscard]] const tensor::Shape& shape() const { return network_.simplified.network.shape(); }
  [[nodiscard]] const std::vector<Index>& open_indices() const { return open_; }
  /// The first of those, which the classical wires that are asked for take, and the other decohered ones.
  [[nodiscard]] std::span<const Index> row_indices() const { return std::span(open_).first(rows_); }
  [[nodiscard]] std::span<const Index> hidden_indices() const {
    return std::span(open_).subspan(rows_, hidden_);
  }
  [[nodiscard]] std::span<const Reading> quantum_readings() const { return quantum_; }

  /// The amplitudes beside their conjugates, joined at the decohered indices.
  struct Doubled {
    Network network;
    /// The factor's axes, and then the rows and the columns of its matrices.
    std::vector<Reading> readings;
    Arena arena;
  };
  [[nodiscard]] Doubled doubled() const { return beside_conjugate(network_.simplified.network); }
  [[nodiscard]] Factor<R> summarize(const Doubled& doubled, tensor::Contractor& contractor,
                                    Disturbance* disturbance) const;

  /// Follows the amplitudes that are not zero, unless that looks like taking over `budget` nanoseconds or
  /// `memory` bytes. Only for doubles.
  [[nodiscard]] std::optional<Outcomes> follow(double budget, double memory) const;
  [[nodiscard]] Factor<R> summarize(const Outcomes& outcomes, Disturbance* disturbance) const;

 private:
  [[nodiscard]] Doubled beside_conjugate(const Network& network) const;
  [[nodiscard]] Contraction<R> contract(const Network& doubled, std::span<const Reading> readings,
                                        tensor::Contractor& contractor) const;
  [[nodiscard]] Factor<R> factor_of(Contraction<R> entries) const;

  Model rest_;
  AmplitudeNetwork<R> network_;
  Shape quantum_shape_;
  /// The classical wires that the quantum part shares with the rest, over the axes `row_indices()`.
  std::vector<FactorLink> links_;
  std::vector<Reading> quantum_;
  /// The indices of `links_`, then the other decohered ones, then the other ones of `quantum_`.
  std::vector<Index> open_;
  std::size_t rows_ = 0, hidden_ = 0;
  /// 0, 1, 2 and so on, as far as the largest of `row_indices()` needs.
  std::vector<std::uint32_t> counting_;
};

template <>
std::optional<Outcomes> QuantumPart<double>::follow(double budget, double memory) const;
template <>
Factor<double> QuantumPart<double>::summarize(const Outcomes& outcomes, Disturbance* disturbance) const;

}  // namespace qpn::engine
