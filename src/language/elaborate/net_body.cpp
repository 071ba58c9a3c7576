// The statements of a net.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "language/elaborate/bodies.hpp"
#include "language/elaborate/calls.hpp"
#include "language/elaborate/loop_size.hpp"
#include "language/elaborate/table_writer.hpp"
#include "language/value/convert.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

using namespace syntax;

/// Thrown to leave a body after an error that each further statement might repeat.
struct GiveUp : std::exception {};

class NetBody {
 public:
  NetBody(Program& program, Heading& heading, const Block& body)
      : diagnostics_(*program.diagnostics),
        heading_(heading),
        bindings_(heading, body, diagnostics_),
        calls_(program, bindings_, feed_forward_, evaluator_) {
    bindings_.cpts = program.cpts();
  }

  Built run(const Block& body) {
    try {
      block(body, heading_.scope);
    } catch (const GiveUp&) {
      return {};
    }
    return bindings_.finish();
  }

  void find_sorts(const Block& body, FoundSorts& sorts) {
    // A trial's tables are not the net's.
    bindings_.cpts = nullptr;
    try {
      block(body, heading_.scope);
    } catch (const GiveUp&) {  // NOLINT(bugprone-empty-catch): what came before may be enough.
    }
    bindings_.find_sorts(sorts);
  }

 private:
  void block(const Block& statements, const Scope& outside) {
    auto scope = outside;
    for (const auto& each : statements) {
      bindings_.start_statement();
      if (attempt(diagnostics_, each.span, [&] { statement(each, scope, outside); })) continue;
      if (diagnostics_.ends_with(Code::limit) || diagnostics_.is_full()) throw GiveUp();
      bindings_.abandon(each);
      // The rest of the block may need the constant.
      if (std::holds_alternative<Const>(each.node)) throw GiveUp();
    }
  }

  void statement(const Statement& statement, Scope& scope, const Scope& outside) {
    constexpr std::size_t steps_per_statement = 8;
    Work::spend(steps_per_statement);
    const auto& node = statement.node;
    if (const auto* assignment = std::get_if<Assignment>(&node)) {
      binding(assignment->outputs, scope,
              [&](const auto& targets) { return assign(*assignment, targets, scope, statement.span); });
    } else if (const auto* box = std::get_if<BoxStatement>(&node)) {
      binding(box->outputs, scope, [&](const auto& targets) {
        return add_box({box->body.kind, box->body.kind_span, {&box->body.expr, 1}},
                       arguments_of(box->inputs, scope), targets, scope, statement.span);
      });
    } else if (const auto* discard = std::get_if<Discard>(&node)) {
      for (const auto& name : arguments_of(discard->names, scope)) feed_forward_.discard(name);
    } else if (const auto* constant = std::get_if<Const>(&node)) {
      scope.add_constant(constant->name.text, evaluator_.evaluate(constant->value, scope),
                         outside.locals.get());
    } else if (const auto* loop = std::get_if<For>(&node)) {
      repeat(*loop, scope);
    } else {
      choose(std::get<If>(node), scope);
    }
  }

  /// Runs a statement that gives a binding for each of its targets.
  template <class Bind>
  void binding(std::span<const NameRef> outputs, const Scope& scope, const Bind& bind) {
    std::vector<Target> targets;
    for (const auto& output : outputs)
      for (const auto& name : names_of(output, evaluator_, scope))
        targets.push_back({name, output.span, output.discards});
    try {
      const auto results = bind(targets);
      for (std::size_t i = 0; i < targets.size(); ++i)
        if (targets[i].discards) feed_forward_.discard(bindings_.argument(results[i], targets[i].span));
    } catch (...) {
      for (const auto& target : targets) bindings_.abandon(target);
      throw;
    }
  }

  std::vector<Argument> arguments_of(std::span<const NameRef> written, const Scope& scope) {
    std::vector<Argument> arguments;
    for (const auto& each : written)
      for (const auto& name : names_of(each, evaluator_, scope))
        arguments.push_back(bindings_.argument(name, each.span));
    return arguments;
  }

  std::vector<BindingId> assign(const Assignment& assignment, const std::vector<Target>& targets,
                                const Scope& scope, Span span) {
    const auto& values = assignment.values;
    const auto* call = values[0].as<Call>();
    if (values.size() == 1 && (calls_.is_call(values[0], scope) ||
                               (call != nullptr && !call->form &&
                                (targets.empty() || !Evaluator::is_function(call->callee.text, scope)))))
      return calls_.add(values[0], scope, &targets);
    std::vector<Argument> sources;
    for (const auto& value : values) {
      if (calls_.is_call(value, scope))
        throw Error(Code::arity, value.span, "a statement makes one call")
            .hint("give each call a statement of its own");
      const auto names = calls_.as_names(value, scope);
      if (!names) {
        if (values.size() > 1 && values.size() != targets.size())
          throw wrong_count(targets.size(), values.size(), span);
        return add_box({BoxKind::value, values[0].span, values}, {}, targets, scope, span);
      }
      sources.insert(sources.end(), names->begin(), names->end());
    }
    if (sources.size() != targets.size()) throw wrong_count(targets.size(), sources.size(), span);
    calls_.check_in_place(sources, targets, span);
    std::vector<BindingId> copies;
    for (std::size_t i = 0; i < sources.size(); ++i) copies.push_back(copy(sources[i], targets[i], span));
    return copies;
  }

