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
  struct Rows {
    std::size_t first = 0, count = 0;
  };
  struct Expected {
    const RecordTable* table;
    Rows rows;
  };

  RecordEvidence(const Instance& net, Engine& engine) : net_(net), engine_(engine) {}

  /// Throws an `import` error if the table does not fit the net.
  const Observations& observations(const std::shared_ptr<const RecordTable>& table);
  [[nodiscard]] bool knows(const RecordTable& table) const;
  void forget_tables() { tables_.clear(); }
  /// The cells that are not missing.
  std::vector<Question::Observation> cells_of(const Record& record);

  /// As `Engine::joint`, for a question that observes the record's cells in the columns that are `used`.
  std::vector<Weight> joint(const Question& question, std::span<const NameId> open, const Record& record,
                            const std::vector<bool>& used);
  /// The same for all the rows that are `expected`, if one batch can hold them. Valid until the next
  /// question.
  const RecordBatch::Answers* joint_for_all(const Question& question, std::span<const NameId> open,
                                            const Record& record, const std::vector<bool>& used);

  /// Lists the columns of the latest table that are no names.
  void note_other_columns(Diagnostics& diagnostics) const;

  /// Set while each of some records is sure to be asked about, in order.
  std::optional<Expected> expected;
  /// Set while an impossible record only leaves its answer empty, and needs no explanation.
  bool skips_impossible = false;

 private:
  struct Bound {
    std::shared_ptr<const RecordTable> table;
    Observations observations;
    /// For each name of the sequent, its place among those of the observations, if it has one.
    std::vector<std::uint32_t> places;
  };

  /// A question less a record's cells, with its answers for some evenly spaced records.
  struct Shared {
    Question question;
    std::vector<NameId> open;
    std::vector<NameId> columns;
    std::size_t requests = 0;
    bool is_too_wide = false;
    std::optional<RecordBatch> batch;
    std::weak_ptr<const RecordTable> table;
    std::size_t first = 0, count = 0, stride = 1;
    /// The last row that was asked for, and how far it was from the one before.
    std::size_t last_row = 0, last_gap = 0;
    const RecordBatch::Answers* answers = nullptr;
    /// The one answer, if there are no columns.
    std::vector<Weight> fixed;

    /// Where its answers have a record's, if they do.
    [[nodiscard]] std::optional<std::size_t> place_of(const Record& record) const;
  };

  const Bound& bound(const std::shared_ptr<const RecordTable>& table);
  /// Null unless the question is exactly the record's cells, and a rest that could be asked with any other's.
  Shared* shared(const Question& question, std::span<const NameId> open, const Record& record,
                 const std::vector<bool>& used);
  [[nodiscard]] std::size_t most_at_once(const Shared& shared) const;
  void answer_around(Shared& shared, const Record& record, std::size_t stride);
  void answer(Shared& shared, const Record& record, Rows rows, std::size_t stride);

  const Instance& net_;
  Engine& engine_;
  /// Each has the latest first.
  std::list<Bound> tables_;
  std::list<Shared> questions_;
  /// Of the question in hand: the record's columns, and what else it observes.
  std::vector<NameId> columns_;
  std::vector<Question::Observation> rest_;
  std::vector<std::uint8_t> states_;
  std::vector<Cell> cells_;
};

/// The headings of the columns that are no names, less `count` and those that are `used`.
std::vector<std::string> other_headings(const RecordTable& table, const Observations& observations,
                                        std::span<const std::size_t> used = {});

/// Warns that so many records, if any, were impossible.
void warn_of_impossible(Diagnostics& diagnostics, Span query, std::size_t count);

}  // namespace qpn
