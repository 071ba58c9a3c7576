#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/engine.hpp"
#include "engine/methods/quantum_part.hpp"

namespace qpn::engine {

/// What an engine keeps from one question to the next, apart from its pruner.
struct EngineCaches {
  tensor::Settings settings;
  tensor::Contractor contractor{settings};
  Conversions conversions;
  Method method = Method::cheapest;

  void explain(const std::string& line) const {
    if (settings.explain) settings.explain(line);
  }
};

/// The cheapest way found to turn a model into a real network, and to do a task on its open wires.
class MethodSelector {
 public:
  /// Sampling counts as maximizing, with the number of `samples` given.
  MethodSelector(const Model& model, tensor::Task task, EngineCaches& caches,
                 std::optional<std::size_t> samples = {});

  /// Roughly the nanoseconds that the task will take, by the cheap orders.
  double estimate();
  /// Sums up the quantum part, if that is the cheapest way. Call this last.
  SimplifiedNetwork<double> take();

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

  void add_real(const Model& model);
  void add_quantum_part(const Model& model);
  void add_doubled();
  void try_branches(double budget);
  /// Prices the candidates again after a search for better orders.
  void search();
  [[nodiscard]] const tensor::Shape& shape_of(const Candidate& candidate) const;
  [[nodiscard]] double memory() const;

  EngineCaches* caches_;
  tensor::Task task_;
  std::optional<std::size_t> samples_;
  /// The cheapest first, as far as is known.
  std::vector<Candidate> candidates_;
  SimplifiedNetwork<double> real_;
  std::unique_ptr<QuantumPart> quantum_part_;
  std::optional<QuantumPart::Doubled> doubled_;
  /// Following branches cannot be priced in advance, so it is tried, and its result is kept.
  std::optional<Summary> branched_;
  bool zero_ = false;
};

}  // namespace qpn::engine
