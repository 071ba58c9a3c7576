#include "language/trace/tape.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <utility>

#include "base/diagnostic.hpp"
#include "language/value/value.hpp"

namespace qpn::tracing {
namespace {

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
}

bool is_constant(Term term, double value) { return term.source == fixed && term.value == value; }

/// The result of an operation that a 0 or a 1 makes trivial. This keeps the zeros of a matrix constant.
std::optional<Term> folded(Op op, Term a, Term b) {
  if (op == Op::add && is_constant(a, 0)) return b;
  if ((op == Op::add || op == Op::subtract || op == Op::shift) && is_constant(b, 0)) return a;
  if (op == Op::multiply && (is_constant(a, 0) || is_constant(b, 0))) return Term();
  if (op == Op::multiply && is_constant(a, 1)) return b;
  if ((op == Op::multiply || op == Op::divide || op == Op::power) && is_constant(b, 1)) return a;
  if (op == Op::power && is_constant(b, 0)) return Term(1);
  return std::nullopt;
}

bool any_marked(const std::vector<bool>& marks, std::size_t first, std::size_t count) {
  for (auto at = first; at < first + count; ++at)
    if (marks[at]) return true;
  return false;
}

Error not_finite() { return {Code::value, "the result is not a finite number"}; }

}  // namespace

double generic_weight(std::size_t position) {
  constexpr double golden = 0.618033988749895;
  constexpr std::size_t prime = 1'000'003;
  const double multiple = golden * static_cast<double>((position + 1) * (position + 1) % prime);
  return 0.5 + (multiple - std::floor(multiple)) / 2;
}

Tape::Tape(std::span<const double> point) : serial_(next_serial()), input_count_(point.size()) {
  add_register(0, true);
  for (const double number : point) add_register(number, true);
}

Register Tape::add_register(Complex value, bool is_real) {
  check_size(static_cast<double>(values_.size() + 1));
  values_.push_back(value);
  is_real_.push_back(is_real);
  return static_cast<Register>(values_.size() - 1);
}

bool Tape::is_real(Term term) const {
  return term.source == fixed ? term.value.imag() == 0 : is_real_[term.source];
}

Term Tape::record(Scalar scalar, Term a, Term b) {
  const auto value = compute(scalar, a.value, b.value);
  if (!is_known(value)) throw not_finite();
  if (a.source == fixed && b.source == fixed) return value;
  if (const auto trivial = folded(scalar.op, a, b)) return *trivial;
  if (is_real(a) && (scalar.op == Op::real || scalar.op == Op::conjugate)) return a;
  if (is_real(a) && scalar.op == Op::imaginary) return {};
  // A product is quicker than a power, and is known to be real.
  if (scalar.op == Op::power && is_constant(b, 2)) return record(Op::multiply, a, a);
  // So `flip(1 - p)` keeps the digits of p.
  const bool is_complement = scalar.op == Op::subtract && is_constant(a, 1);
  if (is_complement && complements_.contains(b.source)) return term(complements_.at(b.source));
  const auto place = [&](Term term) {
    return term.source != fixed || term.value == 0.0 ? term.source : add_register(term.value, is_real(term));
  };
  const Register first = place(a), second = place(b);
  // A root or a logarithm that is real around this point is taken to be real, which `replay` guards.
  const bool is_real_here = is_real(a) && is_real(b) && value.imag() == 0 &&
                            is_smooth(scalar, a.value, b.value) &&
                            (b.source == fixed || (a.source == fixed && a.value.real() > 0));
  const Register result = add_register(value, is_real_here || is_always_real(scalar, is_real(a), is_real(b)));
  code_.push_back({scalar, first, second, result});
  if (is_complement) complements_.emplace(result, b.source);
  return {value, scalar.is_guard() ? fixed : result};
}

std::vector<Term> Tape::record(std::unique_ptr<Block> block) {
  std::vector<Complex> outputs(block->output_count);
  if (block->forward(values_, outputs, Replay::strict) != Verdict::holds) throw not_finite();
  const auto first = block->first_output = static_cast<Register>(values_.size());
  std::vector<Term> terms;
  terms.reserve(outputs.size());
  for (const auto output : outputs) terms.emplace_back(output, add_register(output, block->has_real_outputs));
  code_.push_back({Op::block, static_cast<Register>(blocks_.size()), fixed, first});
  blocks_.push_back(std::move(block));
  return terms;
}

