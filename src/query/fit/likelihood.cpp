#include "query/fit/likelihood.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "engine/weights.hpp"
#include "query/digits/refine.hpp"
#include "query/parities/sites.hpp"
#include "query/prepared/traced_subject.hpp"

namespace qpn {
namespace {

/// A search shares out its starts, so its ranks do not evaluate in step.
tensor::Settings without_team(tensor::Settings settings) {
  settings.team = {};
  return settings;
}

/// The logarithm of a probability near 1, from what it lacks of that in 256 bits.
double log_of_likely_record(const Qbn& net, Engine& engine, const Question& record) {
  const auto found = engine.big_joint(net, record, {}, {.seconds = needed_seconds});
  if (!found) throw too_large_to_refine();
  const double lack = to_double(to_weight(flush(BigFloat(1) - found->front(), BigFloat(1))));
  // The rounding of gates that should cancel leaves an amplitude under 1e-9 with fewer than six digits.
  constexpr double least_quantum = 1e-18;
  return lack <= (is_quantum(net) ? least_quantum : 0) ? 0 : std::log1p(-lack);
}

double sum_of_logarithms(const Qbn& net, Engine& engine, const Evidence& evidence, bool refines_likely) {
  constexpr std::size_t cells_at_once = 1U << 18U;
  const std::size_t width = evidence.columns.size(), count = evidence.records.size();
  RecordBatch batch(engine.settings(), net, {},
                    {.columns = evidence.columns, .records = static_cast<double>(count)},
                    evidence.records.sample());
  double sum = 0;
  RecordStore::Page page;
  for (std::size_t first = 0; first < count; first += page.weights.size()) {
    evidence.records.read(first, std::max<std::size_t>(cells_at_once / width, 1), page);
    const auto& answers = batch.joint(page.cells);
    for (std::size_t i = 0; i < answers.values.size(); ++i) {
      const auto record = [&] {
        Question question;
        for (std::size_t k = 0; k < width; ++k)
          if (const Cell cell = page.cells[i * width + k]; cell != missing_cell)
            question.observed.push_back({evidence.columns[k], cell});
        return question;
      };
      const Weight weight = std::ranges::binary_search(answers.doubtful, i)
                                ? engine.joint(net, record(), {})[0]
                                : Weight{answers.values[i], answers.exponents[i]};
      if (weight.mantissa <= 0)
        throw Error(Code::impossible, fmt::format("record {} of `{}` has probability zero",
                                                  page.numbers[i] + 1, evidence.origin));
      sum += page.weights[i] * (refines_likely && Weight{0.5} < weight
                                    ? log_of_likely_record(net, engine, record())
                                    : log_of(weight));
    }
  }
  return sum;
}

class LikelihoodBlock final : public tracing::Block {
 public:
  LikelihoodBlock(const tensor::Settings& settings, const Qbn& net, const Evidence& evidence,
                  double evaluations)
      : likelihood_(without_team(settings), net, evidence, evaluations),
        // A record costs about so many nanoseconds for each box, and equal ones are computed once.
        cost_(20.0 * net.nodes.size() * std::min<double>(evidence.records.size(), 1e4)) {
    inputs = likelihood_.sources();
    output_count = 1;
    has_real_outputs = true;
  }

  tracing::Verdict forward(std::span<const Complex> values, std::span<Complex> outputs,
                           tracing::Replay replay) override {
    if (replay == tracing::Replay::normalization) return tracing::Verdict::holds;
    for (std::size_t i = 0; i < inputs.size(); ++i) likelihood_.set(i, values[inputs[i]]);
    const auto found = likelihood_.evaluate();
    if (found.impossible > 0) throw Error(Code::impossible, "some of the records have probability zero");
    outputs[0] = found.value;
    return tracing::Verdict::holds;
  }

  void backward(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) override {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      adjoints.add(inputs[i], output_adjoints[0].real() * likelihood_.slope(i));
  }

  [[nodiscard]] double cost() const override { return cost_; }

 private:
  Likelihood likelihood_;
  double cost_;
};

}  // namespace

Likelihood::Likelihood(const tensor::Settings& settings, const Qbn& net, const Evidence& evidence,
                       double evaluations)
    : records_(evidence.records),
      batch_(settings, net, {}, request_for(net, evidence, evaluations), records_.sample()) {}

BatchRequest Likelihood::request_for(const Qbn& net, const Evidence& evidence, double evaluations) {
  BatchRequest request{.columns = evidence.columns,
                       .evaluations = evaluations,
                       .records = static_cast<double>(evidence.records.size())};
  std::unordered_set<const Table*> seen;
  for (const auto& node : net.nodes) {
    const Table& table = *node.table;
    if (table.sources.empty() || !seen.insert(&table).second) continue;
    const std::uint32_t width = std::holds_alternative<Operations>(table.entries) ? 2 : 1;
    std::vector<bool> varying(width * table.sources.size());
    for (std::uint32_t i = 0; i < table.sources.size(); ++i) {
      if (table.sources[i] == tracing::fixed) continue;
      sources_.push_back(table.sources[i]);
      places_.push_back({static_cast<std::uint32_t>(request.slots.size()), width * i, width == 2});
      varying[width * i] = varying[width * i + width - 1] = true;
    }
    request.slots.push_back({node.table, std::move(varying)});
  }
  return request;
}

void Likelihood::set(std::size_t position, Complex number) {
  const auto [slot, entry, is_complex] = places_[position];
  const auto entries = batch_.entries(slot);
  entries[entry] = is_complex ? number.real() : std::max(number.real(), 0.0);
  if (is_complex) entries[entry + 1] = number.imag();
}

Complex Likelihood::slope(std::size_t position) const {
  const auto [slot, entry, is_complex] = places_[position];
  const auto gradient = batch_.gradient(slot);
  return {gradient[entry], is_complex ? gradient[entry + 1] : 0};
}

bool is_precise_likelihood(double log_likelihood, const Qbn& net, const Evidence& evidence) {
  return is_precise(log_likelihood, rounding_after(net.nodes.size()) * evidence.records.total_weight());
}

double exact_log_likelihood(const Qbn& net, Engine& engine, const Evidence& evidence) {
  const double sum = sum_of_logarithms(net, engine, evidence, false);
  return is_precise_likelihood(sum, net, evidence) ? sum : sum_of_logarithms(net, engine, evidence, true);
}

Value log_likelihood(Subject& subject, const Evidence& evidence) {
  const auto* traced = dynamic_cast<const TracedSubject*>(&subject);
  if (traced == nullptr) return exact_log_likelihood(subject.qbn(), subject.engine, evidence);
  const auto& recording = traced->contractions.recording;
  TracedBoxes& boxes = *traced->contractions.boxes;
  const auto classical = traced_parity_net(subject.qbn(), {}, evidence.columns, boxes);
  if (classical) boxes.guard();
  return recording.number(recording->record(
      std::make_unique<LikelihoodBlock>(subject.engine.settings(), classical ? *classical : subject.qbn(),
                                        evidence, traced->contractions.evaluations))[0]);
}

}  // namespace qpn
