#pragma once

#include <memory>

#include "engine/bit_sampler.hpp"
#include "engine/caches.hpp"
#include "engine/methods/stabilizer/bit_table.hpp"
#include "engine/methods/stabilizer/pauli_sums.hpp"

namespace qpn::engine::stabilizer {

/// Nanoseconds for each step: to find a parity network of a few bits, and merely to price the other methods.
inline constexpr double pass_time = 100;
inline constexpr double pricing_time = 5000;
/// What would take longer is left to the other methods to refuse.
inline constexpr double longest_time = 3600e9;

/// Past this, the method has to be the cheapest even where it is insisted on: a small net can have 2^30
/// terms.
inline constexpr double longest_insisted = 1e6;

/// Whether the engine is to try the method on a model.
bool is_wanted(const Model& model, Method method);
/// Nothing unless it is, and the model is made of the right boxes.
std::optional<StabilizerPart> stabilizer_part(const Model& model, EngineCaches& caches);

/// The answers that the stabilizer method has for a model without any contraction. Each gives nothing where
/// it does not apply, or where a contraction is cheaper.
class StabilizerMethod {
 public:
  /// The model must outlive the result.
  static std::optional<StabilizerMethod> of(const Model& model, EngineCaches& caches);

  /// For each value of the wires that are asked for, its weight together with the evidence, less the model's
  /// exponent. Any likelihoods must be the signs of bits.
  std::optional<BitTable::Values> joint();
  std::optional<Marginals> marginals();
  /// Null if it gives nothing. The evidence must have this probability, which is not 0.
  std::unique_ptr<BitSampler> sampler(Weight evidence, std::size_t count, std::uint64_t seed);
  /// The entropy in bits of the quantum outputs, if they are in a stabilizer state, which may be mixed.
  std::optional<double> entropy();
  /// For the model of these sums: for each value of the open wires, and then for each of `count` observables,
  /// its mean times their probability together with the evidence.
  std::optional<BitTable::Values> means(const PauliSums& sums, std::size_t count);

 private:
  StabilizerMethod(EngineCaches& caches, StabilizerPart part) : caches_(&caches), part_(std::move(part)) {}
  bool is_cheapest(double cost, tensor::Task task, std::optional<std::size_t> samples = {});
  void admit(double cost, const std::string& figures) const;

  EngineCaches* caches_;
  StabilizerPart part_;
  /// The nanoseconds that a contraction needs, once that has been asked.
  std::optional<double> rival_;
};

}  // namespace qpn::engine::stabilizer