Term Tape::complex_input(std::size_t position) {
  return record(Op::add, input(position), record(Op::multiply, Complex(0, 1), input(position + 1)));
}

void Tape::pin(Register source) {
  is_pinned_.resize(values_.size());
  if (!is_pinned_[source]) record(Op::pin, term(source));
  if (!Precondition::is_open()) is_pinned_[source] = true;
}

std::size_t Tape::result_count(const Instruction& instruction) const {
  return instruction.scalar.op == Op::block ? blocks_[instruction.a]->output_count : 1;
}

template <class Choose>
std::vector<bool> Tape::mark_upstream(std::vector<bool> marks, const Choose& choose) const {
  for (auto at = code_.rbegin(); at != code_.rend(); ++at) {
    if (!any_marked(marks, at->result, result_count(*at)) && !choose(*at)) continue;
    if (at->scalar.op == Op::block) {
      for (const auto input : blocks_[at->a]->inputs) marks[input] = true;
    } else {
      marks[at->a] = true;
      marks[at->b] = true;
    }
  }
  return marks;
}

template <class Choose>
std::vector<bool> Tape::inputs_reaching(const Choose& choose) const {
  if (std::ranges::none_of(code_, choose)) return std::vector<bool>(input_count_);
  const auto marks = mark_upstream(std::vector<bool>(values_.size()), choose);
  return {marks.begin() + 1, marks.begin() + 1 + static_cast<std::ptrdiff_t>(input_count_)};
}

void Tape::finish(std::vector<Term> outputs) {
  outputs_ = std::move(outputs);
  is_recording_ = false;
  std::vector<bool> live(values_.size());
  for (const auto& output : outputs_) live[output.source] = true;
  live = mark_upstream(std::move(live), [](const Instruction&) { return false; });
  for (auto& instruction : code_)
    instruction.is_live = any_marked(live, instruction.result, result_count(instruction));
  const auto has_role = [&](const Instruction& at, Block::Role role) {
    return at.scalar.op == Op::block && blocks_[at.a]->role == role;
  };
  if (!checks_tables_) {
    const auto decides = [&](const Instruction& at) {
      return at.scalar.is_guard() || (result_count(at) == 0 && !has_role(at, Block::Role::checks_table));
    };
    const auto needed = mark_upstream(std::move(live), decides);
    std::erase_if(code_, [&](const Instruction& at) {
      return !decides(at) && !any_marked(needed, at.result, result_count(at));
    });
  }
  first_answer_ = std::ranges::find_if(
                      code_, [&](const Instruction& at) { return has_role(at, Block::Role::asks_engine); }) -
                  code_.begin();
  std::ranges::copy_if(code_, std::back_inserter(answers_),
                       [&](const Instruction& at) { return has_role(at, Block::Role::asks_engine); });
}

Verdict Tape::replay(std::span<const double> point, Replay replay) {
  std::ranges::copy(point, values_.begin() + 1);
  Complex* const values = values_.data();
  const bool checks = replay != Replay::off_branch_points && replay != Replay::normalization;
  const auto code = std::span(code_).subspan(replay == Replay::shaken ? first_answer_ : 0);
  for (const Instruction& instruction : code) {
    const auto& [scalar, a, b, result, is_live, is_precondition] = instruction;
    if (scalar.is_arithmetic()) {
      Complex value = compute(scalar, values[a], values[b]);
      if (scalar.op == Op::divide && replay == Replay::shaken)
        value *= 1 + shake(result) * std::numeric_limits<double>::epsilon();
      if (!is_known(value)) return Verdict::diverges;
      values[result] = value;
      if (replay == Replay::with_shaken_tables) shake_loss(instruction);
    } else if (scalar.op == Op::block) {
      auto& block = *blocks_[a];
      const auto verdict = block.forward(values_, {values + result, block.output_count}, replay);
      if (verdict != Verdict::holds) return verdict;
    } else if (!scalar.is_guard()) {
      const auto moved =
          replay == Replay::off_branch_points ? off_branch_point(scalar, values[a], values[b]) : std::nullopt;
      values[result] = compute(scalar, moved ? *moved : values[a], values[b]);
      if (!is_known(values[result]) || (values[result].imag() != 0 && is_real_[result]))
        return Verdict::diverges;
    } else if (checks && compute(scalar, values[a], values[b]) != values[result]) {
      if (replay != Replay::from_one_side || scalar.op == Op::pin || is_smooth(scalar, values[a], values[b]))
        return Verdict::diverges;
    }
  }
  return Verdict::holds;
}

