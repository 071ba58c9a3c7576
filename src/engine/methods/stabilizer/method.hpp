#pragma once

#include <memory>

#include "engine/bit_sampler.hpp"
#include "engine/method_selector.hpp"
#include "engine/methods/stabilizer/stabilizer_part.hpp"
#include "engine/methods/stabilizer/sweep.hpp"

namespace qpn::engine::stabilizer {

/// The stabilizer method's answers about one model. Each gives nothing where it does not apply, or where
/// another method is cheaper.
class StabilizerMethod {
 public:
  /// Nothing for a model that is too small to gain, or is not made of the right boxes. It must outlive the
  /// result.
  static std::optional<StabilizerMethod> of(const Model& model, EngineCaches& caches);

  /// The same question as a classical model. In place of the stabilizer part it has one box, for the few bits
  /// that the answer and the other steps need, or else the coins and parities that make them.
  std::optional<Model> classical(tensor::Task task);
  /// The second of those, whatever it costs, unless it is far larger than the model.
  [[nodiscard]] std::optional<Model> as_network() const;
  /// The probability of each value of the wires that are asked for, together with the evidence.
  std::optional<ParityTable> joint();
  std::optional<Marginals> marginals();
  /// Null if it gives nothing. The evidence must have this probability, which is not 0.
  std::unique_ptr<BitSampler> sampler(Weight evidence, std::size_t count, std::uint64_t seed);
  /// The entropy in bits of the quantum outputs, if they are in a stabilizer state, which may be mixed.
  std::optional<double> entropy();
  /// The mean of an observable over the quantum outputs, whose names are these, in order, in a model without
  /// evidence.
  std::optional<Weight> mean(const Observable& observable, std::span<const NameId> names);

 private:
  StabilizerMethod(const Model& model, EngineCaches& caches, StabilizerPart part);
  /// Whether all steps, and all wires that are asked for, are the part's.
  [[nodiscard]] bool is_whole() const;
  /// Its own wires that are not observed, and that the answer or the other steps read.
  [[nodiscard]] std::vector<Wire> needed() const;
  /// That of some wires and then of the observed ones, which are 0 where they have their values.
  [[nodiscard]] ParityNetwork network(std::vector<Wire> open) const;
  /// The joint of some wires and the evidence, unless other methods are cheaper than so many such tables.
  std::optional<ParityTable> table(const std::vector<Wire>& open, tensor::Task task, double repeats = 1);
  std::optional<ParityTable> table_with_rotations(const std::vector<Wire>& open, tensor::Task task,
                                                  double repeats);
  std::optional<Model> with_table(std::vector<Wire> open, tensor::Task task);
  std::optional<Model> with_network(tensor::Task task);
  /// For a model whose only likelihood has weights of both signs on one of the part's bits.
  std::optional<Model> with_signed_mean();
  std::optional<Weight> mean_sign(std::span<const Wire> wire, std::span<const StabilizerPart::Factor> product,
                                  double repeats);
  bool is_cheapest(double cost, tensor::Task task, std::optional<std::size_t> samples = {});

  const Model* model_;
  EngineCaches* caches_;
  StabilizerPart part_;
  /// Its own wires that are observed.
  std::vector<Wire> observed_;
  /// The nanoseconds that the other methods need, once that has been asked.
  std::optional<double> rival_;
  std::size_t roundings_ = 0;
};

}  // namespace qpn::engine::stabilizer
