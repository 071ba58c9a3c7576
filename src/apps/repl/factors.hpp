#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "qpn/workspace.hpp"

namespace qpn::repl {

/// The Q-factors that the user has named, and the sums and products of them.
class Factors {
 public:
  Factors(Workspace& workspace, const Context& context) : workspace_(workspace), context_(context) {}

  /// Each takes the text after its command, and gives what to show, which becomes `it`.
  Answer show(const std::string& operand) { return keep("it", evaluate(operand)); }
  Answer let(const std::string& definition);

  [[nodiscard]] std::vector<std::string> names() const;

 private:
  QFactor evaluate(const std::string& text);
  QFactor operand(const std::string& text);
  std::vector<std::string> names_of(std::span<const std::string> slices);
  Answer keep(const std::string& name, const QFactor& factor);

  Workspace& workspace_;
  const Context& context_;
  std::map<std::string, QFactor> factors_;
};

}  // namespace qpn::repl