  static Error wrong_count(std::size_t targets, std::size_t sources, Span span) {
    return {Code::arity, span,
            fmt::format("this binds {} to {}", counted(targets, "name"), counted(sources, "value"))};
  }

  BindingId copy(const Argument& source, const Target& target, Span span) {
    if (const auto sort = bindings_.declared_sort(target)) bindings_.suggest_sort(source, *sort);
    const bool is_known = source.binding && bindings_.has_sort(*source.binding);
    if (!is_known && feed_forward_.is_active())
      throw Error(Code::control, source.span,
                  fmt::format("`{}` has no value before this condition", source.name.text()));
    const auto output = bindings_.bind(
        target, is_known ? std::optional(bindings_.variable(*source.binding).sort) : std::nullopt);
    if (!bindings_.has_sort(output)) bindings_.copy_sort(output, source);
    std::vector inputs{source};
    feed_forward_.steer(inputs, {&output, 1}, span);
    bindings_.now_or_later(span, [this, inputs, output, span] {
      const auto from = bindings_.variable(bindings_.resolve(inputs[0])), to = bindings_.variable(output);
      bindings_.observe(inputs[0].span, from.sort);
      if (from.sort != to.sort)
        throw Error(Code::sort, fmt::format("`{}` is a `{}`, but `{}` is a `{}`", to.name.text(),
                                            to.sort.text(), from.name.text(), from.sort.text()));
      bindings_.add_box(identity_table(to.sort), {}, inputs, {&output, 1}, span);
    });
    return output;
  }

  /// The kind of a box statement and its expression. A `value` box may have one for each output.
  struct BoxText {
    BoxKind kind;
    Span kind_span;
    std::span<const Expr> exprs;
  };

  BindingId bind_output(BoxKind kind, const Target& target, std::size_t position, std::size_t outputs,
                        std::span<const Argument> inputs) {
    if (bindings_.declared_sort(target)) return bindings_.bind(target, std::nullopt);
    const auto input = matching_input(kind, position, outputs, inputs.size());
    if (input && !target.discards && heading_.is_open(target.name)) {
      const auto output = bindings_.bind(target, bindings_.known_sort(inputs[*input]));
      if (!bindings_.has_sort(output)) bindings_.copy_sort(output, inputs[*input]);
      return output;
    }
    if (kind == BoxKind::qcpt) return bindings_.bind(target, heading_.needed_sort(target.name, target.span));
    return bindings_.bind(target, is_classical_output(kind, position) ? Sort() : Sort::qubit());
  }

  std::vector<BindingId> add_box(BoxText body, std::vector<Argument> inputs,
                                 const std::vector<Target>& targets, const Scope& scope, Span span) {
    if (targets.empty()) throw Error(Code::arity, "a box needs at least one output");
    calls_.check_in_place(inputs, targets, span);
    std::vector<BindingId> outputs;
    outputs.reserve(targets.size());
    for (const auto& target : targets)
      outputs.push_back(bind_output(body.kind, target, outputs.size(), targets.size(), inputs));
    feed_forward_.steer(inputs, outputs, span);
    bindings_.now_or_later(
        span, [this, body, inputs = std::move(inputs), outputs, scope, span, guard = feed_forward_.guard()] {
          std::vector<Variable> taken, made;
          for (const auto& input : inputs) {
            const auto& variable = taken.emplace_back(bindings_.variable(bindings_.resolve(input)));
            bindings_.observe(input.span, variable.sort);
            if (!variable.sort.is_quantum())
              throw Error(Code::sort, input.span,
                          fmt::format("`on` lists quantum inputs, but `{}` is classical", input.name.text()))
                  .hint("a box reads a classical name by using it in its expression");
            if (guard.test && !input.binding) throw unbound_under_condition(input);
          }
          for (const auto output : outputs) made.push_back(bindings_.variable(output));
          TableWriter writer(body.kind, body.kind_span,
                             body.exprs.front().span.through(body.exprs.back().span), taken, std::move(made));
          constexpr double wide_function = 1U << 12U, wide_table = 1U << 18U;
          const Tabulation tabulation{
              .evaluate =
                  [&](std::vector<Value>& values) {
                    for (const auto& expr : body.exprs) values.push_back(evaluator_.evaluate(expr, scope));
                  },
              .add = [&](auto values) { writer.add(values.size() == 1 ? values[0] : Value::list(values)); },
              .add_idle = [&] { writer.add_idle(); },
              .clear = [&] { writer.clear(); },
              .most_rows = writer.most_rows(),
              .split_rows = body.kind == BoxKind::value ? wide_function : wide_table};
          const auto reads = tabulate(bindings_, guard, tabulation, span);
          bindings_.add_box(bindings_.shared(body.exprs.data(), std::move(writer).finish(reads, "")), reads,
                            inputs, outputs, span);
        });
    return outputs;
  }

