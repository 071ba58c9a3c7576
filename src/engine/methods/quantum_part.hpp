#pragma once

#include <optional>
#include <vector>

#include "engine/networks.hpp"

namespace qpn::engine {

/// The *quantum part* of a model is its quantum steps and all that they depend on. This holds it in
/// amplitudes, and sums it up for the classical steps that remain, in one of three ways.
class QuantumPart {
 public:
  QuantumPart(const Model& model, Conversions& conversions);

  /// If so, nothing else here may be called.
  [[nodiscard]] bool zero() const { return network_.simplified.zero; }
  /// The steps outside the quantum part.
  [[nodiscard]] const Model& rest() const { return rest_; }
  /// The number of entries of a summary by `squared` or `doubled`.
  [[nodiscard]] double summary_size() const;

  /// Contracts the amplitudes with every decohered index open, and squares them.
  [[nodiscard]] Summary squared(tensor::Contractor& contractor) const;
  [[nodiscard]] const tensor::Shape& shape() const { return network_.simplified.network.shape(); }
  [[nodiscard]] const std::vector<Index>& open_indices() const { return open_; }

  /// The amplitudes beside their conjugates, joined at the decohered indices.
  struct Doubled {
    tensor::Network<Complex> network;
    /// The summary's axes, and then the rows and the columns of its matrices.
    std::vector<Reading> readings;
    Arena arena;
  };
  [[nodiscard]] Doubled doubled() const { return beside_conjugate(network_.simplified.network); }
  [[nodiscard]] Summary summarize(const Doubled& doubled, tensor::Contractor& contractor) const;

  /// Follows the amplitudes that are not zero, unless that looks like taking over `budget` nanoseconds or
  /// `memory` bytes.
  [[nodiscard]] std::optional<Summary> branched(double budget, double memory) const;

 private:
  [[nodiscard]] Doubled beside_conjugate(const tensor::Network<Complex>& network) const;
  [[nodiscard]] Contraction<double> contract(const tensor::Network<Complex>& doubled,
                                             std::span<const Reading> readings,
                                             tensor::Contractor& contractor) const;
  [[nodiscard]] Summary summary_of(Contraction<double> entries) const;
  [[nodiscard]] std::span<const Index> row_indices() const { return std::span(open_).first(rows_); }
  [[nodiscard]] std::span<const Index> hidden_indices() const {
    return std::span(open_).subspan(rows_, hidden_);
  }

  Model rest_;
  AmplitudeNetwork network_;
  Shape quantum_shape_;
  /// The classical wires that the quantum part shares with the rest, over the axes `row_indices()`.
  std::vector<Summary::Link> links_;
  std::vector<Reading> quantum_;
  /// The indices of `links_`, then the other decohered ones, then the other ones of `quantum_`.
  std::vector<Index> open_;
  std::size_t rows_ = 0, hidden_ = 0;
  /// 0, 1, 2 and so on, as far as the largest of `row_indices()` needs.
  std::vector<std::uint32_t> counting_;
};

}  // namespace qpn::engine
