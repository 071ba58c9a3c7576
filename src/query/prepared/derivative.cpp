// `derivative(expr, p)` instantiates the net again with p traced, and takes the Jacobian of that tape. Inside
// a sweep or a search it is a block of their tape, with its own tape inside.

#include "query/prepared/derivative.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "language/elaborate/imported_model.hpp"
#include "language/trace/big_replay.hpp"
#include "language/value/convert.hpp"
#include "language/value/random.hpp"
#include "language/value/tails.hpp"
#include "query/prepared/captures.hpp"
#include "query/prepared/traced_function.hpp"
#include "query/prepared/traced_subject.hpp"

namespace qpn {
namespace {

/// What a derivative is taken by.
struct Varied {
  Symbol name;
  Value value;
  /// The net's arguments, of which it is the one at `position` or, as a list, all from there on. Without a
  /// position it is a variable around the query, or else the global `constant`.
  std::vector<Value> arguments;
  std::optional<std::size_t> position;
  bool is_rest = false;
  const Definition* constant = nullptr;
  /// Whether the word means it in the expression too.
  bool is_in_scope = false;
};

std::optional<Varied> parameter_named(const Form& form, Symbol name) {
  const auto& net = *form.subject.net;
  if (net.declaration == nullptr || net.declaration->parameter_count() == 0) return std::nullopt;
  const auto& parameters = net.declaration->syntax->parameters;
  const auto& model = net.declaration->model;
  Varied varied{.name = name, .arguments = model ? model->spread(net.arguments) : net.arguments};
  const auto found =
      std::ranges::find(parameters, name, [](const syntax::Parameter& each) { return each.name.text; });
  if (found == parameters.end()) {
    const auto inputs = model ? model->parameter(name, net.arguments) : std::nullopt;
    if (!inputs) return std::nullopt;
    varied.value = *inputs;
    varied.position = varied.arguments.size() - inputs->size();
    varied.is_rest = true;
    return varied;
  }
  const auto position = static_cast<std::size_t>(found - parameters.begin());
  varied.position = position;
  varied.value = varied.arguments[position];
  const auto& origin = form.subject.origin;
  const auto* word = origin.written != nullptr && position < origin.written->arguments.size()
                         ? origin.written->arguments[position].as<syntax::Word>()
                         : nullptr;
  const bool is_own_argument =
      word != nullptr && word->text == name && form.scope.local(name) == origin.scope.local(name);
  const bool has_meaning = form.scope.local(name) != nullptr || form.subject.has_label(name) ||
                           form.scope.globals->values.find(name, form.scope.horizon) != nullptr;
  varied.is_in_scope = is_own_argument || !has_meaning;
  return varied;
}

Varied find_varied(const Form& form) {
  const auto& written = form.targets[1];
  const auto* word = written.as<syntax::Word>();
  if (word == nullptr)
    throw Error(Code::query, written.span, "a derivative is by the name of a parameter")
        .hint("for one item of a list, write `derivative(expr, t)[i]`");
  const auto name = word->text;
  const auto& origin = form.subject.origin;
  if (auto parameter = parameter_named(form, name)) return *parameter;
  const auto* local = origin.scope.local(name);
  const bool is_hidden = form.scope.local(name) != nullptr && form.scope.local(name) != local;
  if (origin.written != nullptr && !is_hidden) {
    if (local != nullptr)
      return {.name = name, .value = *local, .is_in_scope = form.scope.local(name) != nullptr};
    const auto* definition = origin.scope.globals->values.find(name, origin.scope.horizon);
    if (definition != nullptr && (*definition)->function == nullptr)
      return {.name = name, .value = value_of(**definition), .constant = *definition};
  }
  const auto& net = *form.subject.net;
  std::vector<std::string> names;
  for (std::size_t i = 0; net.declaration != nullptr && i < net.declaration->parameter_count(); ++i)
    names.emplace_back(net.declaration->syntax->parameters[i].name.text.text());
  throw with_suggestion(
      Error(Code::unbound, written.span,
            fmt::format("`{}` is neither a parameter of `{}` nor a constant among its arguments", name.text(),
                        net.title())),
      name.text(), names, written.span);
}

/// The expression as a function of the numbers of p, and then of the captured ones.
struct InnerQuery {
  std::vector<Value> operator()(const tracing::Recording& recording) const {
    auto& program = *origin.program;
    std::vector<tracing::Term> inputs(count);
    for (std::size_t i = 0; i < count; ++i) inputs[i] = recording->input(i);
    const auto moved = recording.like(varied.value, inputs);
    const Program::Replacement replacement(program, varied.constant, moved);
    Captures::Translation inside(captures, program, recording);
    auto own_tables = tables ? std::optional(inside(*tables)) : std::nullopt;
    const Program::Substitution substitution(program, own_tables ? &*own_tables : nullptr);
    Subject::Origin from{&program, origin.written, inside(origin.scope)};
    InstancePtr net;
    if (varied.position) {
      auto arguments = varied.arguments;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const bool is_own = varied.is_rest ? i >= *varied.position : i == *varied.position;
        arguments[i] = !is_own          ? inside(arguments[i])
                       : varied.is_rest ? moved.at(i - *varied.position)
                                        : moved;
      }
      net = program.instantiate(Callee{declaration}, arguments,
                                origin.written != nullptr ? origin.written->span : Span());
    } else {
      if (varied.constant == nullptr) from.scope = from.scope.with(varied.name, moved);
      net = program.instantiate(*origin.written, from.scope);
      if (varied.constant != nullptr && !depends_on_tape(Value(net)))
        throw Error(Code::unbound,
                    fmt::format("`{}` is neither a parameter of `{}` nor a constant among its arguments",
                                varied.name.text(), net->title()));
    }
    TracedSubject subject(net, std::move(from), engine, recording, digits, evaluations);
    subject.standing_evidence = evidence;
    auto visible = without_answers(inside(scope), "derivative");
    if (varied.is_in_scope) visible = visible.with(varied.name, moved);
    auto value = subject.value(expr, visible);
    if (const auto* form = subject.untraced_form()) {
      const auto pinned = recording->pinned_inputs();
      if (std::any_of(pinned.begin(), pinned.begin() + static_cast<std::ptrdiff_t>(count), std::identity()))
        throw Error(
            Code::value, form->callee.span,
            fmt::format(
                "a derivative passes through `P`, `logP`, `E`, `state`, `H` and `I`, but not through `{}`",
                form->callee.text.text()));
    }
    return {std::move(value)};
  }