  void repeat(const For& loop, const Scope& scope) {
    const auto items =
        evaluator_.evaluate(loop.list, scope, [](const Value& value) { return as_list(value); });
    if (const double links = is_in_loop_ ? 0 : fewest_links(loop, scope, evaluator_); links > limits::links)
      throw Error(
          Code::limit, loop.list.span,
          fmt::format("this loop makes at least {:.3g} links, and a net may have {}", links, limits::links));
    const ScopedValue inside(is_in_loop_, true);
    for (std::size_t i = 0; i < items.size(); ++i) {
      const auto reports = diagnostics_.reports();
      Work::spend(2);
      block(loop.body, scope.with(loop.variable.text, items.at(i)));
      if (diagnostics_.reports() != reports) throw AlreadyReported();
    }
  }

  /// What a condition comes to where `around` holds; or its one truth value, if it reads no name.
  std::variant<std::shared_ptr<Test>, bool> test_of(const Expr& condition, const Guard& around,
                                                    const Scope& scope) {
    auto is_constant = std::make_shared<std::optional<bool>>();
    const auto fill = [this, &condition, around, scope, is_constant,
                       horizon = bindings_.horizon()](Test& test) {
      constexpr double split_rows = 1U << 14U;
      const auto finds = bindings_.finds();
      const Tabulation tabulation{
          .evaluate =
              [&](std::vector<Value>& values) { values.push_back(evaluator_.evaluate(condition, scope)); },
          .add =
              [&](auto values) {
                *is_constant = Evaluator::located(condition.span, [&] { return as_truth(values[0]); });
                test.verdicts.push_back(**is_constant ? Test::holds : Test::fails);
              },
          .add_idle = [&] { test.verdicts.push_back(Test::not_reached); },
          .clear = [&] { test.verdicts.clear(); },
          .most_rows = limits::table,
          .split_rows = split_rows};
      test.reads =
          bindings_.as_of(horizon, [&] { return tabulate(bindings_, around, tabulation, condition.span); });
      if (bindings_.finds() != finds) is_constant->reset();
      if (!*is_constant) test.summarize(bindings_, condition.span);
    };
    auto test = std::make_shared<Test>();
    try {
      fill(*test);
      if (*is_constant) return **is_constant;
    } catch (const NotBoundYet&) {
      try {
        return evaluator_.evaluate(condition, scope, as_truth);
      } catch (const NotConstant&) {
        test->fill = fill;
      }
    }
    return test;
  }

  void choose(const If& choice, const Scope& scope) {
    std::vector<Guard> guards;
    std::vector<const Block*> blocks;
    auto rest = feed_forward_.guard();
    const auto* otherwise = choice.blocks.size() > choice.conditions.size() ? &choice.blocks.back() : nullptr;
    for (std::size_t i = 0; i < choice.conditions.size(); ++i) {
      const auto outcome = test_of(choice.conditions[i], rest, scope);
      if (const auto* test = std::get_if<std::shared_ptr<Test>>(&outcome)) {
        guards.push_back({*test, Test::holds});
        blocks.push_back(&choice.blocks[i]);
        rest = {*test, Test::fails};
      } else if (std::get<bool>(outcome)) {
        otherwise = &choice.blocks[i];
        break;
      }
    }
    if (guards.empty()) return otherwise != nullptr ? block(*otherwise, scope) : void();
    if (otherwise != nullptr) {
      guards.push_back(rest);
      blocks.push_back(otherwise);
    }
    const auto branch = [&](std::size_t i) {
      const auto reports = diagnostics_.reports();
      block(*blocks[i], scope);
      if (diagnostics_.reports() != reports) throw AlreadyReported();
    };
    feed_forward_.choose(guards, otherwise != nullptr, branch, choice.conditions[0].span);
  }

  Diagnostics& diagnostics_;
  const Heading& heading_;
  Bindings bindings_;
  Evaluator evaluator_{&bindings_};
  FeedForward feed_forward_{bindings_};
  Calls calls_;
  bool is_in_loop_ = false;
};

}  // namespace

Built elaborate_net(Program& program, Heading& heading, const Block& body) {
  return NetBody(program, heading, body).run(body);
}

void find_net_sorts(Program& program, Heading& heading, const Block& body, FoundSorts& sorts) {
  NetBody(program, heading, body).find_sorts(body, sorts);
}

}  // namespace qpn
