#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/engine.hpp"
#include "engine/methods/quantum_part.hpp"
#include "engine/precision/rounding.hpp"

namespace qpn::engine {

namespace stabilizer {
class Boxes;
}  // namespace stabilizer

/// What an engine keeps from one question to the next, apart from its pruner.
struct EngineCaches {
  tensor::Settings settings;
  tensor::Contractor contractor{settings};
  Conversions conversions;
  Method method = Method::cheapest;
  std::shared_ptr<stabilizer::Boxes> boxes;

  void explain(const std::string& line) const {
    if (settings.explain) settings.explain(line);
  }
};

/// A model as a real network.
struct Reduction {
  SimplifiedNetwork<double> simplified;
  Method method = Method::real;
  Rounding rounding;
};

/// The cheapest way found to turn a model into a real network, and to do a task on its open wires.
class MethodSelector {
 public:
  /// `model` must outlive it. Sampling counts as maximizing, with the number of `samples` given.
  MethodSelector(const Model& model, tensor::Task task, EngineCaches& caches,
                 std::optional<std::size_t> samples = {});

  /// Roughly the nanoseconds that the task will take, by the cheap orders.
  double estimate();
  /// Sums up the quantum part, if that is the cheapest way. Only the functions below may follow this.
  Reduction take();
  /// The nanoseconds that the way last taken was expected to need.
  [[nodiscard]] double work() const { return work_; }
  /// The reduction last taken, from disturbed tensors. It borrows from both arguments.
  SimplifiedNetwork<double> disturbed(const Reduction& reduction, Disturbance& disturbance);
  /// If the way last taken cancels in probabilities, looks for one that does not and is at most `slowdown`
  /// times slower, which can then be taken.
  bool prefer_amplitudes(double slowdown);

 private:
  struct Candidate {
    Method method;
    tensor::Task task;
    std::vector<Index> asked;
    /// The work outside the contraction, and the work in all, or -1 until that is needed.
    double overhead = 0, work = -1;
    /// How many times the task is done.
    double repeats = 1;

    void price(const tensor::Cost& cost) { work = overhead + repeats * cost.work; }
  };

  void add_real();
  void add_quantum_part();
  void add_squaring();
  void add_doubled();
  void try_branches(double budget);
  /// Prices the candidates again after a search for better orders.
  void search();
  Summary<double> summarize(Method method, Disturbance* disturbance);
  [[nodiscard]] Rounding rounding_of(Method method, const Summary<double>& summary) const;
  [[nodiscard]] const tensor::Shape& shape_of(const Candidate& candidate) const;
  [[nodiscard]] double memory() const;

  const Model* model_;
  EngineCaches* caches_;
  tensor::Task task_;
  std::optional<std::size_t> samples_;
  /// The cheapest first, as far as is known.
  std::vector<Candidate> candidates_;
  SimplifiedNetwork<double> real_;
  std::unique_ptr<QuantumPart<double>> quantum_part_;
  std::optional<QuantumPart<double>::Doubled> doubled_;
  /// Following branches cannot be priced in advance, so it is tried, and its result is kept.
  std::optional<Outcomes> branched_;
  bool zero_ = false, quantum_ = false;
  double work_ = 0;
};

}  // namespace qpn::engine
