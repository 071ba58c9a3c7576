#include "query/records/scoring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/scoped_value.hpp"
#include "language/elaborate/program.hpp"
#include "language/value/work.hpp"
#include "query/records/scores.hpp"

namespace qpn {
namespace {

/// One query, and a block of the records that it is asked about.
struct Scoring {
  Subject& subject;
  const syntax::Expr& query;
  const Scope& scope;
  std::shared_ptr<const RecordTable> block;
  /// How many records come before it.
  std::size_t start;

  void add(RecordEvidence::Rows rows, Scores& scores) const {
    if (rows.count == 0) return;
    const ScopedValue expecting(subject.records.expected,
                                std::optional(RecordEvidence::Expected{block.get(), rows}));
    const Symbol word("record");
    const auto first = std::make_shared<const Record>(block, rows.first);
    Work::reset();
    const auto plain = plain_answers(subject, query, scope.with(word, Value(first)), word, *first);
    // Of the others, those with the same cells have the same answer, unless it reads another column.
    const Observations& observations = subject.records.observations(block);
    RecordSet known(observations.names.size(), observations.most_values, 1);
    for (std::size_t row = rows.first; row < rows.first + rows.count; ++row) {
      if (plain && scores.has_shape() && plain->is_found[row - rows.first]) {
        scores.add(*plain, row - rows.first);
        continue;
      }
      auto& after_answer = known.extras(known.insert(subject.records.observations(block).row(row)))[0];
      if (after_answer > 0) {
        scores.repeat(after_answer - 1);
        continue;
      }
      const auto record = std::make_shared<const Record>(block, row);
      add_one(scope.with(word, Value(record)), start + row, scores);
      if (!record->has_given_column) after_answer = scores.size();
    }
  }

  void add_one(const Scope& with_record, std::size_t number, Scores& scores) const {
    Work::reset();
    try {
      scores.add(unless_impossible(subject, [&] { return subject.answer(query, with_record); }));
    } catch (Error& error) {
      if (number > 0 && error.diagnostic.code != Code::import)
        error.diagnostic.message += fmt::format(", for record {}", number);
      throw;
    }
  }

  /// A part that fails is done again by every rank, so that all give the one error that comes first.
  void add_shared(const SharePoints& share, Scores& scores) const {
    const std::size_t parts = subject.engine.settings().team.size;
    const auto rows_of = [&](std::size_t part) {
      const std::size_t first = block->size() * part / parts;
      return RecordEvidence::Rows{first, block->size() * (part + 1) / parts - first};
    };
    const auto add_alone = [&](std::size_t part, Scores& to) {
      const ScopedValue alone(subject.engine.settings().team, tensor::Team{});
      add(rows_of(part), to);
    };
    const auto try_part = [&](std::size_t part, const ResultSink& sink) {
      try {
        Scores own;
        add_alone(part, own);
        sink(std::move(own).finish(nullptr));
      } catch (const Error&) {
        sink({});
      }
    };
    std::vector<Result> results;
    share(parts, try_part, [&](Result result) { results.push_back(std::move(result)); });
    results.resize(parts);
    for (std::size_t part = 0; part < parts; ++part)
      results[part].records ? scores.add_all(results[part]) : add_alone(part, scores);
  }
};

/// A separator at the end of each line makes a column with no heading and no text.
void drop_blank_columns(PassedColumns& passed) {
  const std::size_t width = passed.header.size();
  std::vector<bool> is_kept(width);
  for (std::size_t column = 0; column < width; ++column) {
    is_kept[column] = !passed.header[column].empty();
    for (std::size_t record = 0; !is_kept[column] && record < passed.ends.size() / width; ++record)
      is_kept[column] = !passed.at(record, column).empty();
  }
  const auto drop_from = [&](auto& list) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < list.size(); ++at)
      if (is_kept[at % width]) std::swap(list[count++], list[at]);
    list.resize(count);
  };
  drop_from(passed.header);
  drop_from(passed.ends);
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
    if (const auto& heading = record.table->header()[column];
        !heading.empty() || !record.table->text(record.row, column).empty())
      cells.all.push_back({heading, record.table->text(record.row, column)});
  if (!cells.all.empty())
    result.extras.push_back({"columns", std::move(cells), Extra::Heading::names_of_parts});
}

std::vector<Result> score_records(Subject& subject, std::span<const syntax::Expr* const> queries,
                                  const Scope& scope, const RecordBlocks& next_block,
                                  const SharePoints& share, Diagnostics& diagnostics) {
  std::vector<std::optional<Scores>> scores(queries.size(), Scores());
  const auto passed = std::make_shared<PassedColumns>();
  for (std::size_t start = 0;
       std::ranges::any_of(scores, [](const auto& each) { return each.has_value(); });) {
    const auto block = std::make_shared<const RecordTable>(next_block());
    subject.records.forget_tables();
    const auto others = subject.records.observations(block).other_columns;
    if (start == 0) {
      subject.records.note_other_columns(diagnostics);
      for (const auto column : others) passed->header.push_back(block->header()[column]);
    }
    if (block->size() == 0) break;
    for (std::size_t row = 0; row < block->size(); ++row)
      for (const auto column : others) passed->add(block->text(row, column));
    // With fewer records than ranks, these share each contraction instead.
    const std::size_t ranks = subject.engine.settings().team.size;
    const bool is_shared = share && ranks > 1 && start + block->size() >= ranks;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const Scoring scoring{subject, *queries[i], scope, block, start};
      const auto add = [&] {
        is_shared ? scoring.add_shared(share, *scores[i]) : scoring.add({0, block->size()}, *scores[i]);
      };
      if (scores[i] && !attempt(diagnostics, queries[i]->span, add)) scores[i].reset();
    }
    start += block->size();
  }
  drop_blank_columns(*passed);
  std::vector<Result> results;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (!scores[i]) continue;
    auto& result = results.emplace_back(std::move(*scores[i]).finish(passed));
    result.span = queries[i]->span;
    result.records->threads = subject.engine.settings().threads;
    warn_of_impossible(diagnostics, result.span, std::ranges::count(result.records->impossible, true));
  }
  return results;
}

}  // namespace qpn
