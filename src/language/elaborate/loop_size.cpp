#include "language/elaborate/loop_size.hpp"

#include <algorithm>

#include "language/value/convert.hpp"
#include "language/value/random.hpp"

namespace qpn {
namespace {

using namespace syntax;

bool is_one_name(const NameRef& name) {
  return std::ranges::none_of(name.indices, [](const Expr& index) {
    return index.as<Chain>() != nullptr && index.as<Chain>()->operators[0] == Operator::range;
  });
}

}  // namespace

double fewest_links(const For& loop, const Scope& scope, Evaluator& evaluator) {
  std::size_t rounds = 0;
  try {
    rounds = as_list(evaluator.evaluate(loop.list, scope)).size();
  } catch (const Error&) {
    // The list depends on an outer round, or has an error that running the loop will report.
    return 0;
  }
  const Value unknown(std::make_shared<const Undefined>(Diagnostic()));
  auto inner = scope.with(loop.variable.text, unknown);
  // A statement that binds a name makes at least a link to produce it, and one to join it to its use.
  constexpr double links_per_binding = 2;
  double links = 0;
  for (const auto& statement : loop.body) {
    const auto* box = std::get_if<BoxStatement>(&statement.node);
    const auto* assignment = std::get_if<Assignment>(&statement.node);
    if (box != nullptr || assignment != nullptr)
      links += std::ranges::any_of(box != nullptr ? box->outputs : assignment->outputs, is_one_name)
                   ? links_per_binding
                   : 0;
    if (const auto* constant = std::get_if<Const>(&statement.node))
      inner = inner.with(constant->name.text, unknown);
    if (const auto* nested = std::get_if<For>(&statement.node))
      links += fewest_links(*nested, inner, evaluator);
  }
  return links * static_cast<double>(rounds);
}

}  // namespace qpn
