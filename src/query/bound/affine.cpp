// An expression is evaluated once, on a tape. Each probability, mean or state that depends on the unknown
// enters as a functional from the environment. The tape then shows whether only linear operations were done
// with them, and its reverse pass sums them with their coefficients.

#include "query/bound/affine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/scoped_value.hpp"
#include "engine/weights.hpp"
#include "language/trace/recording.hpp"
#include "language/value/convert.hpp"
#include "language/value/operator_sum.hpp"
#include "language/value/operators.hpp"
#include "language/value/series.hpp"
#include "query/digits/components.hpp"
#include "query/inquiry.hpp"

namespace qpn::bound {
namespace {

/// Coefficients this much smaller than the largest are taken for rounding, when a functional should be
/// constant.
constexpr double negligible_share = 1e-12;

double at_stand_in(const Scenario& scenario, const Functional& functional) {
  double value = functional.constant;
  for (const auto& term : functional.terms) value += term.value * StandIn::coordinate(scenario, term.index);
  return value;
}

/// A sum of multiples of functionals, in which terms that cancel leave only their errors.
class Combination {
 public:
  explicit Combination(std::size_t coordinates) : totals_(coordinates) {}

  void add(double factor, const Functional& functional) {
    const double rounding = add_up_exactly({&factor, 1}) ? 0 : coefficient_rounding;
    error_ += std::abs(factor) * (functional.error + rounding * functional.size());
    for (const auto& term : functional.terms) {
      auto& total = totals_[term.index];
      if (total == 0) touched_.push_back(term.index);
      Sum sum;
      sum.add(total);
      sum.add(factor, term.value);
      total = flush(sum.value(), std::abs(total) / 16);
      error_ += sum.error() + std::abs(sum.value() - total);
    }
  }

  /// Leaves it empty.
  Functional take(double constant) {
    std::ranges::sort(touched_);
    std::vector<Term> terms;
    for (const auto index : std::exchange(touched_, {}))
      if (totals_[index] != 0) terms.push_back({index, std::exchange(totals_[index], 0)});
    return {constant, std::move(terms), std::exchange(error_, 0)};
  }

 private:
  std::vector<double> totals_;
  std::vector<std::size_t> touched_;
  double error_ = 0;
};

/// The tape's one input scales the stand-in, so at 0 only the constants are left.
class FunctionalBlock : public tracing::Block {
 public:
  FunctionalBlock(std::vector<Functional> functionals, const Scenario& scenario, tracing::Register scale,
                  Combination& total)
      : functionals_(std::move(functionals)), scenario_(scenario), total_(total) {
    inputs = {scale};
    output_count = functionals_.size();
    has_real_outputs = true;
  }

  tracing::Verdict forward(std::span<const Complex> values, std::span<Complex> outputs,
                           tracing::Replay) override {
    for (std::size_t i = 0; i < outputs.size(); ++i)
      outputs[i] =
          values[inputs[0]] == 0.0 ? functionals_[i].constant : at_stand_in(scenario_, functionals_[i]);
    return tracing::Verdict::holds;
  }
  void backward(std::span<const Complex> output_adjoints, tracing::Adjoints /*adjoints*/) override {
    for (std::size_t i = 0; i < output_adjoints.size(); ++i)
      if (output_adjoints[i].real() != 0) total_.add(output_adjoints[i].real(), functionals_[i]);
  }
  [[nodiscard]] bool is_affine(const std::vector<bool>& /*varies*/) const override { return true; }

 private:
  std::vector<Functional> functionals_;
  const Scenario& scenario_;
  Combination& total_;
};

std::string_view cause_of(tracing::Op op) {
  if (op == tracing::Op::multiply) return "multiplies two numbers that depend";
  if (op == tracing::Op::divide) return "divides by a number that depends";
  if (tracing::Scalar(op).is_guard()) return "tests or rounds a number that depends";
  return "takes a nonlinear function of something that depends";
}

/// The net with the stand-in, whose forms give numbers on a tape.
class AffineSubject : public Subject {
 public:
  AffineSubject(Subject& plain, const NetType& type, Environment& environment)
      : Subject(plain.net, plain.engine, plain.random),
        type_(type),
        environment_(environment),
        total_(type.scenario.coordinates()) {}

