#include "query/records/scoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/scoped_value.hpp"
#include "language/elaborate/program.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

/// The answers of one query so far. A record's values take `width_` items.
class Scores {
 public:
  [[nodiscard]] std::size_t size() const { return impossible_.size(); }

  void add(const std::optional<Result>& answer) {
    if (!answer) return add_impossible();
    if (!width_) begin(*answer);
    const auto same = [](const Variable& a, const Variable& b) {
      return a.name == b.name && a.sort == b.sort;
    };
    if (answer->layout != all_.layout || !std::ranges::equal(answer->names, all_.names, same))
      throw Error(Code::query, "this is over other names for one record than for another");
    append(*answer, 0);
  }

  void repeat(std::size_t earlier) { impossible_[earlier] ? add_impossible() : append(all_, earlier); }

  Result finish(std::shared_ptr<const PassedColumns> passed) && {
    if (!width_) begin(plain_result(Value()));
    if (all_.layout == Result::Layout::table) {
      all_.names.insert(all_.names.begin(), {Name(Symbol("record")), Sort::range(0, size())});
      ++all_.target_count;
    }
    all_.assignment_count = all_.layout == Result::Layout::best ? size() : 0;
    all_.records = {std::move(impossible_), std::move(passed)};
    return std::move(all_);
  }

 private:
  void begin(const Result& first) {
    using enum Result::Layout;
    if (first.layout != table && first.layout != marginals && first.layout != best)
      throw Error(Code::query, "this form has no row of values for each record")
          .hint("ask it in a program, as in `for r in records { query ... }`");
    all_ = {.layout = first.layout,
            .names = first.names,
            .target_count = first.target_count,
            .heading = first.heading,
            .qubits = first.qubits};
    width_ = first.values.size();
    for (std::size_t record = 0; record < size(); ++record) add_blank();
  }

  [[nodiscard]] std::size_t assignment_size() const {
    return all_.layout == Result::Layout::best ? all_.names.size() : 0;
  }

  void append(const Result& from, std::size_t record) {
    for (auto item = record * *width_; item < (record + 1) * *width_; ++item) {
      if (from.values.is_missing(item))
        all_.values.add_missing();
      else if (const auto tiny = from.values.tiny(item))
        all_.values.add(*tiny);
      else if (from.values.is_array() && from.values.shape().empty() && !from.values.is_complex())
        all_.values.add(from.values.numbers()[item]);
      else
        all_.values.add(from.values.at(item));
    }
    for (std::size_t i = 0; i < assignment_size(); ++i)
      all_.assignments.push_back(from.assignments[record * assignment_size() + i]);
    impossible_.push_back(false);
  }

  void add_impossible() {
    impossible_.push_back(true);
    if (width_) add_blank();
  }

  void add_blank() {
    for (std::size_t item = 0; item < *width_; ++item) all_.values.add_missing();
    all_.assignments.resize(all_.assignments.size() + assignment_size());
  }

  Result all_;
  /// Unknown until a record is possible.
  std::optional<std::size_t> width_;
  std::vector<bool> impossible_;
};

/// For each record, the first that has the same cells for the net's names.
std::vector<std::size_t> first_alike(const Observations& observations, std::size_t count) {
  std::unordered_map<std::string_view, std::size_t> firsts(count);
  std::vector<std::size_t> result;
  result.reserve(count);
  for (std::size_t record = 0; record < count; ++record) {
    const auto row = observations.row(record);
    result.push_back(firsts.try_emplace({reinterpret_cast<const char*>(row.data()), row.size_bytes()}, record)
                         .first->second);
  }
  return result;
}

void score_block(Subject& subject, const syntax::Expr& query, const Scope& scope,
                 const std::shared_ptr<const RecordTable>& block, std::span<const std::size_t> alike,
                 Scores& scores) {
  const Symbol word("record");
  const auto start = scores.size();
  std::vector<bool> is_from_cells(block->size());
  for (std::size_t row = 0; row < block->size(); ++row) {
    if (is_from_cells[alike[row]]) {
      scores.repeat(start + alike[row]);
      continue;
    }
    const auto record = std::make_shared<const Record>(block, row);
    Work::reset();
    try {
      scores.add(
          unless_impossible(subject, [&] { return subject.answer(query, scope.with(word, Value(record))); }));
    } catch (Error& error) {
      if (scores.size() > 0 && error.diagnostic.code != Code::import)
        error.diagnostic.message += fmt::format(", for record {}", scores.size());
      throw;
    }
    is_from_cells[row] = !record->has_given_column;
  }
}

}  // namespace

std::optional<Result> unless_impossible(Subject& subject, const std::function<Result()>& ask) {
  const ScopedValue skipping(subject.records.skips_impossible, true);
  try {
    auto answer = ask();
    bool has_value = answer.values.size() == 0;
    for (std::size_t item = 0; item < answer.values.size() && !has_value; ++item)
      has_value = !answer.values.is_missing(item);
    if (has_value) return answer;
  } catch (const Error& error) {
    if (error.diagnostic.code != Code::impossible) throw;
  }
  return std::nullopt;
}

Result no_answer() {
  Result result;
  result.values.add_missing();
  return result;
}

void add_other_cells(Result& result, Subject& subject, const Record& record) {
  if (!subject.records.knows(*record.table)) return;
  Extra::Parts cells;
  for (const auto column : subject.records.observations(record.table).other_columns)
    cells.all.push_back({record.table->header()[column], record.table->text(record.row, column)});
  if (!cells.all.empty())
    result.extras.push_back({"columns", std::move(cells), Extra::Heading::names_of_parts});
}

std::vector<Result> score_records(Subject& subject, std::span<const syntax::Expr* const> queries,
                                  const Scope& scope, const RecordBlocks& next_block,
                                  Diagnostics& diagnostics) {
  const ScopedValue expecting(subject.records.expects_all, true);
  std::vector<std::optional<Scores>> scores(queries.size(), Scores());
  const auto passed = std::make_shared<PassedColumns>();
  for (bool is_first = true; std::ranges::any_of(scores, [](const auto& each) { return each.has_value(); });
       is_first = false) {
    const auto block = std::make_shared<const RecordTable>(next_block());
    const auto& observations = subject.records.observations(block);
    if (is_first) {
      subject.records.note_other_columns(diagnostics);
      for (const auto column : observations.other_columns) passed->header.push_back(block->header()[column]);
    }
    if (block->size() == 0) break;
    for (std::size_t row = 0; row < block->size(); ++row)
      for (const auto column : observations.other_columns) passed->add(block->text(row, column));
    const auto alike = first_alike(observations, block->size());
    for (std::size_t i = 0; i < queries.size(); ++i)
      if (scores[i] && !attempt(diagnostics, queries[i]->span,
                                [&] { score_block(subject, *queries[i], scope, block, alike, *scores[i]); }))
        scores[i].reset();
  }
  std::vector<Result> results;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (!scores[i]) continue;
    auto& result = results.emplace_back(std::move(*scores[i]).finish(passed));
    result.span = queries[i]->span;
    warn_of_impossible(diagnostics, result.span, std::ranges::count(result.records->impossible, true));
  }
  return results;
}

}  // namespace qpn
