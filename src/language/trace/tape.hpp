#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/big_float.hpp"
#include "language/trace/scalar.hpp"

/// A Wengert list with guards. Evaluating with traced inputs records each operation that depends on them.
/// Replaying the tape then gives the values at another point, as long as every guard decides as it did;
/// running it backwards gives a gradient (Griewank and Walther, Evaluating Derivatives, 2008).
namespace qpn::tracing {

/// The place of a number on a tape. The inputs are the first after `fixed`.
using Register = std::uint32_t;
inline constexpr Register fixed = 0;

/// A number while it is recorded.
struct Term {
  Term(double constant = 0) : value(constant) {}
  Term(Complex now, Register from = fixed) : value(now), source(from) {}
  Complex value;
  Register source = fixed;
};

enum class Replay : std::uint8_t {
  strict,
  /// A guard that is tied may decide either way.
  from_one_side,
  /// Roots are moved off their branch points, and nothing is checked.
  off_branch_points,
  /// Only asks whether the rows of tables sum to 1.
  normalization,
  /// Quotients, and the numbers that come from outside the tape, are moved by `shake_size` times their
  /// rounding. This follows a replay at the same point, and leaves alone what comes before the first of those
  /// numbers.
  shaken,
  /// Each sum that `loss_in_tables` counts is moved by `shake_size` times the rounding of its terms.
  with_shaken_tables,
  /// The constant tables of each question are moved by some hundred times their rounding, and no answer is
  /// taken for zero. This is for a direction of rounding other than the nearest.
  disturbed,
};

inline constexpr double shake_size = 256;

/// Numbers from 1/2 to 1 with no simple relation between them, so that a sum weighted by them is not 0 by
/// chance.
double generic_weight(std::size_t position);
/// Such a number times `shake_size`, of either sign.
inline double shake(std::size_t position) {
  return (position % 2 == 0 ? shake_size : -shake_size) * generic_weight(position);
}

enum class Verdict : std::uint8_t {
  holds,
  /// The tape does not describe this point, which has to be traced.
  diverges,
  /// A table is no Q-cpt.
  is_invalid,
};

/// The adjoint of each register.
struct Adjoints {
  std::span<Complex> of;
  void add(Register to, Complex share) const { of[to] = settled_sum(of[to], share); }
};

/// The registers as a parameter takes a step; `Moving` describes them.
struct Motion {
  std::span<const Complex> values;
  std::span<const Complex> nearby;
  std::span<Jet> jets;
  double step = 0;
};

struct BigPass;

/// An operation on many numbers at once. Its derivatives are those at the point of its last `forward`.
class Block {
 public:
  Block() = default;
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  virtual ~Block() = default;

  virtual Verdict forward(std::span<const Complex> values, std::span<Complex> outputs, Replay replay) = 0;
  virtual void backward(std::span<const Complex> /*output_adjoints*/, Adjoints /*adjoints*/) {}
  virtual void push_forward(const Motion& /*motion*/, std::span<Jet> /*outputs*/) {}
  /// `forward` in 256 bits. False if that cannot be done.
  virtual bool forward_big(std::span<const BigComplex> /*values*/, std::span<BigComplex> /*outputs*/,
                           const BigPass& /*pass*/) {
    return false;
  }
  /// How long such passes may take to tell whether what looks like zero is.
  [[nodiscard]] virtual double seconds_for_zeros(std::span<const Complex> /*values*/) const { return 0; }
  [[nodiscard]] virtual bool is_smooth() const { return true; }
  /// Whether doubles may take a small eigenvalue for 0 here, and so miss its slope in every rounding.
  [[nodiscard]] virtual bool may_drop_eigenvalues() const { return false; }
  /// Whether cancellation may have cost an output some of its six digits.
  [[nodiscard]] virtual bool is_doubtful() const { return false; }
  /// About the most by which cancellation has moved an output.
  [[nodiscard]] virtual double noise() const { return 0; }
  /// The size that a certain event has among the outputs, if they are probabilities.
  [[nodiscard]] virtual double unit() const { return 0; }
  /// Adds to the adjoints of the inputs about as much as cancellation leaves in what `backward` adds.
  virtual void add_noise(std::span<const Complex> /*output_adjoints*/, Adjoints /*adjoints*/) {}
  /// Whether `backward` is only an estimate, and there is no `push_forward`.
  [[nodiscard]] virtual bool is_estimated() const { return false; }
  /// Whether the outputs are affine in the inputs, given which registers vary.
  [[nodiscard]] virtual bool is_affine(const std::vector<bool>& /*varies*/) const { return false; }
  /// As `Tape::cost`. The default suits a few operations for each number.
  [[nodiscard]] virtual double cost() const { return 40 * static_cast<double>(inputs.size() + output_count); }

