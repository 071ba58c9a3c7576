#include "engine/batch/batch.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <mutex>
#include <numbers>
#include <optional>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "engine/batch/choose_scorer.hpp"
#include "engine/batch/record_set.hpp"
#include "engine/precision/errors.hpp"
#include "tensor/kernel/workers.hpp"

namespace qpn {

using engine::RecordSet;
using engine::Scorer;

class RecordBatch::State {
 public:
  State(const tensor::Settings& settings, const Qbn& net, const Question& asked, const BatchRequest& request,
        std::span<const Cell> sample)
      : question_(settings, net, asked, request),
        columns_(request.columns.size()),
        workers_(question_.settings, request.tuning),
        asked_(columns_),
        kept_(columns_) {
    invariant(columns_ > 0, "a record has a column");
    for (const Slot& slot : request.slots) {
      std::ranges::copy(flat_entries(*slot.table), std::back_inserter(entries));
      starts.push_back(entries.size());
    }
    gradient.resize(entries.size());
    note_missing_cells(sample);
    for (std::size_t at = 0; at < sample.size(); at += columns_) asked_.insert(sample.subspan(at, columns_));
    const auto sampled = static_cast<double>(sample.size()) / static_cast<double>(columns_);
    expected_ = std::max(static_cast<double>(asked_.size()), 1.0) *
                std::max(request.records / std::max(sampled, 1.0), 1.0);
    choose(asked_);
  }

  const Answers& joint(std::span<const Cell> records) {
    const std::size_t count = records.size() / columns_, size = question_.row_size;
    if (static_cast<double>(count) * static_cast<double>(size) > limits::table)
      throw Error(Code::limit, "the answers for these records would have more than 2^26 numbers")
          .hint("ask about fewer names at a time");
    asked_.clear();
    numbers_.clear();
    for (std::size_t at = 0; at < count; ++at)
      numbers_.push_back(asked_.insert(records.subspan(at * columns_, columns_)));
    note_missing_cells(records);
    if (is_stale_) choose(asked_);
    values_.resize(count * size);
    exponents_.resize(count);
    std::vector<std::uint8_t> sure(asked_.size());
    go_through(asked_, [&](std::size_t /*share*/, Scorer& scorer, std::size_t first,
                           std::span<const std::uint8_t> found) {
      for (std::size_t record = 0; record < found.size(); ++record) {
        if (!found[record]) continue;
        exponents_[first + record] = scorer.answer().exponent;
        const std::span row(&values_[(first + record) * size], size);
        for (std::size_t at = 0; at < size; ++at) row[at] = std::max(scorer.value(record, at), 0.0);
        sure[first + record] = is_precise(std::ranges::min(row), scorer.answer().noise);
      }
    });
    // No record comes before its number, so the rows can be spread out in place from the last.
    doubtful_.clear();
    for (std::size_t at = count; at-- > 0;) {
      if (numbers_[at] != at) std::copy_n(&values_[numbers_[at] * size], size, &values_[at * size]);
      exponents_[at] = exponents_[numbers_[at]];
      if (!sure[numbers_[at]]) doubtful_.push_back(at);
    }
    std::ranges::reverse(doubtful_);
    return answers_ = {values_, exponents_, doubtful_};
  }

  void add(std::span<const Cell> records, std::span<const double> weights) {
    invariant(question_.row_size == 1, "a likelihood has no open name");
    for (std::size_t at = 0; at < records.size() / columns_; ++at) {
      const double weight = weights.empty() ? 1 : weights[at];
      if (weight == 0) continue;
      const std::size_t number = kept_.insert(records.subspan(at * columns_, columns_));
      weights_.resize(kept_.size());
      weights_[number] += weight;
    }
    note_missing_cells(records);
  }

  LogLikelihood log_likelihood(bool with_gradient) {
    if (is_stale_) choose(kept_);
    shares_.resize(share_count(kept_));
    for (Share& share : shares_) {
      share.total = {};
      share.gradient.assign(with_gradient ? gradient.size() : 0, 0);
    }
    go_through(kept_, [&](std::size_t number, Scorer& scorer, std::size_t first,
                          std::span<const std::uint8_t> found) {
      Share& share = shares_[number];
      share.factors.assign(found.size(), 0);
      const double shift = static_cast<double>(scorer.answer().exponent) * std::numbers::ln2;
      for (std::size_t record = 0; record < found.size(); ++record) {
        if (!found[record]) continue;
        const double weight = weights_[first + record], value = scorer.value(record, 0);
        if (value > 0) {
          share.total.value += weight * (std::log(value) + shift);
          share.factors[record] = weight / value;
        } else {
          share.total.impossible += weight;
        }
      }
      scorer.pull_back(share.factors, share.gradient);
    });
    LogLikelihood total;
    if (with_gradient) std::ranges::fill(gradient, 0);
    for (const Share& share : shares_) {
      total = {total.value + share.total.value, total.impossible + share.total.impossible};
      for (std::size_t at = 0; at < share.gradient.size(); ++at) gradient[at] += share.gradient[at];
    }
    return total;
  }

  /// Of all the slots, and where each starts.
  std::vector<double> entries, gradient;
  std::vector<std::size_t> starts{0};

 private:
  /// Records are summed in fixed shares, so that no sum depends on the threads.
  struct Share {
    LogLikelihood total;
    std::vector<double> gradient, factors;
  };

  void note_missing_cells(std::span<const Cell> records) {
    for (std::size_t column = 0; column < columns_; ++column) {
      for (std::size_t at = column; question_.complete[column] && at < records.size(); at += columns_) {
        if (records[at] != missing_cell) continue;
        question_.complete[column] = false;
        is_stale_ = true;
      }
    }
  }

