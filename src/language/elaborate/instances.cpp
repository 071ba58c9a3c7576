// Finding nets, and checking each once for each list of arguments.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "language/elaborate/any_sorts.hpp"
#include "language/elaborate/bodies.hpp"
#include "language/elaborate/cpts.hpp"
#include "language/elaborate/imported_model.hpp"
#include "language/elaborate/program.hpp"
#include "language/resolve/messages.hpp"
#include "language/value/random.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

using namespace syntax;

/// An instance is charged for the memory that it holds, which stops a nest of calls with ever new arguments.
constexpr std::size_t levels_per_net = 4, steps_per_box = 150, steps_per_net = 800;

/// `now` may be empty, for the arguments as they are.
std::string title_of(const NetDeclaration& declaration, std::span<const Value> arguments,
                     const std::function<Value(const Value&)>& now = {}) {
  constexpr std::size_t longest_net = 60;
  std::string title(declaration.name.text.text());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    title += i == 0 ? "(" : ", ";
    if (const auto* net = arguments[i].object<Instance>()) {
      const auto inner = now ? title_at(*net, now) : net->title();
      title += inner.size() <= longest_net ? inner : "...";
    } else if (const auto* unsorted = arguments[i].object<UnsortedNet>()) {
      title += unsorted->declaration->name.text.text();
    } else if (Callee{&declaration}.takes_type(i)) {
      title += sort_from(arguments[i]).text();
    } else {
      title += (now ? now(arguments[i]) : arguments[i]).text();
    }
  }
  return arguments.empty() ? title : title + ")";
}

}  // namespace

std::size_t Callee::parameter_count(std::size_t argument_count) const {
  const bool takes_list = !given && declaration->model && declaration->model->takes_list(argument_count);
  return takes_list ? argument_count : parameter_count();
}

std::string title_at(const Instance& net, const std::function<Value(const Value&)>& now) {
  return net.declaration != nullptr ? title_of(*net.declaration, net.arguments, now) : net.title();
}

std::size_t Program::Use::hash() const {
  auto hash = std::hash<const void*>()(declaration);
  for (const auto& argument : arguments) hash = mix_hashes(hash, argument.hash());
  return hash;
}

std::optional<Callee> Program::find_net(Symbol name, const Scope& scope) {
  if (const auto* held = scope.local(name, true)) {
    const auto* unsorted = defined(*held).object<UnsortedNet>();
    return unsorted != nullptr ? Callee{unsorted->declaration} : Callee{.given = held->share<Instance>()};
  }
  const auto* found = file_of(scope).nets.find(name, scope.horizon);
  if (found == nullptr) return std::nullopt;
  if ((*found)->syntax == nullptr && !(*found)->plain) throw AlreadyReported();
  return Callee{*found};
}

Callee Program::net(const Identifier& name, const Scope& scope) {
  if (auto callee = find_net(name.text, scope)) return *callee;
  if (scope.globals->is_incomplete) throw AlreadyReported();
  throw no_such_net(name, scope);
}

Value Program::argument(const Callee& callee, std::size_t position, const Expr& expr, Evaluator& evaluator,
                        const Scope& scope) {
  if (callee.takes_type(position)) return sort_argument(expr, scope);
  if (!callee.takes_net(position)) return evaluator.evaluate(expr, scope);
  if (const auto* word = expr.as<Word>()) {
    if (auto unsorted = as_unsorted(*this, net({word->text, expr.span}, scope), expr.span))
      return Value(std::move(unsorted));
    return Value(instantiate({word->text, expr.span}, {}, expr.span, evaluator, scope));
  }
  if (const auto* call = expr.as<Call>())
    return Value(instantiate(call->callee, call->arguments, expr.span, evaluator, scope));
  throw Error(Code::value, expr.span,
              fmt::format("the parameter `{}` takes a net, such as `h` or `depolarize(0.1)`",
                          callee.declaration->syntax->parameters[position].name.text.text()));
}

InstancePtr Program::instantiate(const NetRef& net, const Scope& scope, Span caller) {
  Evaluator evaluator;
  const auto instance = instantiate(net.name, net.arguments, net.span, evaluator, scope);
  // A box with parameters is a table where it is called: here by a link of a proof, or by a question.
  return cpts_ != nullptr && instance->table ? cpts_->replace(instance->declaration, caller, instance)
                                             : instance;
}

InstancePtr Program::instantiate(const Identifier& name, std::span<const Expr> arguments, Span span,
                                 Evaluator& evaluator, const Scope& scope) {
  const auto callee = net(name, scope);
  if (arguments.size() != callee.parameter_count(arguments.size()))
    throw Error(Code::arity, span,
                fmt::format("`{}` has {}, but is given {}", name.text.text(),
                            counted(callee.parameter_count(), "parameter"), arguments.size()))
        .related(callee.given ? Span() : callee.declaration->name.span, "it is declared here");
  std::vector<Value> values;
  for (const auto& expr : arguments)
    values.push_back(argument(callee, values.size(), expr, evaluator, scope));
  return instantiate(callee, values, span);
}

