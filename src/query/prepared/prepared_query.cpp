#include "query/prepared/prepared_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "language/trace/table_rows.hpp"
#include "language/value/convert.hpp"
#include "query/prepared/captures.hpp"
#include "query/prepared/traced_function.hpp"
#include "query/prepared/traced_subject.hpp"

namespace qpn {
namespace {

bool has_complex_entries(const Instance& box) {
  return std::holds_alternative<Operations>(box.table->entries);
}

std::vector<double> point_of(std::span<const Value> inputs) {
  std::vector<double> point;
  for (const auto& input : inputs) {
    const auto* box = input.object<Instance>();
    invariant(box == nullptr || box->table, "a net that is an input is a box");
    if (box != nullptr) {
      std::ranges::copy(flat_entries(*box->table), std::back_inserter(point));
      continue;
    }
    for (const auto number : tracing::numbers_in(input)) point.push_back(as_real(number));
  }
  return point;
}

/// The inputs, with the first numbers of a tape for theirs.
std::vector<Value> traced_inputs(std::span<const Value> shapes, const tracing::Recording& recording) {
  std::vector<Value> values;
  std::size_t next = 0;
  for (const auto& shape : shapes) {
    const auto* box = shape.object<Instance>();
    const bool is_complex = box != nullptr && has_complex_entries(*box);
    std::vector<tracing::Term> terms(
        (box != nullptr ? tracing::numbers_in(*box->table) : tracing::numbers_in(shape)).size());
    for (auto& term : terms) {
      term = is_complex ? recording->complex_input(next) : recording->input(next);
      next += is_complex ? 2 : 1;
    }
    values.push_back(box != nullptr ? Value(traced_box(*box, terms)) : recording.like(shape, terms));
  }
  return values;
}

struct Setup {
  Program& program;
  Engine& engine;
  std::vector<Value> inputs;
  PreparedQuery::Trace trace;
  PreparedQuery::Options options;
};

class TapeTracer final : public Tracer {
 public:
  TapeTracer(const Setup& setup, const tracing::Recording& recording)
      : setup_(setup), recording_(recording), inputs_(traced_inputs(setup.inputs, recording)) {}

  [[nodiscard]] std::span<const Value> inputs() const override { return inputs_; }

  Subject& subject(const syntax::NetRef& net, const Scope& scope) override {
    return add(setup_.program.instantiate(net, scope), {&setup_.program, &net, scope});
  }

  Subject& subject(const Callee& net, std::span<const Value> arguments) override {
    return add(setup_.program.instantiate(net, arguments, {}), {&setup_.program, nullptr, {}});
  }

 private:
  Subject& add(InstancePtr net, Subject::Origin origin) {
    return subjects_.emplace_back(std::move(net), std::move(origin), setup_.engine, recording_,
                                  setup_.options.digits, setup_.options.evaluations);
  }

  const Setup& setup_;
  const tracing::Recording& recording_;
  std::vector<Value> inputs_;
  std::deque<TracedSubject> subjects_;
};

}  // namespace

struct PreparedQuery::State {
  explicit State(Setup given)
      : setup(std::move(given)),
        start(point_of(setup.inputs)),
        function(setup.program, [this](const tracing::Recording& recording) {
          TapeTracer tracer(setup, recording);
          return setup.trace(tracer);
        }) {}

  Setup setup;
  std::vector<double> start;
  TracedFunction function;
  std::vector<Complex> weights;
};

PreparedQuery::PreparedQuery(Program& program, Engine& engine, std::vector<Value> inputs, Trace trace,
                             Options options)
    : state_(std::make_unique<State>(Setup{program, engine, std::move(inputs), std::move(trace), options})) {}
PreparedQuery::PreparedQuery(PreparedQuery&&) noexcept = default;
PreparedQuery& PreparedQuery::operator=(PreparedQuery&&) noexcept = default;
PreparedQuery::~PreparedQuery() = default;

PreparedQuery PreparedQuery::copy(Engine& engine) const {
  const auto& setup = state_->setup;
  return {setup.program, engine, setup.inputs, setup.trace, setup.options};
}

std::span<const double> PreparedQuery::start() const { return state_->start; }

std::span<const Complex> PreparedQuery::evaluate(std::span<const double> point) {
  invariant(point.size() == state_->start.size(), "a point has a number for each input");
  return state_->function.evaluate(point);
}

std::span<const Complex> PreparedQuery::evaluate_if_defined(std::span<const double> point) {
  try {
    return state_->function.evaluate_unless_invalid(point);
  } catch (const Error& error) {
    if (error.diagnostic.code == Code::limit || error.diagnostic.code == Code::internal) throw;
    return {};
  }
}

std::vector<Value> PreparedQuery::outputs() const { return state_->function.outputs(); }

void PreparedQuery::gradient(std::span<const double> weights, std::span<double> result) {
  state_->weights.assign(weights.begin(), weights.end());
  state_->function.gradient(state_->weights, result);
}

bool PreparedQuery::has_gradient() const { return !state_->function.tape().has_pins(); }

bool PreparedQuery::may_have_kinks() const { return state_->function.tape().may_have_kinks(); }

double PreparedQuery::cost() const { return state_->function.tape().cost(); }

std::vector<Complex> PreparedQuery::jacobian(std::size_t count) {
  return state_->function.jacobian(
      count, [](std::size_t input) { return fmt::format("the number at position {}", input); },
      state_->setup.options.digits == Digits::six);
}

}  // namespace qpn
