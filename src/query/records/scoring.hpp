#pragma once

#include "query/subject.hpp"

namespace qpn {

/// Gives the next block of a file's records, which is empty at the end.
using RecordBlocks = std::function<RecordTable()>;

/// Answers each query for each `record` in turn, and holds only a block of them at a time. A query that fails
/// is reported, and has no result.
std::vector<Result> score_records(Subject& subject, std::span<const syntax::Expr* const> queries,
                                  const Scope& scope, const RecordBlocks& next_block,
                                  Diagnostics& diagnostics);

/// What `ask` gives, or nothing if a record makes it impossible.
std::optional<Result> unless_impossible(Subject& subject, const std::function<Result()>& ask);

/// What stands for that nothing in a loop over records.
Result no_answer();

/// Gives a result the record's cells that are for no name, if the subject has been asked about its table.
void add_other_cells(Result& result, Subject& subject, const Record& record);

}  // namespace qpn
