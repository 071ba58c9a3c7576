#pragma once

#include <memory>

#include "engine/methods/stabilizer/pauli_sums.hpp"
#include "query/parities/traced_boxes.hpp"
#include "query/prepared/contraction.hpp"

namespace qpn {

/// A request for probabilities or means of a traced net, as the stabilizer method would answer it.
class ParityQuestion {
 public:
  /// Only plans. All arguments must outlive it.
  ParityQuestion(const Subject& subject, tracing::Tape& tape, TracedBoxes& boxes, const Question& question,
                 const Request& request, Digits digits);
  ParityQuestion(const ParityQuestion&) = delete;
  ParityQuestion& operator=(const ParityQuestion&) = delete;
  ~ParityQuestion();

  /// The nanoseconds of one evaluation; infinite if the method does not apply.
  [[nodiscard]] double cost() const { return cost_; }
  /// Those that it would take merely to price a contraction.
  [[nodiscard]] double pricing_cost() const;
  [[nodiscard]] bool has_part() const { return part_.has_value(); }
  [[nodiscard]] bool has_gadgets() const { return !part_->gadgets().empty(); }
  TracedAnswer record() &&;

 private:
  struct Summand;

  /// These give the cost.
  double plan_sums();
  double plan(Summand& summand);
  double plan_classical_net(const Question& question, Digits digits);
  /// For each value of the open names, and then their exponent.
  std::vector<tracing::Term> record(Summand& summand);

  const Subject& subject_;
  tracing::Tape& tape_;
  TracedBoxes& boxes_;
  const Request& request_;
  engine::Pruner pruner_;
  engine::stabilizer::PauliSums sums_;
  std::optional<engine::stabilizer::StabilizerPart> part_;
  /// One of these: the products of Paulis, or the contraction of coins and parities with the other boxes.
  std::vector<Summand> summands_;
  std::unique_ptr<tracing::Block> contraction_;
  double cost_ = HUGE_VAL;
};

}  // namespace qpn