  Varied varied;
  std::size_t count;
  Captures captures;
  /// Those that stand for the `cpt`s, in or after a search for them.
  std::optional<Cpts> tables;
  const syntax::Expr& expr;
  Scope scope;
  Subject::Origin origin;
  const NetDeclaration* declaration;
  std::vector<Question::Observation> evidence;
  Engine& engine;
  Digits digits;
  double evaluations;
};

/// How an error speaks of the number at a place in p: `t[2, 0]`.
std::string entry_text(Symbol name, Value value, std::size_t place) {
  std::string indices;
  while (value.is_list()) {
    std::size_t i = 0;
    for (; place >= tracing::numbers_in(value.at(i)).size(); ++i)
      place -= tracing::numbers_in(value.at(i)).size();
    indices += fmt::format("{}{}", indices.empty() ? "[" : ", ", i);
    value = value.at(i);
  }
  return fmt::format("`{}{}{}`", name.text(), indices, indices.empty() ? "" : "]");
}

/// The Jacobian of an inner tape by its first inputs, as a function of all of them.
class DerivativeBlock : public tracing::Block {
 public:
  DerivativeBlock(const InnerQuery& query, std::span<const tracing::Term> terms)
      : count_(query.count),
        needs_digits_(query.digits == Digits::six),
        describe_([name = query.varied.name, shape = tracing::untraced(query.varied.value)](
                      std::size_t place) { return entry_text(name, shape, place); }),
        function_(*query.origin.program, query) {
    role = Role::asks_engine;
    inputs = tracing::sources_of(terms);
    for (const auto& term : terms) point_.push_back(term.value);
    if (const Value& varied = query.varied.value; varied.traced() == nullptr)
      for (std::size_t i = 0; i < (varied.is_vector() ? varied.size() : 1); ++i)
        function_.input_parts.push_back(tails::apart(varied.is_vector() ? varied.at(i) : varied));
    update();
    shape_ = function_.outputs()[0];
    output_count = jacobian_.size();
    const auto& tape = function_.tape();
    has_real_outputs =
        std::ranges::all_of(tape.outputs(), [&](tracing::Term each) { return tape.is_real(each); });
  }

