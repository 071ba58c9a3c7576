// What the words of an expression mean: locals, names, constants, functions and labels.

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "language/resolve/messages.hpp"
#include "language/trace/tape.hpp"
#include "language/value/builtins.hpp"
#include "language/value/cancellation.hpp"
#include "language/value/convert.hpp"
#include "language/value/evaluator.hpp"
#include "language/value/name_sorts.hpp"
#include "language/value/random.hpp"
#include "language/value/work.hpp"
#include "syntax/parse.hpp"
#include "syntax/standard.hpp"

namespace qpn {
namespace {

using namespace syntax;

constexpr std::string_view unmet_here = "this requirement is not met";

const Definition* find_definition(Symbol word, const Scope& scope) {
  const auto* found = scope.globals->values.find(word, scope.horizon);
  return found != nullptr ? *found : nullptr;
}

}  // namespace

Value Names::form(const Expr& expr, const Scope& /*scope*/) {
  throw Error(Code::query, fmt::format("`{}(...)` can only be used in a query or an assert",
                                       expr.as<Call>()->callee.text.text()));
}

std::optional<Value> truth_word(Symbol word) {
  if (word.text() != "true" && word.text() != "false") return std::nullopt;
  return Value::truth(word.text() == "true");
}

const Value& value_of(const Definition& constant) {
  if (constant.value) return *constant.value;
  if (constant.constant == nullptr) throw AlreadyReported();
  return constant.value.emplace(Evaluator().evaluate(*constant.constant, constant.scope));
}

bool Evaluator::is_function(Symbol word, const Scope& scope) {
  const auto* definition = find_definition(word, scope);
  return definition != nullptr ? definition->function != nullptr : find_builtin(word) != nullptr;
}

bool Evaluator::means_name(Symbol word, const Scope& scope) const {
  if (names_ == nullptr || !names_->has(word)) return false;
  if (!scope.in_function) return true;
  return names_->is_query() && find_definition(word, scope) == nullptr;
}

bool Evaluator::means_value(Symbol word, const Scope& scope) const {
  if (scope.local(word) != nullptr || means_name(word, scope)) return true;
  const auto* definition = find_definition(word, scope);
  return definition != nullptr ? definition->function == nullptr : word.text() == "pi";
}

Value Evaluator::word(Symbol word, Span span, const Scope& scope) {
  if (const auto* value = scope.local(word)) {
    if (!scope.in_function && names_ != nullptr && names_->is_query() && names_->has(word))
      hiding_ = {word, span};
    if (answers_used_ > 0 && scope.is_answer(word)) ++answers_used_;
    return *value;
  }
  if (means_name(word, scope))
    return names_->has(word, false) ? Value(names_->find(Name(word), span)) : Family{word};
  const auto* definition = find_definition(word, scope);
  if (definition != nullptr && definition->function == nullptr) return value_of(*definition);
  if (word.text() == "pi") return std::numbers::pi;
  if (scope.globals->labels.find(word, scope.horizon) != nullptr ||
      (names_ != nullptr && names_->has_label(word)))
    return Label(word);
  if (const auto truth = truth_word(word)) return *truth;
  if (definition != nullptr || find_builtin(word) != nullptr)
    throw Error(Code::value,
                fmt::format("`{0}` is a function, and needs its arguments: `{0}(...)`", word.text()));
  throw unknown(word, span, scope, names_ != nullptr ? "name, constant or label" : "constant or label");
}

void Evaluator::refuse_hidden_name(const Expr& expr) const {
  const auto place = hiding_.span;
  if (!place.known() || place.file != expr.span.file || place.begin < expr.span.begin ||
      place.end > expr.span.end)
    return;
  throw Error(Code::sort, place,
              fmt::format("`{}` is a variable here, which hides the name of the net", hiding_.text.text()))
      .hint("give the variable another name");
}

Error Evaluator::unknown(Symbol word, Span span, const Scope& scope, std::string_view kind) const {
  if (scope.globals->is_incomplete) throw AlreadyReported();
  std::vector<std::string> words;
  if (names_ != nullptr) names_->list(words);
  auto error = no_such_word({word, span}, scope, kind, std::move(words));
  if (error.diagnostic.hints.empty() && names_ != nullptr && names_->is_query())
    return std::move(error).hint("a query sees only the names in its net's sequent");
  return error;
}

Value Evaluator::call(const Expr& expr, const Scope& scope) {
  const auto& call = *expr.as<Call>();
  const auto name = call.callee.text;
  const auto* definition = find_definition(name, scope);
  const std::size_t answers_before = answers_used_, calls_before = rounded_calls_, spent = Work::spent();
  const auto checked = [&](Value result, Loss loss) {
    return loss != Loss::none && answers_used_ == answers_before
               ? with_digits(expr, scope, result, loss, spent)
               : std::move(result);
  };
  if (definition != nullptr && definition->function != nullptr && !call.form) {
    if (scope.in_function) return this->call(*definition, call, expr.span, scope);
    const ScopedValue outermost(rounded_before_call_, calls_before);
    auto result = this->call(*definition, call, expr.span, scope);
    // In steps; a longer call is not worth repeating for the last digits of its arguments.
    constexpr std::size_t short_call = 100'000;
    const bool is_lost = std::exchange(has_lost_digits_, false) && Work::spent() < spent + short_call;
    return checked(std::move(result), is_lost ? Loss::grave : Loss::none);
  }
  if (const auto* builtin = find_builtin(name)) {
    if (builtin->name == "require" && call.arguments.size() == 3) return requirement(expr, scope);
    if ((builtin->name == "labels" || builtin->name == "dimension") && call.arguments.size() == 1)
      return qpn::call(*builtin, {{name_argument(*this, names_, call.arguments[0], scope)}});
    std::vector<Value> arguments;
    arguments.reserve(call.arguments.size());
    for (const auto& argument : call.arguments) arguments.push_back(evaluate(argument, scope));
    auto result = qpn::call(*builtin, arguments);
    const Loss loss = loss_of(*builtin, arguments, result, rounded_calls_ != calls_before);
    if (!result.plain().label()) ++rounded_calls_;
    return checked(std::move(result), loss);
  }
  if (is_query_form(name.text())) {
    ++answers_used_;
    const ScopedValue<const Constants*> within_form(on_constant, nullptr);
    if (names_ != nullptr) return names_->form(expr, scope);
    throw Error(Code::query, fmt::format("`{}(...)` cannot be used where a constant is needed", name.text()));
  }
  if (name.text() == "do") throw Error(Code::query, "`do(...)` must be a whole condition of a query form");
  if (definition != nullptr && definition->constant == nullptr) throw AlreadyReported();
  if (means_value(name, scope))
    throw Error(Code::value, call.callee.span, fmt::format("`{}` is not a function", name.text()))
        .hint("write `*` to multiply, or `[...]` to index");
  throw unknown(name, call.callee.span, scope, "function");
}

Value Evaluator::call(const Definition& definition, const Call& call, Span span, const Scope& scope) {
  const auto& function = *definition.function;
  if (call.arguments.size() != function.parameters.size())
    throw Error(Code::arity,
                fmt::format("`{}` takes {}, but is given {}", function.name.text.text(),
                            counted(function.parameters.size(), "argument"), call.arguments.size()))
        .related(definition.span, "it is declared here");
  auto inner = definition.scope;
  inner.in_function = true;
  Work::spend(2 * call.arguments.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const auto before = answers_used_;
    auto argument = held(call.arguments[i], scope);
    inner = inner.with({.name = function.parameters[i].text,
                        .value = std::move(argument),
                        .is_answer = answers_used_ != before});
  }
  try {
    return unread(function.body, inner);
  } catch (Error& error) {
    blame_call(error.diagnostic, span, function.name.text.text());
    throw;
  }
}

/// The value is evaluated only where the condition holds, so that the message comes before its own errors.
Value Evaluator::requirement(const Expr& expr, const Scope& scope) {
  const auto& call = *expr.as<Call>();
  const auto result = [&](const Value& holds) {
    if (as_truth(holds)) return evaluate(call.arguments[2], scope);
    const auto message = evaluate(call.arguments[1], scope);
    try {
      return qpn::call(*find_builtin(call.callee.text), {{holds, message, Value()}});
    } catch (Error& error) {
      error.locate(expr.span);
      throw std::move(error).related(expr.span, std::string(unmet_here));
    }
  };
  const auto holds = [&] {
    const tracing::Precondition only_checks;
    return truth(call.arguments[0], scope);
  }();
  return holds.is_symbolic() ? by_cases(holds, result) : result(holds);
}

Error not_a_label(Label label, const Variable& variable, Span span) {
  Error error(Code::sort, span,
              fmt::format("`{}` is not a label of `{}`, whose sort is `{}`", label.text(),
                          variable.name.text(), variable.sort.text()));
  if (variable.sort.find(label))
    return Error(Code::sort, span,
                 fmt::format("`{}` is a number here, but the label of `{}` is text", label.text(),
                             variable.name.text()))
        .hint(fmt::format("write it as `\"{}\"`", label.text()));
  std::vector<std::string> labels;
  for (std::uint32_t i = 0; !variable.sort.is_range() && i < variable.sort.size(); ++i)
    labels.push_back(variable.sort.label(i).text());
  return label.is_integer() ? error : with_suggestion(std::move(error), label.text(), labels, span);
}

Error with_suggestion(Error error, std::string_view word, std::span<const std::string> candidates,
                      Span span) {
  const auto nearest = nearest_word(word, candidates);
  if (!nearest) return error;
  error.diagnostic.hints.push_back(fmt::format("did you mean `{}`?", *nearest));
  if (span.end - span.begin != word.size()) return error;
  return std::move(error).fix(fmt::format("Change to `{}`", *nearest), span, *nearest);
}

bool suggest_declaration(Error& error, Symbol word, const Scope& scope, bool as_net) {
  const auto place_in = [&](const Module& module) {
    for (const auto& declaration : module.declarations) {
      const auto* net = std::get_if<Net>(&declaration.node);
      const auto* function = std::get_if<Function>(&declaration.node);
      const auto* constant = std::get_if<Const>(&declaration.node);
      const auto name = net != nullptr        ? net->name
                        : function != nullptr ? function->name
                        : constant != nullptr ? constant->name
                                              : Identifier();
      if (name.text == word && as_net == (net != nullptr)) return name.span;
    }
    return Span();
  };
  if (const auto place = scope.globals->source != nullptr ? place_in(*scope.globals->source) : Span();
      place.known()) {
    error.diagnostic.related.push_back({place, "it is declared here"});
    error.diagnostic.hints.emplace_back("things are declared before they are used, so nothing is recursive");
    return true;
  }
  Sources unused;
  for (const auto name : standard_module_names()) {
    const auto module = load_standard_module(name, unused);
    if (!module || !place_in(*module).known()) continue;
    const auto line = fmt::format("import std.{};", name);
    error.diagnostic.hints.push_back(fmt::format("the standard library has one: add `{}`", line));
    error.diagnostic.fix =
        Fix{fmt::format("Add `{}`", line), {error.diagnostic.span.file, 0, 0}, line + "\n"};
    return true;
  }
  return false;
}

void blame_call(Diagnostic& diagnostic, Span call, std::string_view callee) {
  constexpr std::size_t most_related = 8;
  if (!call.known() || diagnostic.span == call) return;
  const bool is_unmet = diagnostic.related.size() == 1 && diagnostic.related[0].span == diagnostic.span &&
                        diagnostic.related[0].message == unmet_here;
  if (!diagnostic.span.known() || is_unmet) {
    diagnostic.span = call;
  } else if (diagnostic.span.file != call.file) {
    diagnostic.related.insert(diagnostic.related.begin(),
                              {diagnostic.span, fmt::format("inside `{}`, it fails here", callee)});
    diagnostic.span = call;
    diagnostic.fix.reset();
  } else if (diagnostic.related.size() < most_related) {
    diagnostic.related.push_back({call, fmt::format("in this use of `{}`", callee)});
  }
}

}  // namespace qpn
