#pragma once

#include <memory>
#include <string>

#include "engine/conversions.hpp"
#include "engine/engine.hpp"
#include "tensor/contractor.hpp"

namespace qpn::engine {

namespace stabilizer {
struct StabilizerCaches;
}  // namespace stabilizer

/// What an engine keeps from one question to the next, apart from its pruner.
struct EngineCaches {
  tensor::Settings settings;
  tensor::Contractor contractor{settings};
  Conversions conversions;
  Method method = Method::cheapest;
  /// The most for a contraction in 256 bits whose answer lacks digits in doubles.
  double seconds_to_refine = needed_seconds;
  std::shared_ptr<stabilizer::StabilizerCaches> stabilizer;

  void explain(const std::string& line) const {
    if (settings.explain) settings.explain(line);
  }
};

}  // namespace qpn::engine