  [[nodiscard]] const Value& shape() const { return shape_; }

  tracing::Verdict forward(std::span<const Complex> values, std::span<Complex> outputs,
                           tracing::Replay replay) override {
    if (replay == tracing::Replay::normalization) return tracing::Verdict::holds;
    if (tracing::refill(point_, inputs, values) || jacobian_.empty()) update();
    const auto is_complex = [](Complex entry) { return entry.imag() != 0; };
    if (jacobian_.size() != outputs.size() ||
        (has_real_outputs && std::ranges::any_of(jacobian_, is_complex)))
      return tracing::Verdict::diverges;
    std::ranges::copy(jacobian_, outputs.begin());
    return tracing::Verdict::holds;
  }

  // Derivatives commute, so the gradient of a derivative by p is the change with p of an exact gradient. A
  // difference of second order finds that to about ten digits, which is enough to steer a search.
  void backward(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) override {
    std::vector<Complex> weights(output_count / count_);
    for (std::size_t input = 0; input < count_; ++input) {
      for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = output_adjoints[i * count_ + input];
      if (std::ranges::all_of(weights, [](Complex weight) { return weight == 0.0; })) continue;
      const auto change = gradient_change(input, weights);
      for (std::size_t i = 0; i < change.size(); ++i) adjoints.add(inputs[i], change[i]);
    }
  }

  bool forward_big(std::span<const BigComplex> values, std::span<BigComplex> outputs,
                   const tracing::BigPass& pass) override {
    std::vector<BigFloat> point;
    for (const BigComplex& number : pass.gather(point_, inputs, values)) point.push_back(number.real());
    function_.evaluate(real_point());
    return function_.big_jacobian(point, outputs, pass);
  }

  [[nodiscard]] bool is_estimated() const override { return true; }
  [[nodiscard]] double cost() const override {
    return 3 * static_cast<double>(count_) * function_.tape().cost();
  }

 private:
  [[nodiscard]] std::vector<double> real_point() const {
    std::vector<double> point(point_.size());
    std::ranges::transform(point_, point.begin(), [](Complex number) { return number.real(); });
    return point;
  }

  void update() {
    jacobian_.clear();
    function_.evaluate(real_point());
    jacobian_ = function_.jacobian(count_, describe_, needs_digits_);
  }

  /// Empty if the net exists on neither side.
  std::vector<double> gradient_change(std::size_t input, std::span<const Complex> weights) {
    // In steps, where a gradient is taken, and its weight: on both sides, or else on one.
    using Stencil = std::array<std::pair<double, double>, 3>;
    constexpr std::array<Stencil, 3> stencils{{{{{1, 0.5}, {-1, -0.5}, {0, 0}}},
                                               {{{1, 2}, {2, -0.5}, {0, -1.5}}},
                                               {{{-1, -2}, {-2, 0.5}, {0, 1.5}}}}};
    const double step = probing_step(point_[input].real()) / 32;
    std::vector<double> gradient(point_.size());
    for (const auto& stencil : stencils) {
      std::vector<double> change(point_.size());
      try {
        for (const auto& [steps, weight] : stencil) {
          if (weight == 0) continue;
          auto point = real_point();
          point[input] += steps * step;
          if (function_.evaluate(point).size() != weights.size()) return {};
          function_.gradient(weights, gradient);
          for (std::size_t i = 0; i < change.size(); ++i) change[i] += weight / step * gradient[i];
        }
        return change;
      } catch (const Error& error) {
        if (error.diagnostic.code == Code::limit || error.diagnostic.code == Code::internal) throw;
      }
    }
    return {};
  }