std::vector<double> Tape::point() const {
  std::vector<double> numbers;
  for (const Complex& input : std::span(values_).subspan(1, input_count_)) numbers.push_back(input.real());
  return numbers;
}

bool Tape::asks_engine_before(std::size_t registers) const {
  return std::ranges::any_of(code_, [&](const Instruction& at) {
    return at.scalar.op == Op::block && blocks_[at.a]->role == Block::Role::asks_engine &&
           at.result < registers;
  });
}

void Tape::read_outputs(std::vector<Complex>& outputs) const {
  outputs.resize(outputs_.size());
  std::ranges::transform(outputs_, outputs.begin(), [&](const Term& output) {
    return output.source == fixed ? output.value : values_[output.source];
  });
}

template <class Visit>
void Tape::run_backwards(const Visit& visit) {
  const Adjoints adjoints{adjoints_};
  for (auto at = code_.rbegin(); at != code_.rend(); ++at) {
    if (!at->is_live) continue;
    if (at->scalar.op == Op::block) {
      auto& block = *blocks_[at->a];
      const auto own = adjoints.of.subspan(at->result, block.output_count);
      if (visit(block, at->result) && std::ranges::any_of(own, [](Complex z) { return z != 0.0; }))
        block.backward(own, adjoints);
    } else if (const auto& adjoint = adjoints_[at->result]; adjoint != 0.0) {
      const auto shares =
          tracing::pull_back(at->scalar, values_[at->a], values_[at->b], values_[at->result], adjoint);
      adjoints.add(at->a, shares.a);
      if (at->b != fixed) adjoints.add(at->b, shares.b);
    }
  }
}

void Tape::pull_back(std::span<const Complex> weights, std::span<double> gradient) {
  adjoints_.assign(values_.size(), 0);
  for (std::size_t i = 0; i < weights.size(); ++i) Adjoints{adjoints_}.add(outputs_[i].source, weights[i]);
  run_backwards([](Block&, Register) { return true; });
  for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] = adjoints_[i + 1].real();
}

void Tape::drop_rounding(std::span<double> gradient) {
  // The slopes of tables by their parameters are taken to be below this, or the work is not worth doing.
  constexpr double largest_slope = 1e3;
  const double bound = largest_slope * (noise() + std::numeric_limits<double>::epsilon() *
                                                      std::min(amplification(), largest_slope));
  if (std::ranges::none_of(gradient, [&](double entry) { return entry != 0 && std::abs(entry) <= bound; }))
    return;
  auto found = std::exchange(adjoints_, std::vector<Complex>(values_.size()));
  run_backwards([&](Block& block, Register first) {
    block.add_noise(std::span(found).subspan(first, block.output_count), {adjoints_});
    return block.role == Block::Role::computes;
  });
  for (std::size_t i = 0; i < gradient.size(); ++i)
    if (std::abs(gradient[i]) <= std::abs(adjoints_[i + 1].real())) gradient[i] = 0;
  adjoints_ = std::move(found);
}

double Tape::largest_weighted(double (Block::*measure)() const) const {
  double largest = 0;
  for (const auto& instruction : answers_) {
    // The last output is an exponent.
    const auto own = std::span(adjoints_).subspan(instruction.result, result_count(instruction) - 1);
    const double size = (*blocks_[instruction.a].*measure)();
    for (const auto adjoint : own)
      largest = std::max(largest, size * (std::abs(adjoint.real()) + std::abs(adjoint.imag())));
  }
  return largest;
}

double Tape::noise() const { return largest_weighted(&Block::noise); }

double Tape::amplification() const { return largest_weighted(&Block::unit); }