  struct Parts {
    Functional real, imaginary;
  };
  /// A pair of functionals for each number in what `evaluate` gives.
  std::vector<Parts> linearize(Span span, const std::function<Value()>& evaluate) {
    fixed_count_ = 0;
    auto all = traced_parts(span, evaluate);
    // What the unknown cannot reach may pass through any function, so its errors are found by trial.
    const ScopedValue moving(moves_fixed_, true);
    const auto moved = fixed_count_ > 0 ? traced_parts(span, evaluate) : std::vector<Parts>();
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (const auto part : {&Parts::real, &Parts::imaginary}) {
        auto& functional = all[i].*part;
        if (i < moved.size()) {
          total_.add(1, functional);
          total_.add(-1, moved[i].*part);
          functional.error += total_.take(functional.constant - (moved[i].*part).constant).size();
        }
        if (!std::isfinite(functional.size()))
          throw Error(Code::value, span, "the result is not a finite number");
        if (functional.error > 1e-6 * std::max(all[i].real.size() + all[i].imaginary.size(), 1.0))
          throw Error(Code::imprecise, span,
                      "this subtracts numbers that are so near that its coefficients lack digits")
              .hint("ask for the small quantity itself, as `P(not A)` for `1 - P(A)`");
      }
    }
    return all;
  }

  Value form(const syntax::Expr& expr, const Scope& scope) override {
    const auto& call = *expr.as<syntax::Call>();
    const auto name = call.callee.text.text();
    if (name != "P" && name != "E" && name != "state")
      throw Error(Code::query, fmt::format("`{}` is not affine in `{}`", name, type_.title))
          .hint("a bound takes sums of multiples of `P`, `E` and `state`; `maximize` takes any objective");
    // The ordinary form finds the mistakes, and has the shape of the answer.
    auto ordinary = Subject::form(expr, scope);
    Inquiry inquiry(*this, call.form ? std::span(call.form->conditions) : std::span<const syntax::Expr>(),
                    scope);
    const auto evidence = constant_evidence(inquiry, expr.span);
    const auto items = name == "P" ? probabilities(inquiry, call, scope, evidence)
                       : name == "E"
                           ? Rows(means(inquiry, evaluator.evaluate(call.arguments[0], scope), evidence))
                           : states(inquiry, bare_names(*this, call.arguments, scope), evidence);
    if (!items) {
      auto numbers = components_of(ordinary);
      for (double& number : numbers) number = fixed(number, std::ranges::min(evidence, std::less<>()));
      return with_components(ordinary, numbers);
    }
    const tracing::Recording recording(tape_);
    const auto terms = recording.terms(Value::list(*items));
    const auto agrees = [](const tracing::Term& term, Complex number) {
      return std::abs(term.value - number) <= 1e-6 * (1 + std::abs(number));
    };
    invariant(std::ranges::equal(terms, tracing::numbers_in(ordinary), agrees),
              "a form's coefficients give its value for a net of the type");
    return recording.like(ordinary, terms);
  }

 private:
  /// One value for each row of a form's table; nothing if the unknown cannot reach it.
  using Rows = std::optional<std::vector<Value>>;

  /// A number that does not depend on the unknown. In the trial it is moved by a few times its error.
  double fixed(double number, Weight divisor) {
    const double error = environment_.error_of({number}, divisor);
    if (error == 0) return number;
    const auto count = static_cast<double>(++fixed_count_);
    return moves_fixed_ ? number - std::copysign(error, number) * (3 + 2 * scatter(count, 1)) : number;
  }

  std::vector<Parts> traced_parts(Span span, const std::function<Value()>& evaluate) {
    tape_ = std::make_shared<tracing::Tape>(std::array{1.0});
    const auto outputs = tracing::Recording(tape_).terms(Evaluator::located(span, evaluate));
    tape_->finish(outputs);
    if (const auto op = tape_->first_nonlinear())
      throw Error(Code::query, span,
                  fmt::format("this is not affine in `{}`: it {} on it", type_.title, cause_of(*op)))
          .hint("a bound takes sums of multiples of `P`, `E` and `state`; `maximize` takes any objective");
    tape_->replay_outputs(std::array{0.0});
    std::vector<Complex> constants, weights(outputs.size());
    tape_->read_outputs(constants);
    std::vector<Parts> all;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const auto part_for = [&](Complex weight, double constant) {
        const ScopedValue chosen(weights[i], weight);
        tape_->pull_back(weights, {});
        return total_.take(constant);
      };
      all.push_back({part_for(1, constants[i].real()), {constants[i].imag()}});
      if (!tape_->is_real(outputs[i])) all.back().imaginary = part_for({0, 1}, constants[i].imag());
    }
    return all;
  }