  std::size_t count_;
  bool needs_digits_;
  TracedFunction::Describe describe_;
  TracedFunction function_;
  std::vector<Complex> point_;
  Value shape_;
  std::vector<Complex> jacobian_;
};

/// `outer`, with `inner` in place of each of its numbers.
Value nested_shape(const Value& outer, const Value& inner) {
  if (outer.is_number()) return inner;
  if (!outer.is_list()) throw expected("numbers to differentiate", outer);
  if (inner.is_number() && (outer.is_vector() || outer.is_matrix())) return outer;
  ListBuilder items;
  for (std::size_t i = 0; i < outer.size(); ++i) items.add(nested_shape(outer.at(i), inner));
  return std::move(items).finish();
}

}  // namespace

Scope without_answers(const Scope& scope, std::string_view form) {
  auto result = scope;
  for (const auto* local : visible_locals(scope)) {
    if (!local->is_answer) continue;
    const auto error =
        Error(Code::query,
              fmt::format("`{}` was computed outside `{}`, so it does not change with the parameter",
                          local->name.text(), form))
            .hint(fmt::format("write its query form inside `{}(...)`", form));
    result = result.with(local->name, Value(std::make_shared<const Undefined>(error.diagnostic)));
  }
  return result;
}

Value derivative_value(const Form& form, const Contractions* outer) {
  if (form.targets.size() != 2 || !form.conditions.empty())
    throw Error(Code::arity,
                "`derivative` takes an expression and a parameter, as in `derivative(P(X = 1), p)`");
  const auto& subject = form.subject;
  invariant(subject.origin.program != nullptr, "a queried net knows its program");
  const auto varied = find_varied(form);
  if (!is_made_of_reals(varied.value) || tracing::numbers_in(varied.value).empty())
    throw Error(Code::value, form.targets[1].span,
                fmt::format("a derivative is by a real number, or a list or matrix of them, but `{}` is {}",
                            varied.name.text(),
                            varied.value.object<Instance>() != nullptr ? "a net" : varied.value.describe()));

  const auto recording = outer != nullptr ? outer->recording : tracing::Recording(std::span<const Value>{});
  auto terms = recording.terms(varied.value);
  for (auto& term : terms) {
    recording->record(tracing::Op::less, term, HUGE_VAL);  // This guards that it stays real.
    term = recording->record(tracing::Op::real, term);
  }
  const auto count = terms.size();
  Captures captures(count);
  for (std::size_t i = 0; i < varied.arguments.size(); ++i)
    if (varied.is_rest ? i < *varied.position : i != *varied.position)
      captures.add(recording, varied.arguments[i]);
  captures.add(recording, subject.origin.scope);
  captures.add(recording, form.scope);
  const auto* tables = subject.origin.program->cpts();
  if (tables != nullptr) captures.add(recording, *tables);
  terms.insert(terms.end(), captures.terms().begin(), captures.terms().end());

  auto block = std::make_unique<DerivativeBlock>(
      InnerQuery{varied, count, std::move(captures),
                 tables != nullptr ? std::optional(*tables) : std::nullopt, form.targets[0], form.scope,
                 subject.origin, subject.net->declaration, subject.standing_evidence, subject.engine,
                 outer != nullptr ? outer->digits : Digits::six,
                 outer != nullptr ? 3 * outer->evaluations : 3},
      terms);
  const auto shape = nested_shape(block->shape(), tracing::untraced(varied.value));
  const auto result = recording.like(shape, recording->record(std::move(block)));
  return outer != nullptr ? result : tracing::untraced(result);
}

Result derivative(const Form& form) { return plain_result(derivative_value(form, nullptr)); }

}  // namespace qpn