  /// These may include `fixed`.
  std::vector<Register> inputs;
  std::size_t output_count = 0;
  /// Outputs are shaken by their registers, or those of two like blocks would keep their difference.
  Register first_output = fixed;
  bool has_real_outputs = false;
  enum class Role : std::uint8_t { computes, checks_table, asks_engine } role = Role::computes;
};

/// While one lives, this thread's guards are those of a precondition. They say where an expression is
/// defined, and do not choose its value.
class Precondition {
 public:
  Precondition() { ++depth_; }
  Precondition(const Precondition&) = delete;
  Precondition& operator=(const Precondition&) = delete;
  ~Precondition() { --depth_; }
  static bool is_open() { return depth_ > 0; }

 private:
  static inline thread_local std::size_t depth_ = 0;
};

class Tape {
 public:
  explicit Tape(std::span<const double> point);

  // Recording
  [[nodiscard]] Term input(std::size_t position) const { return term(static_cast<Register>(position + 1)); }
  /// With this input as its real part, and the next as its imaginary one.
  Term complex_input(std::size_t position);
  [[nodiscard]] Term term(Register source) const { return {values_[source], source}; }
  /// An operation that constants decide is not recorded. The result of a guard is a constant.
  Term record(Scalar scalar, Term a, Term b = {});
  /// Runs the block, and gives its outputs. Throws a `value` error if it does not hold.
  std::vector<Term> record(std::unique_ptr<Block> block);
  void pin(Register source);
  /// A constant that is not folded, so that what is done to it is recorded.
  Term hold(Complex constant) {
    return {constant, held_.emplace_back(add_register(constant, constant.imag() == 0))};
  }
  /// Whether it is real wherever the tape holds.
  [[nodiscard]] bool is_real(Term term) const;
  /// Lets `finish` drop the checks of tables, with all that only they need.
  void skip_table_checks() { checks_tables_ = false; }
  /// Ends the recording, after which traced values are constants.
  void finish(std::vector<Term> outputs);
  [[nodiscard]] bool is_recording() const { return is_recording_; }
  /// Of two tapes that are recording, the later one is inside the other.
  [[nodiscard]] bool is_later_than(const Tape& other) const { return serial_ > other.serial_; }

  // Replaying
  Verdict replay(std::span<const double> point, Replay replay = Replay::strict);
  /// The same for an affine tape, which needs no checks and only what its outputs depend on.
  void replay_outputs(std::span<const double> point);
  [[nodiscard]] std::span<const Complex> values() const { return values_; }
  /// The inputs of the last replay, or else of the recording.
  [[nodiscard]] std::vector<double> point() const;
  /// Whether one of the first so many registers is an answer of the engine.
  [[nodiscard]] bool asks_engine_before(std::size_t registers) const;
  [[nodiscard]] std::span<const Term> outputs() const { return outputs_; }
  void read_outputs(std::vector<Complex>& outputs) const;
  /// The gradient of the real part of the outputs times the conjugates of `weights`, for the first inputs.
  void pull_back(std::span<const Complex> weights, std::span<double> gradient);
  /// After `pull_back`, about how far cancellation inside the blocks has moved that sum.
  [[nodiscard]] double noise() const;
  /// After `pull_back`, the largest slope of that sum by a probability.
  [[nodiscard]] double amplification() const;
  /// After `pull_back`, sets to zero the entries of its gradient that are no more than such cancellation.
  void drop_rounding(std::span<double> gradient);
  /// The jets of the outputs as one input goes up or down, or nothing if one jumps. `nearby` has the
  /// `values()` after a finite `step`, whose sign says which; where all is smooth, they may be the present
  /// ones.
  std::optional<std::vector<Jet>> push_forward(std::size_t input, double step,
                                               std::span<const Complex> nearby);