  std::vector<Value> record(std::vector<Functional> functionals) {
    std::vector<bool> is_fixed;
    is_fixed.reserve(functionals.size());
    for (const auto& functional : functionals) is_fixed.push_back(functional.terms.empty());
    std::vector<Value> values;
    for (const auto& term : tape_->record(std::make_unique<FunctionalBlock>(
             std::move(functionals), type_.scenario, tape_->input(0).source, total_)))
      values.push_back(is_fixed[values.size()] ? Value(fixed(term.value.real(), {1}))
                                               : tracing::Recording(tape_).number(term));
    return values;
  }

  std::vector<Weight> constant_evidence(Inquiry& inquiry, Span span) {
    auto evidence = inquiry.joint();
    if (!environment_.influences(inquiry.question, inquiry.given)) return evidence;
    for (const auto& functional : environment_.weights(inquiry.question, inquiry.given, {}, evidence))
      if (!is_constant(type_.scenario, functional, negligible_share * functional.largest_term()))
        throw Error(Code::query, span,
                    fmt::format("this is not affine in `{}`: the probability of its conditions depends on it",
                                type_.title))
            .hint("ask for the joint probability, and fix that of the conditions after `given`");
    return evidence;
  }

  /// For each value of `leading` and then of the bare conditions.
  std::optional<std::vector<Functional>> weights(Inquiry& inquiry, std::vector<NameId> leading,
                                                 std::span<const NameId> qubits,
                                                 std::span<const Weight> evidence) {
    leading.insert(leading.end(), inquiry.given.begin(), inquiry.given.end());
    if (!environment_.influences(inquiry.question, leading) && !environment_.influences({}, qubits))
      return std::nullopt;
    return environment_.weights(inquiry.question, leading, qubits, evidence);
  }

  Rows probabilities(Inquiry& inquiry, const syntax::Call& call, const Scope& scope,
                     std::span<const Weight> evidence) {
    std::vector<NameId> bare;
    for (const auto& target : call.arguments) {
      const auto item = item_of(*this, target, scope);
      bare.insert(bare.end(), item.bare.begin(), item.bare.end());
      inquiry.assume(item);
    }
    auto functionals = weights(inquiry, bare, {}, evidence);
    return functionals ? Rows(record(std::move(*functionals))) : std::nullopt;
  }

  Rows states(Inquiry& inquiry, const std::vector<NameId>& qubits, std::span<const Weight> evidence) {
    auto functionals = weights(inquiry, {}, qubits, evidence);
    return functionals ? Rows(record_matrices(std::move(*functionals), inquiry.rows_of(qubits)))
                       : std::nullopt;
  }

  /// The entries of some Hermitian matrices, from their coordinates.
  std::vector<Value> record_matrices(std::vector<Functional> functionals, std::size_t size) {
    const auto coordinates = record(std::move(functionals));
    std::vector<Value> entries;
    for (std::size_t index = 0; index < coordinates.size(); ++index) {
      const auto i = index / size % size, j = index % size, first = index - i * size - j;
      const auto lower = first + std::max(i, j) * size + std::min(i, j);
      const auto upper = first + std::min(i, j) * size + std::max(i, j);
      const Complex unit(0, i == j ? 0 : i > j ? 1 : -1);
      entries.push_back(
          apply(Operator::add, coordinates[lower], apply(Operator::multiply, coordinates[upper], unit)));
    }
    return entries;
  }

  std::vector<Value> means(Inquiry& inquiry, const Value& value, std::span<const Weight> evidence) {
    std::vector<Value> totals(evidence.size(), value);
    if (!value.is_symbolic()) return totals;
    if (value.is_list()) {
      std::vector<ListBuilder> lists(totals.size());
      for (std::size_t i = 0; i < value.size(); ++i) {
        const auto items = means(inquiry, value.at(i), evidence);
        for (std::size_t row = 0; row < lists.size(); ++row) lists[row].add(items[row]);
      }
      for (std::size_t row = 0; row < lists.size(); ++row) totals[row] = std::move(lists[row]).finish();
      return totals;
    }
    std::vector<std::optional<Value>> sums(totals.size());
    if (has_operators(value)) {
      for (const auto& term : operator_terms(value))
        add_term(inquiry, term->weight, 1.0, term->factors, evidence, sums);
    } else if (value.object<Series>() != nullptr) {
      for (const auto& term : terms_of(value))
        add_term(inquiry, term.value, term.coefficient, {}, evidence, sums);
    } else {
      add_term(inquiry, value, 1.0, {}, evidence, sums);
    }
    for (std::size_t row = 0; row < sums.size(); ++row) totals[row] = sums[row].value_or(0.0);
    return totals;
  }

