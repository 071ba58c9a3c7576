#include "query/prepared/traced_inquiry.hpp"

#include <algorithm>
#include <cmath>

#include "language/trace/arithmetic.hpp"

namespace qpn {

using tracing::Op;

namespace {

/// The means of sums of products of Paulis, where no table varies and the stabilizer method is the cheapest.
std::optional<TracedAnswer> stabilizer_means(Subject& subject, const Question& question,
                                             const Request& request) {
  const auto varies = [](const Qbn::Node& node) { return !node.table->sources.empty(); };
  if (request.observables.empty() || std::ranges::any_of(subject.qbn().nodes, varies)) return std::nullopt;
  const auto means =
      subject.engine.stabilizer_means(subject.qbn(), question, request.open, request.observables);
  if (!means) return std::nullopt;
  Weight largest;
  for (const Weight mean : *means) largest = std::max(largest, balanced(modulus(mean)));
  const std::int64_t exponent = is_zero(largest) ? 0 : shared_exponent(largest.exponent);
  TracedAnswer answer{{}, static_cast<double>(exponent)};
  for (const Weight mean : *means) {
    const double value = to_double(Weight{mean.mantissa, mean.exponent - exponent});
    if (!is_zero(mean) && !std::isnormal(value)) return std::nullopt;
    answer.values.emplace_back(value);
  }
  return answer;
}

}  // namespace

TracedAnswer TracedInquiry::answer(std::span<const NameId> leading, Request request) {
  std::vector<NameId> listed(leading.begin(), leading.end());
  std::ranges::copy_if(inquiry.given, std::back_inserter(listed),
                       [&](NameId name) { return !inquiry.subject.variable(name).sort.is_quantum(); });
  const auto listed_rows = inquiry.rows_of(listed);
  const auto open = request.open = distinct_names(listed);
  auto means = contractions.is_for_big_numbers ? std::nullopt
                                               : stabilizer_means(inquiry.subject, inquiry.question, request);
  auto found = means ? std::move(*means) : contractions.answer(inquiry.question, std::move(request));
  if (open.size() == listed.size()) return found;
  const auto width = found.values.size() / inquiry.rows_of(open);
  check_size(static_cast<double>(listed_rows) * static_cast<double>(width));
  TracedAnswer spread{std::vector<tracing::Term>(listed_rows * width), found.exponent};
  spread_rows(
      listed, open, [&](NameId name) { return inquiry.size_of(name); },
      [&](std::size_t to, std::size_t from) {
        std::copy_n(&found.values[from * width], width, &spread.values[to * width]);
      });
  return spread;
}

bool TracedInquiry::is_certain() const {
  const auto& question = inquiry.question;
  auto names = inquiry.given;
  for (const auto& observation : question.observed) names.push_back(observation.name);
  const auto is_set = [&](NameId name) {
    return inquiry.subject.is_input(name) || std::ranges::count(question.intervened, name) > 0;
  };
  return question.likelihoods.empty() && std::ranges::all_of(names, is_set) &&
         distinct_names(names).size() == names.size();
}

TracedAnswer TracedInquiry::totals(const TracedAnswer& joint) const {
  if (is_certain()) return certainty();
  TracedAnswer evidence{std::vector<tracing::Term>(rows()), joint.exponent};
  std::vector<tracing::Term> terms;
  for (std::size_t row = 0; row < evidence.values.size(); ++row) {
    terms.clear();
    for (auto at = row; at < joint.values.size(); at += evidence.values.size())
      terms.push_back(joint.values[at]);
    evidence.values[row] = tracing::sum(*recording, terms);
  }
  return evidence;
}

std::vector<tracing::Term> TracedInquiry::ratios(const TracedAnswer& part, const TracedAnswer& evidence,
                                                 std::size_t width) {
  last_evidence = evidence;
  const bool is_aligned =
      part.exponent.source == evidence.exponent.source && part.exponent.value == evidence.exponent.value;
  const auto shift =
      is_aligned ? tracing::Term() : recording->record(Op::subtract, part.exponent, evidence.exponent);
  std::vector<tracing::Term> result(part.values.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto whole = evidence.values[i / width % evidence.values.size()];
    if (whole.value == 0.0)
      has_impossible_rows = true;
    else
      result[i] = recording->record(Op::shift, recording->record(Op::divide, part.values[i], whole), shift);
    if (whole.source != tracing::fixed) recording->mark_conditional(result[i]);
  }
  return result;
}

}  // namespace qpn