  void choose(const RecordSet& like) {
    chosen_.emplace(engine::choose_scorer(question_, like.records(0, like.size()),
                                          std::max(expected_, static_cast<double>(like.size()))));
    scorers_.clear();
    is_stale_ = false;
  }

  [[nodiscard]] std::size_t group_count(const RecordSet& set) const {
    return set.size() == 0 ? 0 : (set.size() - 1) / chosen_->capacity() + 1;
  }
  [[nodiscard]] std::size_t share_count(const RecordSet& set) const {
    // Each share has a gradient of its own.
    constexpr std::size_t most_shares = 64, most_numbers = 1 << 22;
    return std::min(
        {group_count(set), most_shares, std::max<std::size_t>(most_numbers / (entries.size() + 1), 2)});
  }

  /// Calls `use(share, scorer, its first record, which of its records it has found)` until each has been
  /// found.
  template <class Use>
  void go_through(const RecordSet& set, Use use) {
    const std::size_t groups = group_count(set), shares = share_count(set), capacity = chosen_->capacity();
    constexpr double work_alone = 1e6;
    const double work = static_cast<double>(groups) *
                        (chosen_->way() == Scorer::Way::alone ? work_alone : chosen_->cost().work);
    std::vector<Scorer*> idle;
    for (Scorer& scorer : scorers_) {
      scorer.set_entries(entries);
      idle.push_back(&scorer);
    }
    std::mutex guard;
    const auto take = [&] {
      const std::scoped_lock lock(guard);
      if (idle.empty()) idle.emplace_back(&scorers_.emplace_back(*chosen_))->set_entries(entries);
      Scorer* const taken = idle.back();
      idle.pop_back();
      taken->settings().threads = shares > 1 ? 1 : question_.settings.threads;
      return taken;
    };
    workers_.begin(question_.request.evaluations * work, false);
    workers_.share(shares, work, [&](std::size_t begin, std::size_t end) {
      Scorer* const scorer = take();
      for (std::size_t share = begin; share < end; ++share) {
        for (std::size_t group = groups * share / shares; group < groups * (share + 1) / shares; ++group)
          score(set, *scorer, group * capacity, std::min(capacity, set.size() - group * capacity),
                [&](Scorer& done, std::size_t first, std::span<const std::uint8_t> found) {
                  use(share, done, first, found);
                });
      }
      const std::scoped_lock lock(guard);
      idle.push_back(scorer);
    });
  }

  /// Records side by side share an exponent, so one that is far less probable than another is done again
  /// alone.
  template <class Use>
  void score(const RecordSet& set, Scorer& scorer, std::size_t first, std::size_t count, Use use) const {
    constexpr double least_safe = 0x1p-800;
    scorer.evaluate(set.records(first, count));
    std::vector<std::uint8_t> found(count, 1);
    for (std::size_t record = 0; scorer.way() != Scorer::Way::alone && record < count; ++record) {
      double largest = 0;
      for (std::size_t at = 0; at < question_.row_size; ++at)
        largest = std::max(largest, std::abs(scorer.value(record, at)));
      found[record] = largest >= least_safe || (largest == 0 && scorer.answer().noise == 0);
    }
    use(scorer, first, found);
    for (std::size_t record = 0; record < count; ++record) {
      if (found[record]) continue;
      Scorer alone(question_, Scorer::Way::alone, 1, 1);
      alone.settings() = scorer.settings();
      alone.set_entries(entries);
      alone.evaluate(set.records(first + record, 1));
      found[record] = 1;
      use(alone, first + record, std::span(found).subspan(record, 1));
    }
  }

  engine::BatchQuestion question_;
  std::size_t columns_;
  tensor::Workers workers_;
  /// Never run. Each thread has a copy.
  std::optional<Scorer> chosen_;
  std::deque<Scorer> scorers_;
  double expected_ = 0;
  /// Whether some record lacks a column that the plan counts on.
  bool is_stale_ = false;

  RecordSet asked_;
  std::vector<std::size_t> numbers_, doubtful_;
  std::vector<double> values_;
  std::vector<std::int64_t> exponents_;
  Answers answers_;

  RecordSet kept_;
  std::vector<double> weights_;
  std::vector<Share> shares_;
};

RecordBatch::RecordBatch(const tensor::Settings& settings, const Qbn& net, const Question& question,
                         const BatchRequest& request, std::span<const Cell> sample)
    : state_(std::make_unique<State>(settings, net, question, request, sample)) {}
RecordBatch::RecordBatch(RecordBatch&& other) noexcept = default;
RecordBatch& RecordBatch::operator=(RecordBatch&& other) noexcept = default;
RecordBatch::~RecordBatch() = default;

std::span<double> RecordBatch::entries(std::size_t slot) {
  return {state_->entries.data() + state_->starts[slot], state_->entries.data() + state_->starts[slot + 1]};
}

std::span<const double> RecordBatch::gradient(std::size_t slot) const {
  return {state_->gradient.data() + state_->starts[slot], state_->gradient.data() + state_->starts[slot + 1]};
}

const RecordBatch::Answers& RecordBatch::joint(std::span<const Cell> records) {
  return state_->joint(records);
}
void RecordBatch::add(std::span<const Cell> records, std::span<const double> weights) {
  state_->add(records, weights);
}
RecordBatch::LogLikelihood RecordBatch::log_likelihood(bool with_gradient) {
  return state_->log_likelihood(with_gradient);
}

}  // namespace qpn
