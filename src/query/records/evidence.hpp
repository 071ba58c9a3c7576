#pragma once

#include <list>

#include "engine/batch/batch.hpp"
#include "engine/engine.hpp"
#include "language/elaborate/instance.hpp"
#include "language/value/record.hpp"
#include "read/records/observations.hpp"

namespace qpn {

/// What records say about one net, and the answers to questions that differ only in a record.
///
/// Forms are evaluated record by record. Once the same question has come with a few records of a table, it is
/// answered for their neighbours too in one batch, so the forms that follow find their answers ready.
class RecordEvidence {
 public:
  RecordEvidence(const Instance& net, Engine& engine) : net_(net), engine_(engine) {}

  /// Throws an `import` error if the table does not fit the net.
  const Observations& observations(const std::shared_ptr<const RecordTable>& table);
  [[nodiscard]] bool knows(const RecordTable& table) const;
  /// The cells that are not missing.
  std::vector<Question::Observation> cells_of(const Record& record);

  /// As `Engine::joint`, for a question that observes the record's cells in the columns that are `used`.
  std::vector<Weight> joint(const Question& question, std::span<const NameId> open, const Record& record,
                            const std::vector<bool>& used);

  /// Lists the columns of the latest table that are no names.
  void note_other_columns(Diagnostics& diagnostics) const;

  /// Set while every record of each table is sure to be asked about, in order.
  bool expects_all = false;
  /// Set while an impossible record only leaves its answer empty, and needs no explanation.
  bool skips_impossible = false;

 private:
  struct Bound {
    std::shared_ptr<const RecordTable> table;
    Observations observations;
    /// For each name of the sequent, its place among those of the observations, if it has one.
    std::vector<std::uint32_t> places;
  };

  /// A question less a record's cells, with its answers for some records in a row.
  struct Shared {
    Question question;
    std::vector<NameId> open;
    std::vector<NameId> columns;
    std::size_t requests = 0;
    bool is_too_wide = false;
    std::optional<RecordBatch> batch;
    /// Kept, so that no other table takes its address.
    std::shared_ptr<const RecordTable> table;
    std::size_t first = 0, count = 0;
    const RecordBatch::Answers* answers = nullptr;
    /// The one answer, if there are no columns.
    std::vector<Weight> fixed;
  };

  const Bound& bound(const std::shared_ptr<const RecordTable>& table);
  Shared& shared(const Question& question, std::span<const NameId> open);
  void answer_around(Shared& shared, const Bound& with, std::size_t row);

  const Instance& net_;
  Engine& engine_;
  /// Each has the latest first.
  std::list<Bound> tables_;
  std::list<Shared> questions_;
  /// Of the question in hand: the record's columns, and what else it observes.
  std::vector<NameId> columns_;
  std::vector<Question::Observation> rest_;
  std::vector<std::uint8_t> states_;
};

/// Warns that so many records, if any, were impossible.
void warn_of_impossible(Diagnostics& diagnostics, Span query, std::size_t count);

}  // namespace qpn
