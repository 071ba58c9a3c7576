#include "query/long_sums.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/scoped_value.hpp"
#include "engine/weights.hpp"

namespace qpn {

std::optional<std::vector<Value>> of_many_terms(Inquiry& inquiry, std::span<const Term> terms,
                                                std::span<const Weight> evidence) {
  // The pass for all marginals costs about three plain questions, and each row of the conditions takes one.
  constexpr std::size_t terms_per_pass = 8;
  // Of the size of the terms; what is left of their sixteen digits must be well over six.
  constexpr double least_sum = 1e-5;
  const auto is_product = [](const Term& term) { return term.value.object<Series>() != nullptr; };
  if (terms.size() < terms_per_pass * evidence.size() || std::ranges::any_of(terms, is_product))
    return std::nullopt;

  const ScopedValue own_boxes(inquiry.question, inquiry.question);
  std::vector<Derived> derived;
  std::vector<NameId> listed;
  for (const auto& term : terms) listed.push_back(derived.emplace_back(inquiry.derive(term.value)).name);
  const auto names = distinct_names(listed);
  std::unordered_map<NameId, std::size_t> places;
  for (const auto name : names) places.emplace(name, places.size());

  std::vector<Value> means(evidence.size());
  for (std::size_t row = 0; row < means.size(); ++row) {
    if (is_zero(evidence[row])) continue;
    auto& observed = inquiry.question.observed;
    const ScopedValue own_row(observed, observed);
    auto rest = row;
    for (auto name = inquiry.given.rbegin(); name != inquiry.given.rend(); rest /= inquiry.size_of(*name++))
      observed.push_back({*name, static_cast<std::uint32_t>(rest % inquiry.size_of(*name))});
    const auto found = inquiry.subject.engine.marginals(inquiry.subject.qbn(), inquiry.question, names);
    if (is_zero(found.evidence)) return std::nullopt;
    Complex total;
    double magnitude = 0;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const auto& posterior = found.posteriors[places.at(derived[k].name)];
      for (std::size_t i = 0; i < posterior.size(); ++i) {
        const auto part =
            *terms[k].coefficient.number() * *derived[k].cells[i].number() * to_double(posterior[i]);
        total += part;
        magnitude += std::abs(part);
      }
    }
    if (!std::isnormal(magnitude) || std::abs(total) < least_sum * magnitude) return std::nullopt;
    means[row] = total;
  }
  return means;
}

}  // namespace qpn
