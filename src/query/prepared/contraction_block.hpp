#pragma once

#include <map>
#include <optional>

#include "query/prepared/contraction.hpp"
#include "query/prepared/slot_tables.hpp"

namespace qpn {

/// A prepared question on a tape. Its inputs are the entries of its slots, and its outputs the answer's
/// values and then their exponent.
class ContractionBlock : public tracing::Block {
 public:
  /// `tables` has the variable table of each node that matters.
  ContractionBlock(std::shared_ptr<const Qbn> net, Engine& engine, const tracing::Tape& tape,
                   Question question, Request request, std::span<const TablePtr> tables, Digits digits);
  /// The same, or null in place of a `limit` error.
  static std::unique_ptr<ContractionBlock> unless_too_large(std::shared_ptr<const Qbn> net, Engine& engine,
                                                            const tracing::Tape& tape, Question question,
                                                            Request request, std::span<const TablePtr> tables,
                                                            Digits digits);

  tracing::Verdict forward(std::span<const Complex> values, std::span<Complex> outputs,
                           tracing::Replay replay) override;
  void backward(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) override;
  void push_forward(const tracing::Motion& motion, std::span<tracing::Jet> outputs) override;
  // In big_contraction.cpp
  bool forward_big(std::span<const BigComplex> values, std::span<BigComplex> outputs,
                   const tracing::BigPass& pass) override;
  [[nodiscard]] double seconds_for_zeros(std::span<const Complex> values) const override;

  [[nodiscard]] bool is_doubtful() const override { return is_doubtful_; }
  [[nodiscard]] double noise() const override { return noise_; }
  [[nodiscard]] double unit() const override;
  void add_noise(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) override;
  /// A gradient takes about two contractions more than the value.
  [[nodiscard]] double cost() const override { return Block::cost() / 4 + 3 * evaluation_cost(); }
  [[nodiscard]] double evaluation_cost() const;
  /// The error of one value: the noise, or less if that has been measured.
  [[nodiscard]] double error(std::size_t at) const { return errors_.empty() ? noise_ : errors_[at]; }
  [[nodiscard]] const Request& request() const { return request_; }

 private:
  /// Where one of the block's inputs goes among the flat entries of all slots.
  struct Link {
    enum class Kind : std::uint8_t { probability, real, complex };
    std::uint32_t place;
    Kind kind;
  };

  void add_slot(const tracing::Tape& tape, const TablePtr& table);
  bool refill(std::span<const Complex> values);
  void evaluate(std::span<const Complex> values);
  /// The question with disturbed tables, which differ for each direction of rounding.
  Prepared& twin(int direction);
  void measure_small_means(std::span<const double> means);
  /// Whether a value is nearly certain, pure or extreme. Its slopes are then those of a rare event.
  [[nodiscard]] bool is_near_an_end() const;
  [[nodiscard]] Qbn net_at(std::span<const Complex> values) const;
  [[nodiscard]] std::optional<std::vector<BigFloat>> big_answer(const Qbn& net,
                                                                const Widening& widening) const;
  void ask_engine(std::span<const Complex> values);
  /// Of the values along the direction that has been written, whose largest entry is `size`.
  std::vector<double> slopes(Prepared& prepared, double size);
  [[nodiscard]] Complex output(std::span<const double> flat, std::size_t position) const;
  void push_roots(const tracing::Motion& motion, std::span<tracing::Jet> outputs);
  std::vector<MovingTable> prepare_for_roots(const tracing::Motion& motion);

  std::shared_ptr<const Qbn> net_;
  Engine& engine_;
  Question question_;
  Request request_;
  Digits digits_;
  std::vector<TablePtr> tables_;
  /// How many nodes have each of the tables.
  std::vector<std::size_t> uses_;
  std::vector<Link> links_;
  std::size_t entry_count_ = 0;
  std::optional<Prepared> prepared_;
  std::map<int, Prepared> twins_;
  /// That one or a twin.
  Prepared* active_ = nullptr;
  /// The same question with the tables of `is_choi_` as Choi matrices, once a root at 0 has needed that.
  std::optional<Prepared> for_roots_;
  std::vector<bool> is_choi_;

  std::vector<double> values_;
  std::vector<double> errors_;
  std::vector<double> weights_;
  std::int64_t exponent_ = 0;
  /// That of the engine's last answer.
  std::int64_t engine_exponent_ = 0;
  double noise_ = 0;
  bool is_current_ = false;
  bool is_doubtful_ = false;
  /// Whether the values are the `Engine`'s.
  bool is_refined_ = false;
};

}  // namespace qpn
