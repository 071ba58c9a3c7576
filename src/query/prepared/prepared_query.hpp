#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "language/elaborate/program.hpp"
#include "query/subject.hpp"

namespace qpn {

/// What the callback of a `PreparedQuery` works with.
class Tracer {
 public:
  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  /// The query's inputs at the point that is being traced. A box is bound with `scope.with(name, input,
  /// true)`.
  [[nodiscard]] virtual std::span<const Value> inputs() const = 0;
  /// Instantiates a net, of which `Subject::value` then evaluates expressions.
  virtual Subject& subject(const syntax::NetRef& net, const Scope& scope) = 0;
  virtual Subject& subject(const Callee& net, std::span<const Value> arguments) = 0;
};

/// Some expressions about nets, as a function of real numbers that is elaborated once and evaluated often.
///
/// An *input* is a real number, a list or matrix of them, or the `Instance` of a box. A *point* has the
/// numbers of all inputs in order, the last index varying fastest. Those of a box follow its
/// `Table::entries`, in the form that they have there: each probability, or the real and then the imaginary
/// part of each entry of each Kraus operator or Choi matrix. The caller keeps a box a Q-cpt; that is not
/// checked.
///
/// A gradient has the layout of a point. It is that of a function which agrees with the outputs wherever all
/// boxes are Q-cpts, so its part across those constraints means nothing.
class PreparedQuery {
 public:
  /// Gives the outputs: numbers, or lists of them. It is called again whenever a point changes the structure,
  /// by one thread at a time.
  using Trace = std::function<std::vector<Value>(Tracer&)>;

  struct Options {
    /// With `any`, an output is what one contraction in doubles gives, which suits a search. With `six`,
    /// small probabilities are found again by the `Engine`.
    Digits digits;
    /// Roughly how often it will be evaluated, which says how long a search for a plan is worth.
    double evaluations;
  };

  /// `inputs` give the shapes, and the point `start()`. Nothing is traced before the first `evaluate`.
  PreparedQuery(Program& program, Engine& engine, std::vector<Value> inputs, Trace trace,
                Options options = {Digits::any, 1000});
  PreparedQuery(PreparedQuery&&) noexcept;
  PreparedQuery& operator=(PreparedQuery&&) noexcept;
  ~PreparedQuery();

  /// The same query for another thread, which has its own engine. While copies run, the program must be used
  /// through them alone.
  [[nodiscard]] PreparedQuery copy(Engine& engine) const;

  [[nodiscard]] std::span<const double> start() const;

  /// The numbers of all outputs in order, valid until the next call. An error of the net or of an expression
  /// at this point is thrown as an `Error`, and is not reported to the program's diagnostics.
  std::span<const Complex> evaluate(std::span<const double> point);
  /// The same, but with none in place of an error that is not a `limit`. That is often found much sooner.
  std::span<const Complex> evaluate_if_defined(std::span<const double> point);
  /// The outputs of the last `evaluate`, in their shapes.
  [[nodiscard]] std::vector<Value> outputs() const;

  /// For optimizers: writes the gradient of the sum of `weights[i] * re(output number i)` at the last point
  /// evaluated. At a kink it is that of one side, and where the slope is infinite it is large.
  void gradient(std::span<const double> weights, std::span<double> result);
  /// False if an input is read in a way that has no gradient, as an index or a size is.
  [[nodiscard]] bool has_gradient() const;
  [[nodiscard]] bool may_have_kinks() const;
  /// The rough nanoseconds of an `evaluate` and a `gradient` like the last: counted, and not timed.
  [[nodiscard]] double cost() const;

  /// The derivative of each output number by each of the point's first `count` numbers, the latter varying
  /// fastest, at the last point evaluated. It is one-sided at an edge, and a `value` error where there is
  /// none.
  std::vector<Complex> jacobian(std::size_t count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace qpn