  /// Adds the mean of `coefficient * random * factors` to the sum of each row.
  void add_term(Inquiry& inquiry, const Value& random, const Value& coefficient,
                std::span<const OperatorSum::Factor> factors, std::span<const Weight> evidence,
                std::span<std::optional<Value>> sums) {
    const ScopedValue own_boxes(inquiry.question, inquiry.question);
    const auto derived = inquiry.derive(random);
    const auto shares = shares_of(inquiry, derived.name, factors, evidence);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      // The ordinary form has seen to it that what is no number cannot occur.
      const auto& cell = derived.cells[i / sums.size()];
      if (cell.is_symbolic() || cell.word() != nullptr) continue;
      const auto part = apply(Operator::multiply, apply(Operator::multiply, cell, coefficient), shares[i]);
      auto& sum = sums[i % sums.size()];
      sum = sum ? apply(Operator::add, *sum, part) : part;
    }
  }

  /// For each value of a name and then of the bare conditions, its probability times the mean of the factors.
  std::vector<Value> shares_of(Inquiry& inquiry, NameId name, std::span<const OperatorSum::Factor> factors,
                               std::span<const Weight> evidence) {
    std::vector<Value> shares;
    std::vector<NameId> names{name}, qubits;
    if (factors.empty()) {
      if (auto functionals = weights(inquiry, names, {}, evidence)) return record(std::move(*functionals));
      for (const auto weight : inquiry.joint(names)) {
        const auto divisor = evidence[shares.size() % evidence.size()];
        shares.emplace_back(fixed(to_double(weight / divisor), divisor));
      }
      return shares;
    }
    auto product = Matrix::identity(1);
    for (const auto& factor : factors) {
      product = kron(product, as_square(factor.matrix));
      for (const auto qubit : factor.names) qubits.push_back(NameId(qubit.id));
    }
    names.insert(names.end(), inquiry.given.begin(), inquiry.given.end());
    const auto transposed = transpose(product).entries;
    const auto entries =
        record_matrices(environment_.weights(inquiry.question, names, qubits, evidence), product.rows);
    shares.resize(entries.size() / transposed.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      auto& share = shares[i / transposed.size()];
      share = apply(Operator::add, share,
                    apply(Operator::multiply, entries[i], transposed[i % transposed.size()]));
    }
    return shares;
  }

  const NetType& type_;
  Environment& environment_;
  Combination total_;
  std::shared_ptr<tracing::Tape> tape_;
  /// How many `fixed` numbers have had an error.
  std::size_t fixed_count_ = 0;
  bool moves_fixed_ = false;
};

}  // namespace

Problem affine_problem(const syntax::Search& search, const Scope& scope, const NetType& type,
                       Environment& environment, Subject& subject) {
  const auto& scenario = type.scenario;
  AffineSubject affine(subject, type, environment);
  auto objective = affine.linearize(search.objective.span, [&] {
    auto shown = affine.value(search.objective, scope);
    if (!shown.is_number()) throw expected("one number to bound", shown.plain());
    return shown;
  })[0];
  const auto is_negligible = [&](const Functional& part, const Functional& whole) {
    const double unit = part.terms.empty() ? 1 : std::min(whole.size(), 1.0);
    return std::abs(at_stand_in(scenario, part)) <= tolerance * unit &&
           (part.terms.empty() || is_constant(scenario, part, negligible_share * whole.largest_term()));
  };
  if (!is_negligible(objective.imaginary, objective.real))
    throw Error(Code::value, search.objective.span, "this is not a real number for every net")
        .hint("take its `re(...)` or its `im(...)`");

  Problem problem{scenario, std::move(objective.real)};
  for (const auto& constraint : search.constraints) {
    const auto& chain = *constraint.as<syntax::Chain>();
    const bool is_equality = chain.operators[0] == Operator::equal;
    const std::size_t larger = chain.operators[0] == Operator::less_equal ? 1 : 0;
    for (auto& parts : affine.linearize(constraint.span, [&] {
           const auto side = affine.value(chain.operands[larger], scope);
           return apply(Operator::subtract, side, affine.value(chain.operands[1 - larger], scope));
         })) {
      if (!is_negligible(parts.imaginary, parts.real)) {
        if (!is_equality)
          throw Error(Code::value, constraint.span, "these sides are not real numbers for every net");
        problem.constraints.push_back({std::move(parts.imaginary), true});
      }
      if (!is_negligible(parts.real, parts.real))
        problem.constraints.push_back({std::move(parts.real), is_equality});
    }
  }
  return problem;
}

}  // namespace qpn::bound
