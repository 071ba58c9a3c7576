#pragma once

#include "engine/method_selector.hpp"

namespace qpn::engine {

/// The marginal of each wire that the model asks for. One pass over the whole model gives them all, but the
/// ancestors of a few wires may be so much narrower that several passes over such parts are cheaper.
Marginals find_marginals(Model model, EngineCaches& caches);

/// A weight of a model's network, as one of the model.
inline Weight weight_of(Scaled<double> value, std::int64_t exponent) {
  if (!(value.mantissa > 0)) return {};
  const Scaled<double> result = normalized(value);
  return {result.mantissa, result.exponent + exponent};
}

}  // namespace qpn::engine
