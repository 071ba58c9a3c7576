#pragma once

#include <optional>

#include "engine/method_selector.hpp"
#include "engine/methods/stabilizer/stabilizer_part.hpp"

namespace qpn::engine {

/// A model as a real network of big numbers, by the cheapest of the methods that work on those.
class BigNetwork {
 public:
  /// For one variant of the tables, with its entries disturbed in any variant but 0.
  BigNetwork(const Model& model, tensor::Task task, EngineCaches& caches, const Widening& widening)
      : model_(model),
        task_(task),
        caches_(caches),
        variant_(widening.variant),
        has_entries_(widening.has_entries()),
        tables_(caches.conversions, widening) {}

  /// Nothing if it and its task would take over `budget` nanoseconds. The result borrows from this.
  std::optional<SimplifiedNetwork<BigFloat>> build(double budget);

 private:
  /// As `build`: from the tables themselves, and from the coins and parities of a stabilizer part.
  std::optional<SimplifiedNetwork<BigFloat>> contracted(double budget);
  std::optional<SimplifiedNetwork<BigFloat>> of_parities(const stabilizer::StabilizerPart& part,
                                                         double budget);
  std::optional<SimplifiedNetwork<BigFloat>> within(double budget, SimplifiedNetwork<BigFloat> simplified);
  double work_of(const tensor::Shape& shape, tensor::Task task, std::span<const Index> asked, double rival);
  SimplifiedNetwork<BigFloat> finish(SimplifiedNetwork<BigFloat> simplified);

  const Model& model_;
  tensor::Task task_;
  EngineCaches& caches_;
  unsigned variant_;
  bool has_entries_;
  /// What is left once a stabilizer part has been replaced.
  Model classical_;
  BigTables tables_;
  Disturbance disturbance_{variant_};
};

}  // namespace qpn::engine