InstancePtr Program::instantiate(const Callee& callee, std::span<const Value> arguments, Span call) {
  if (callee.given) return callee.given;
  const auto& declaration = *callee.declaration;
  const bool is_as_written = cpts_ == nullptr && Evaluator::on_any_constant == nullptr;
  if (declaration.plain && is_as_written) return declaration.plain;
  // A sweep or a search asks for instances without end. Those in use stay alive through their callers.
  constexpr std::size_t most_weight = 2'000'000, weight_per_instance = 50;
  Use use{&declaration, {arguments.begin(), arguments.end()}};
  if (const auto found = instances_.find(use); found != instances_.end()) {
    if (!found->second) throw AlreadyReported();
    return found->second;
  }
  if (instance_weight_ > most_weight && !keeps_instances_) {
    std::erase_if(instances_, [](const auto& entry) { return entry.second != nullptr; });
    instance_weight_ = 0;
  }
  auto instance = declaration.syntax != nullptr ? check(declaration, arguments, call) : declaration.plain;
  if (instance && cpts_ != nullptr && (arguments.empty() || !instance->table))
    instance = cpts_->replace(&declaration, {}, instance);
  if (instance && instance != declaration.plain) {
    instance->declaration = &declaration;
    instance->arguments = use.arguments;
  }
  if (instance && arguments.empty() && is_as_written && !takes_any_sort(declaration))
    return declaration.plain = instance;
  instances_.emplace(std::move(use), instance);
  if (!instance) throw AlreadyReported();
  instance_weight_ += weight_per_instance + instance->component->unrolled_links;
  return instance;
}

InstancePtr Program::check(const NetDeclaration& declaration, std::span<const Value> arguments, Span call) {
  const Work::Descent descent(levels_per_net);
  Work::spend(std::holds_alternative<BoxBody>(declaration.syntax->body) ? steps_per_box : steps_per_net);
  Diagnostics inside;
  auto* const outside = diagnostics;
  const ScopedValue gathering(diagnostics, &inside);
  const ScopedValue keeping(keeps_instances_, true);

  const auto title = title_of(declaration, arguments);
  const auto& net = *declaration.syntax;
  InstancePtr instance;
  attempt(inside, net.name.span, [&] {
    if (declaration.model) {
      // A reader may load modules of the library, which stay.
      const ScopedValue<const Evaluator::Constants*> as_they_are(Evaluator::on_any_constant, nullptr);
      instance = declaration.model->read(arguments, title);
      return;
    }
    const auto& sorted =
        takes_any_sort(declaration)
            ? SortFinder(*this, declaration, arguments, call.known() ? call : net.name.span).finish()
            : declaration;
    Heading heading(sorted, title, with_parameters(declaration, arguments), options.observer);
    heading.sequent.written = sources.text(net.sequent.span);
    heading.sequent.is_literal = arguments.empty() && !takes_any_sort(declaration);
    if (const auto* box = std::get_if<BoxBody>(&net.body)) {
      instance = elaborate_box(heading, *box);
      return;
    }
    const auto* block = std::get_if<Block>(&net.body);
    const auto built = block != nullptr
                           ? elaborate_net(*this, heading, *block)
                           : elaborate_proof(*this, heading, std::get<std::vector<ProofLink>>(net.body));
    if (built.correct)
      instance = std::make_shared<const Instance>(built.component);
    else if (built.component)
      cyclic_.push_back(built.component);
  });
  for (auto diagnostic : inside.all()) {
    blame_call(diagnostic, call, title);
    outside->report(std::move(diagnostic));
  }
  for (const auto& remark : inside.remarks()) outside->report(remark);
  return inside.reports() == 0 ? instance : nullptr;
}

Diagnostics Program::rehearse(const NetDeclaration& declaration, const std::function<void()>& trial) {
  const Work::Descent descent(levels_per_net);
  Work::spend(steps_per_net);
  Diagnostics inside;
  const ScopedValue gathering(diagnostics, &inside);
  const ScopedValue keeping(keeps_instances_, true);
  const auto cyclic_count = cyclic_.size();
  attempt(inside, declaration.name.span, trial);
  if (inside.ends_with(Code::limit)) throw Error(inside.all().back());
  // A callee that has failed must fail again when its errors will be heard.
  if (!inside.empty()) std::erase_if(instances_, [](const auto& entry) { return entry.second == nullptr; });
  cyclic_.resize(cyclic_count);
  return inside;
}

Signature Program::signature(const Callee& callee, std::span<const Value> arguments, Span call) {
  if (callee.given) return callee.given->signature;
  const auto& declaration = *callee.declaration;
  if (declaration.plain) return declaration.plain->signature;
  if (declaration.model) return declaration.model->signature(arguments);
  const Observer nobody;
  const auto& sorted =
      takes_any_sort(declaration) ? SortFinder(*this, declaration, arguments, call).finish() : declaration;
  return Signature(Heading(sorted, "", with_parameters(declaration, arguments), nobody).sequent);
}

}  // namespace qpn
