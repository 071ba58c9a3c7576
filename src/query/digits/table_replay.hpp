#pragma once

#include <memory>
#include <vector>

#include "engine/precision/exact_tables.hpp"
#include "language/trace/tape.hpp"
#include "query/subject.hpp"

namespace qpn {

/// A source for `ExactTables`. At its first use it makes the subject's net again, with every constant held on
/// a tape, whose replay in 256 bits then gives the tables. It gives none if that would take long.
class TableReplay {
 public:
  explicit TableReplay(const Subject& subject) : subject_(subject) {}

  ExactTables::Found operator()(unsigned variant);

 private:
  void record();
  /// Null if it cannot be had.
  [[nodiscard]] InstancePtr held_twin() const;

  const Subject& subject_;
  std::shared_ptr<tracing::Tape> tape_;
  InstancePtr twin_;
  /// The subject's tables, each with one of its twins, whose entries the tape's outputs are in turn.
  std::vector<std::pair<const Table*, const Table*>> tables_;
};

}  // namespace qpn
