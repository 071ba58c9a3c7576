// Entropy and mutual information, of classical and quantum names alike.

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.hpp"
#include "base/linear/spectral.hpp"
#include "language/value/builtins.hpp"
#include "language/value/operators.hpp"
#include "query/forms.hpp"
#include "query/weights.hpp"

namespace qpn {
namespace {

using Group = std::vector<NameId>;

class Information {
 public:
  explicit Information(const Form& form)
      : form_(form), inquiry_(form.subject, form.conditions, form.scope, true) {
    if (inquiry_.free_condition.known())
      throw Error(
          Code::query, inquiry_.free_condition,
          fmt::format("`{}` averages over its bare conditions, but an input or a `do` has no distribution",
                      form.name))
          .hint("give it a value, or draw it in a net around this one");
  }

  /// Names, and for any other expression the name that holds its value.
  Group group(std::span<const syntax::Expr> items) {
    Group names;
    for (const auto& expr : items) {
      const auto item = item_of(form_.subject, expr, form_.scope);
      names.insert(names.end(), item.bare.begin(), item.bare.end());
      if (!item.expression && item.fixed.empty()) continue;
      const auto derived = inquiry_.derive(form_.subject.evaluator.evaluate(expr, form_.scope));
      inquiry_.check_defined(derived);
      names.push_back(derived.name);
    }
    return names;
  }

  [[nodiscard]] bool is_quantum(NameId name) const {
    return index(name) < form_.subject.net->sequent().names.size() &&
           form_.subject.variable(name).sort.is_quantum();
  }

  /// Of some groups together with the bare conditions.
  double entropy(std::initializer_list<Group> groups) {
    auto names = inquiry_.given;
    for (const auto& each : groups) names.insert(names.end(), each.begin(), each.end());
    Group classical, quantum;
    for (const auto name : distinct_names(names)) (is_quantum(name) ? quantum : classical).push_back(name);
    const auto dimension = static_cast<double>(inquiry_.rows_of(quantum));
    check_size(static_cast<double>(inquiry_.rows_of(classical)) * dimension * dimension);

    auto& engine = form_.subject.engine;
    std::vector<Weight> weights;
    if (quantum.empty()) {
      weights = engine.joint(form_.subject.qbn(), inquiry_.question, classical);
    } else {
      for (const auto& block :
           engine.operators(form_.subject.qbn(), inquiry_.question, classical, {}, quantum)) {
        spend_cubic(block.matrix.rows);
        for (const double value : eigenvalues(block.matrix))
          weights.push_back({std::max(value, 0.0), block.exponent});
      }
    }
    Weight total;
    for (const auto weight : weights) total = total + weight;
    if (is_zero(total)) inquiry_.impossible();
    std::vector<double> probabilities;
    probabilities.reserve(weights.size());
    for (const auto weight : weights) probabilities.push_back(to_double(weight / total));
    const double bits = entropy_of(probabilities);
    magnitude_ += bits;
    return bits;
  }

  [[nodiscard]] Result result(double bits, bool may_be_negative) const {
    const Value value = flush(may_be_negative ? bits : std::max(bits, 0.0), magnitude_);
    return plain_result(value, std::string(form_.name));
  }

 private:
  const Form& form_;
  Inquiry inquiry_;
  double magnitude_ = 0;
};

}  // namespace

Result entropy(const Form& form) {
  Information information(form);
  const auto names = information.group(form.targets);
  const double together = information.entropy({names});
  // Given a system that it is entangled with, a qubit has negative entropy.
  const bool has_qubits =
      std::ranges::any_of(names, [&](NameId name) { return information.is_quantum(name); });
  return information.result(together - information.entropy({}), has_qubits);
}

Result mutual_information(const Form& form) {
  Information information(form);
  const auto first = information.group(form.targets), second = information.group(form.others);
  for (const auto name : first)
    if (information.is_quantum(name) && std::ranges::count(second, name) > 0)
      throw Error(Code::query, fmt::format("the quantum name `{}` cannot be on both sides",
                                           form.subject.variable(name).name.text()));
  const double together = information.entropy({first, second});
  return information.result(
      information.entropy({first}) + information.entropy({second}) - together - information.entropy({}),
      false);
}

}  // namespace qpn
