#pragma once

#include <nlopt.h>

#include "base/lazy_library.hpp"

namespace qpn::optimize {

struct Nlopt {
  LazyLibrary library{QPN_NLOPT_LIBRARY};
  QPN_LAZY_FUNCTION(nlopt_create);
  QPN_LAZY_FUNCTION(nlopt_destroy);
  QPN_LAZY_FUNCTION(nlopt_set_min_objective);
  QPN_LAZY_FUNCTION(nlopt_set_lower_bounds);
  QPN_LAZY_FUNCTION(nlopt_set_upper_bounds);
  QPN_LAZY_FUNCTION(nlopt_set_vector_storage);
  QPN_LAZY_FUNCTION(nlopt_set_initial_step1);
  QPN_LAZY_FUNCTION(nlopt_set_xtol_abs1);
  QPN_LAZY_FUNCTION(nlopt_optimize);
  QPN_LAZY_FUNCTION(nlopt_force_stop);
  QPN_LAZY_FUNCTION(nlopt_get_force_stop);
};

inline const Nlopt& nlopt() {
  static const Nlopt functions;
  return functions;
}

}  // namespace qpn::optimize
