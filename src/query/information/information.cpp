// Entropy and mutual information, of classical and quantum names alike.

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <tuple>

#include "base/ids.hpp"
#include "query/forms.hpp"
#include "query/information/quantum.hpp"

namespace qpn {
namespace {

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

  Group group(std::span<const syntax::Expr> items) { return inquiry_.names_for(items, form_.scope); }

  [[nodiscard]] bool is_quantum(NameId name) const {
    return index(name) < form_.subject.net->sequent().names.size() &&
           form_.subject.variable(name).sort.is_quantum();
  }

  /// The entropy of `first` given the bare conditions, less that given `second` too if there is one.
  Result result(const Group& first, const Group* second) {
    const Group given = distinct_names(inquiry_.given);
    const Group own = without(first, given), other = second != nullptr ? without(*second, given) : Group();
    const Group all = distinct_names(joined_groups({given, own, other}));
    const bool has_qubits = has_quantum(all);
    if (own.empty() || (second != nullptr && other.empty()) ||
        (second != nullptr && has_qubits && !has_quantum(given) &&
         are_separated(inquiry_, own, other, given))) {
      if (is_zero(form_.subject.engine.joint(form_.subject.qbn(), inquiry_.question, {})[0]))
        inquiry_.impossible();
      return in_bits({});
    }
    if (has_qubits) {
      std::vector terms{term({given, own}, false), term({given}, true)};
      if (second != nullptr) terms.insert(terms.end(), {term({given, other}, false), term({all}, true)});
      return in_bits(sum_of_entropies(inquiry_, terms));
    }
    std::ignore = inquiry_.rows_of(all);
    if (second == nullptr) return in_bits(conditional_entropy(inquiry_, own, given));
    // What is on both sides tells all its own entropy.
    const Group only_own = without(own, other), shared = without(own, only_own);
    return in_bits(
        conditional_entropy(inquiry_, shared, given) +
        conditional_information(inquiry_, only_own, without(other, own), joined_groups({given, shared})));
  }

 private:
  [[nodiscard]] bool has_quantum(const Group& names) const {
    return std::ranges::any_of(names, [&](NameId name) { return is_quantum(name); });
  }

  static Group without(const Group& names, const Group& others) {
    const Group all = distinct_names(joined_groups({others, names}));
    return {all.begin() + static_cast<std::ptrdiff_t>(distinct_names(others).size()), all.end()};
  }

  [[nodiscard]] EntropyTerm term(std::initializer_list<Group> groups, bool is_subtracted) const {
    EntropyTerm result{.is_subtracted = is_subtracted};
    for (const auto name : distinct_names(joined_groups(groups)))
      (is_quantum(name) ? result.quantum : result.classical).push_back(name);
    return result;
  }

  [[nodiscard]] Result in_bits(Weight nats) const {
    Result result{.heading = std::string(form_.name)};
    result.values.add(nats / Weight{std::numbers::ln2});
    return result;
  }

  const Form& form_;
  Inquiry inquiry_;
};

}  // namespace

Result entropy(const Form& form) {
  Information information(form);
  return information.result(information.group(form.targets), nullptr);
}

Result mutual_information(const Form& form) {
  Information information(form);
  const auto first = information.group(form.targets), second = information.group(form.others);
  for (const auto name : first)
    if (information.is_quantum(name) && std::ranges::count(second, name) > 0)
      throw Error(Code::query, fmt::format("the quantum name `{}` cannot be on both sides",
                                           form.subject.variable(name).name.text()));
  return information.result(first, &second);
}

}  // namespace qpn