  /// For each input, whether it reaches a place that is not smooth at this point, or a guard that is tied.
  [[nodiscard]] std::vector<bool> inputs_at_kinks() const;
  [[nodiscard]] std::vector<bool> pinned_inputs() const;
  [[nodiscard]] bool has_pins() const { return !is_pinned_.empty(); }
  /// Whether it has an operation or a guard that makes a kink where its operands are tied.
  [[nodiscard]] bool may_have_kinks() const;
  /// For each input, whether an output is computed from it.
  [[nodiscard]] std::vector<bool> live_inputs() const;
  [[nodiscard]] double seconds_for_zeros() const;
  /// Marks a probability or a mean that has been divided by its evidence.
  void mark_conditional(Term term) {
    if (term.source != fixed) conditionals_.push_back(term.source);
  }
  /// Whether one of those is nearly 1 or -1, so that its slopes are those of a rare event.
  [[nodiscard]] bool is_nearly_certain() const;
  /// Whether its arithmetic cancels at this point, and so may have lost digits that the evaluator keeps.
  [[nodiscard]] bool loses_digits() const;
  /// The most by which a sum that comes before an answer of the engine magnifies the rounding of its terms,
  /// or 1 if none does so by much.
  [[nodiscard]] double loss_in_tables() const;
  [[nodiscard]] bool has_entropies() const;
  [[nodiscard]] bool may_drop_eigenvalues() const;
  /// Whether a number that is not zero has become too small for a double.
  [[nodiscard]] bool underflows() const;
  /// The first operation or guard that keeps the outputs from being affine in the inputs wherever they are
  /// defined.
  [[nodiscard]] std::optional<Op> first_nonlinear() const;
  [[nodiscard]] bool is_at_branch_point() const;
  /// Whether a root that is at its branch point is no longer real in these nearby `values()`.
  [[nodiscard]] bool has_imaginary_root(std::span<const Complex> nearby) const;
  [[nodiscard]] bool is_doubtful() const;
  [[nodiscard]] bool is_estimated() const;
  /// The rough nanoseconds of one replay and one `pull_back`.
  [[nodiscard]] double cost() const;

 private:
  friend std::optional<std::vector<BigComplex>> replay_big(const Tape& tape, std::span<const BigFloat> point,
                                                           BigPass pass);

  /// A block's `a` is its position in `blocks_`, and its outputs start at `result`. A guard's `result` keeps
  /// what it decided.
  struct Instruction {
    Scalar scalar;
    Register a;
    Register b;
    Register result;
    /// Whether an output of the tape depends on it.
    bool is_live = false;
    bool is_precondition = Precondition::is_open();
  };

  /// Runs backwards from `adjoints_`. `visit(block, its first output)` says whether a block takes its usual
  /// step.
  template <class Visit>
  void run_backwards(const Visit& visit);
  [[nodiscard]] bool is_at_branch_point(const Instruction& instruction) const;
  [[nodiscard]] double loss_at(const Instruction& instruction) const;
  /// For `Replay::with_shaken_tables`, just after the instruction has run.
  void shake_loss(const Instruction& instruction);
  /// The largest product of a block's `measure` and the adjoint of one of its outputs.
  [[nodiscard]] double largest_weighted(double (Block::*measure)() const) const;
  Register add_register(Complex value, bool is_real);
  /// Marks the operands of each instruction that is chosen or has a marked result, from the last to the
  /// first.
  template <class Choose>
  std::vector<bool> mark_upstream(std::vector<bool> marks, const Choose& choose) const;
  template <class Choose>
  std::vector<bool> inputs_reaching(const Choose& choose) const;
  [[nodiscard]] std::size_t result_count(const Instruction& instruction) const;

  std::uint64_t serial_;
  std::size_t input_count_;
  std::vector<Complex> values_;
  std::vector<bool> is_real_;
  std::vector<bool> is_pinned_;
  std::vector<Register> held_;
  std::vector<Register> conditionals_;
  /// Each x, under 1 - x.
  std::unordered_map<Register, Register> complements_;
  std::vector<Instruction> code_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Term> outputs_;
  std::vector<Complex> adjoints_;
  /// The place in `code_` of the first block that asks the engine, and all of those.
  std::size_t first_answer_ = 0;
  std::vector<Instruction> answers_;
  bool is_recording_ = true;
  bool checks_tables_ = true;
};

}  // namespace qpn::tracing
