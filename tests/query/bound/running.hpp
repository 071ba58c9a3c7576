#pragma once

#include <string>
#include <vector>

#include "qpn/model.hpp"

namespace qpn::testing {

/// The value of each result of a program.
inline std::vector<double> values_of(const std::string& program, const Context& context = {}) {
  std::vector<double> values;
  for (const auto& answer : Model::parse(program).run(context)) values.push_back(answer.number());
  return values;
}

}  // namespace qpn::testing
