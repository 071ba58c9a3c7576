#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "query/result.hpp"

namespace qpn::mpi {

/// What one point of a sweep gave.
struct Outcome {
  std::vector<Diagnostic> diagnostics;
  std::vector<Result> results;
  /// The results are left out, and every rank must run the point for itself.
  bool must_repeat = false;
};

/// Whether it holds only data, and no net or other object.
bool can_travel(const Result& result);

/// The bytes mean something only to the same build, with the same files loaded.
std::string pack(std::vector<Outcome> outcomes);
std::vector<Outcome> unpack(std::string bytes);

}  // namespace qpn::mpi