std::optional<std::vector<Jet>> Tape::push_forward(std::size_t input, double step,
                                                   std::span<const Complex> nearby) {
  std::vector<Jet> jets(values_.size());
  std::vector<bool> is_rough(values_.size());
  jets[input + 1].slope = std::copysign(1.0, step);
  const Motion motion{values_, nearby, jets, std::abs(step)};
  const auto moving = [&](Register at) { return Moving{values_[at], jets[at], nearby[at], is_rough[at]}; };
  const auto moves = [&](Register at) { return jets[at] != Jet() || nearby[at] != values_[at]; };
  const bool has_stepped = nearby.data() != values_.data();
  for (const auto& instruction : code_) {
    const auto& [scalar, a, b, result, is_live, is_precondition] = instruction;
    if (!is_live) continue;
    bool rough = false;
    if (scalar.op == Op::block) {
      auto& block = *blocks_[a];
      if (std::ranges::none_of(block.inputs, moves)) continue;
      block.push_forward(motion, motion.jets.subspan(result, block.output_count));
      rough = std::ranges::any_of(block.inputs, [&](Register at) { return is_rough[at]; });
    } else {
      if (!moves(a) && !moves(b)) continue;
      const auto jet = tracing::push_forward(scalar, moving(a), moving(b), values_[result], motion.step);
      if (!jet) return std::nullopt;
      jets[result] = *jet;
      rough = is_rough[a] || is_rough[b] ||
              (scalar.op == Op::power && !is_smooth(scalar, values_[a], values_[b]));
    }
    for (auto at = result; at < result + result_count(instruction); ++at) {
      // What a finite step leaves as it was is constant, whatever could not be found out about it.
      if (has_stepped && !is_known(jets[at].slope) && settled_sum(nearby[at], -values_[at]) == 0.0)
        jets[at] = {};
      is_rough[at] = rough || jets[at].half != 0.0 || !is_known(jets[at].slope);
    }
  }
  std::vector<Jet> result;
  result.reserve(outputs_.size());
  for (const auto& output : outputs_) result.push_back(jets[output.source]);
  return result;
}

std::vector<bool> Tape::inputs_at_kinks() const {
  return inputs_reaching([&](const Instruction& at) {
    if (at.scalar.is_arithmetic()) return false;
    if (at.scalar.op == Op::block) return at.is_live && !blocks_[at.a]->is_smooth();
    return (at.is_live || at.scalar.is_guard()) && !is_smooth(at.scalar, values_[at.a], values_[at.b]);
  });
}

bool Tape::may_have_kinks() const {
  return std::ranges::any_of(code_, [](const Instruction& at) {
    const auto op = at.scalar.op;
    return op == Op::less || op == Op::less_equal
               ? !at.is_precondition
               : at.is_live && (op == Op::minimum || op == Op::maximum || op == Op::absolute);
  });
}

std::vector<bool> Tape::pinned_inputs() const {
  if (!has_pins()) return std::vector<bool>(input_count_);
  return inputs_reaching([](const Instruction& at) { return at.scalar.op == Op::pin; });
}

std::vector<bool> Tape::live_inputs() const {
  return inputs_reaching([](const Instruction& at) { return at.is_live; });
}

bool Tape::is_at_branch_point(const Instruction& instruction) const {
  const auto op = instruction.scalar.op;
  return instruction.is_live && (op == Op::power || op == Op::elementary) &&
         off_branch_point(instruction.scalar, values_[instruction.a], values_[instruction.b]);
}

bool Tape::is_at_branch_point() const {
  return std::ranges::any_of(code_, [&](const Instruction& at) { return is_at_branch_point(at); });
}

bool Tape::has_imaginary_root(std::span<const Complex> nearby) const {
  return std::ranges::any_of(code_, [&](const Instruction& at) {
    return is_at_branch_point(at) && nearby[at.a].imag() == 0 && nearby[at.result].imag() != 0;
  });
}

bool Tape::is_doubtful() const { return std::ranges::any_of(blocks_, &Block::is_doubtful); }

double Tape::cost() const {
  constexpr double nanoseconds_per_instruction = 20;
  double total = nanoseconds_per_instruction * static_cast<double>(code_.size());
  for (const auto& block : blocks_) total += block->cost();
  return total;
}

bool Tape::is_estimated() const { return std::ranges::any_of(blocks_, &Block::is_estimated); }

}  // namespace qpn::tracing
