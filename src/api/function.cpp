#include "qpn/function.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "api/access.hpp"
#include "base/text.hpp"
#include "query/prepared/prepared_query.hpp"
#include "syntax/parse.hpp"

namespace qpn {
namespace {

/// About what an optimizer takes, which sets how long a plan is searched for.
constexpr double expected_evaluations = 1000;

/// The net that a name means; for no name, the file's last one.
Callee function_subject(Session& session, const std::string& name) {
  const auto& file = session.file();
  if (!name.empty()) return Program::net({Symbol(name), {}}, file.scope());
  std::vector<std::string> names;
  file.nets.list(SIZE_MAX, names);
  const NetDeclaration* last = nullptr;
  for (const auto& each : names)
    if (const auto* own = file.nets.find(Symbol(each), SIZE_MAX, true))
      if (last == nullptr || (*own)->scope.horizon > last->scope.horizon) last = *own;
  if (last == nullptr) throw Error(Code::unbound, "this model declares no net");
  return Program::net(last->name, file.scope());
}

}  // namespace

class PreparedFunction::State {
 public:
  /// `arguments` has a gap for each of `start`.
  State(std::shared_ptr<Session> owner, const std::string& text, const Callee& callee,
        std::vector<std::optional<Value>> arguments, std::vector<Value> start)
      : session(std::move(owner)),
        text_(text),
        title_(callee.declaration->name.text.text()),
        query_(session->program, session->engine, std::move(start),
               [callee, arguments = std::move(arguments),
                expr = std::make_shared<const syntax::Expr>(
                    syntax::parse_expression(session->sources.add("<query>", text))),
                scope = session->file().scope()](Tracer& tracer) {
                 std::vector<Value> all;
                 all.reserve(arguments.size());
                 auto input = tracer.inputs().begin();
                 for (const auto& fixed : arguments) all.push_back(fixed ? *fixed : *input++);
                 return std::vector{tracer.subject(callee, all).value(*expr, scope)};
               },
               {Digits::six, expected_evaluations}),
        size_(query_.start().size()) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  std::span<const Complex> evaluate(std::span<const double> point) {
    check_length("the point", point.size(), size_);
    if (!std::ranges::all_of(point, [](double number) { return std::isfinite(number); }))
      throw Error(Code::value, "a number of the point is not finite");
    return query_.evaluate(point);
  }

  Answer answer(std::span<const double> point) {
    evaluate(point);
    auto result = plain_result(query_.outputs()[0]);
    result.query = text_;
    result.net_title = title_;
    return Answer(std::move(result));
  }

  /// At the last point evaluated.
  void pull_back(std::span<const double> weights, std::span<double> gradient) {
    check_length("the gradient", gradient.size(), size_);
    if (!query_.has_gradient())
      throw Error(Code::value, "there is no gradient, since a parameter sets a size, an index or a condition")
          .hint("fix that parameter by name when you make the function");
    query_.gradient(weights, gradient);
  }

  static void check_length(std::string_view what, std::size_t given, std::size_t wanted) {
    if (given != wanted)
      throw Error(Code::value,
                  fmt::format("{} must have {}, but has {}", what, counted(wanted, "number"), given));
  }

  const std::shared_ptr<Session> session;

 private:
  std::string text_, title_;
  PreparedQuery query_;
  std::size_t size_;
};

PreparedFunction Model::function(const std::string& expression, const std::string& net,
                                 const std::vector<NetArgument>& start,
                                 const std::map<std::string, NetArgument>& fixed,
                                 const Context& context) const {
  return session_->work(context, [&] {
    const auto callee = function_subject(*session_, net);
    const auto name = callee.declaration->name.text.text();
    std::vector<std::optional<Value>> arguments(start.size() + fixed.size());
    for (const auto& each : fixed) {
      std::size_t position = 0;
      while (position < callee.parameter_count() &&
             callee.declaration->syntax->parameters[position].name.text.text() != each.first)
        ++position;
      if (position == callee.parameter_count())
        throw Error(Code::unbound, fmt::format("`{}` has no parameter `{}`", name, each.first));
      if (position < arguments.size()) arguments[position] = Access::value(each.second);
    }
    std::vector<Value> inputs, all;
    all.reserve(arguments.size());
    for (const auto& fixed_value : arguments)
      all.push_back(fixed_value || inputs.size() == start.size()
                        ? fixed_value.value_or(0.0)
                        : inputs.emplace_back(Access::value(start[inputs.size()])));
    check_arguments(callee, all);
    for (const auto& input : inputs) {
      Items numbers;
      numbers.add(input);
      if (!numbers.is_array() || numbers.is_complex() || numbers.shape().size() > 2)
        throw Error(Code::value, "a function's parameters are real numbers, or lists or matrices of them")
            .hint("fix any other by name when you make the function");
    }
    return PreparedFunction(std::make_shared<PreparedFunction::State>(
        session_, expression, callee, std::move(arguments), std::move(inputs)));
  });
}

std::size_t PreparedFunction::size() const { return state_->size(); }

Answer PreparedFunction::answer(std::span<const double> point, const Context& context) const {
  return state_->session->work(context, [&] { return state_->answer(point); });
}

double PreparedFunction::value_and_gradient(std::span<const double> point, std::span<double> gradient,
                                            const Context& context) const {
  return state_->session->work(context, [&] {
    const auto numbers = state_->evaluate(point);
    if (numbers.size() != 1 ||
        std::abs(numbers[0].imag()) > tolerance * std::max(1.0, std::abs(numbers[0].real())))
      throw Error(Code::value, "only one real number has a gradient")
          .hint("`pull_back` takes a weight for each number");
    const double value = numbers[0].real(), weight = 1;
    state_->pull_back({&weight, 1}, gradient);
    return value;
  });
}

void PreparedFunction::pull_back(std::span<const double> point, std::span<const double> weights,
                                 std::span<double> gradient, const Context& context) const {
  state_->session->work(context, [&] {
    State::check_length("the weights", weights.size(), state_->evaluate(point).size());
    state_->pull_back(weights, gradient);
  });
}

}  // namespace qpn
