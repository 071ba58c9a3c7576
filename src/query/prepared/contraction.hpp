#pragma once

#include <cmath>

#include "engine/prepared/prepared.hpp"
#include "language/trace/recording.hpp"
#include "query/subject.hpp"

namespace qpn {

/// The answer to a `Request`, on a tape: `values`, times 2 to the `exponent`. A matrix has complex entries.
struct TracedAnswer {
  std::vector<tracing::Term> values;
  tracing::Term exponent;
};

/// Thrown to end a trace that could not serve other points, or would not serve them sooner.
struct NotWorthTracing : std::exception {};

class TracedBoxes;

/// Puts questions about one net to the engine, and records them as blocks of a tape.
class Contractions {
 public:
  /// With `Digits::six`, numbers that cancellation leaves with few digits are found again by the `Engine`, or
  /// else are marked as doubtful. `expected` says roughly how often the tape will be replayed.
  Contractions(Subject& subject, tracing::Recording tape, Digits wanted, double expected);
  ~Contractions();

  /// The request's slots are found here.
  TracedAnswer answer(const Question& question, Request request);
  /// For a question that is answered by other means: pins every table that varies.
  void pin_tables() const;

  const tracing::Recording recording;
  const std::unique_ptr<TracedBoxes> boxes;
  const Digits digits;
  const double evaluations;
  /// Whether doubtful means are found again in 256 bits, which only a tape that is never replayed can use.
  bool refines_means = false;
  /// Whether the tape is only for a replay in 256 bits.
  bool is_for_big_numbers = false;
  /// A question that would take longer to evaluate is `NotWorthTracing`.
  double most_nanoseconds = HUGE_VAL;

 private:
  /// Where digits are judged, an answer that nothing varies is a step of the tape all the same.
  [[nodiscard]] bool folds_constants() const { return digits != Digits::six || refines_means; }
  /// The variable table of each node that comes before the names that a question mentions.
  std::vector<TablePtr> variable_ancestors(const Question& question, const Request& request);
  /// By the stabilizer method, where that is the cheapest.
  std::optional<TracedAnswer> by_parities(const Question& question, const Request& request,
                                          std::span<const TablePtr> tables);
  /// It keeps the subject's net alive.
  [[nodiscard]] std::shared_ptr<const Qbn> shared_net() const { return {subject_.net, &subject_.qbn()}; }

  Subject& subject_;
  /// For each name, 1 + the position of its node, or 0.
  std::vector<std::uint32_t> producers_;
};

}  // namespace qpn
