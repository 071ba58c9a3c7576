// Matching a call's arguments and results with the callee's sequent.

#include "language/elaborate/calls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.hpp"
#include "base/text.hpp"
#include "language/value/random.hpp"

namespace qpn {
namespace {

using namespace syntax;

/// Where a name first occurs with one sign: in which part of the sequent, and as which of its atoms.
struct Place {
  std::size_t part = 0;
  std::size_t atom = SIZE_MAX;
};

std::vector<Place> places_of(const Sequent& sequent, Sign sign) {
  std::vector<Place> places;
  std::vector<bool> seen(sequent.names.size());
  Place place{0, 0};
  for (const auto part : sequent.parts()) {
    for (const auto atom : sequent.formulas.atoms(part)) {
      if (atom.sign == sign && !seen[index(atom.name)]) {
        seen[index(atom.name)] = true;
        places.push_back(place);
      }
      ++place.atom;
    }
    ++place.part;
  }
  return places;
}

}  // namespace

bool Calls::is_call(const Expr& expr, const Scope& scope) const {
  if (const auto* call = expr.as<Call>()) return !call->form && Program::find_net(call->callee.text, scope);
  const auto* word = expr.as<Word>();
  return word != nullptr && !bindings_.has(word->text, false) && scope.local(word->text) == nullptr &&
         Program::find_net(word->text, scope);
}

std::optional<std::vector<Argument>> Calls::as_names(const Expr& expr, const Scope& scope) {
  const auto* indexed = expr.as<Index>();
  const auto* base = (indexed != nullptr ? *indexed->target : expr).as<Word>();
  if (base == nullptr || !bindings_.has(base->text, indexed != nullptr) || scope.local(base->text) != nullptr)
    return std::nullopt;
  std::vector<Value> indices;
  try {
    if (indexed != nullptr)
      for (const auto& each : indexed->indices) indices.push_back(evaluator_.evaluate(each, scope));
  } catch (const NotConstant&) {
    return std::nullopt;
  }
  std::vector<Argument> names;
  for (const auto& name : Evaluator::located(expr.span, [&] { return indexed_names(base->text, indices); }))
    names.push_back(bindings_.argument(name, expr.span));
  return names;
}

Calls::Head Calls::head_of(const Expr& expr, const Scope& scope) {
  const auto* call = expr.as<Call>();
  const auto name = call != nullptr ? call->callee : Identifier{expr.as<Word>()->text, expr.span};
  Head head{&expr, name, Program::net(name, scope), {}, {}, scope, feed_forward_.guard()};
  const auto all = call != nullptr ? call->arguments : std::span<const Expr>();
  const auto count = head.callee.parameter_count(all.size());
  if (all.size() < count)
    throw Error(Code::arity, expr.span,
                fmt::format("`{}` has {}, but is given {}", name.text.text(), counted(count, "parameter"),
                            counted(all.size(), "argument")))
        .related(head.callee.declaration->name.span, "it is declared here");
  head.values = all.first(count);
  head.arguments = all.subspan(count);
  if (head.callee.given || !takes_any_sort(*head.callee.declaration)) {
    find_variants(head);
    return head;
  }
  head.finder =
      std::make_shared<SortFinder>(program_, *head.callee.declaration, constants_of(head), expr.span);
  head.signature = std::make_shared<const Signature>(head.finder->sequent());
  return head;
}

void Calls::find_variants(Head& head) {
  try {
    head.variants = variants_of(head);
    const auto acting = std::ranges::find_if(head.variants->instances,
                                             [](const InstancePtr& each) { return each != nullptr; });
    if (acting != head.variants->instances.end()) head.sample = *acting;
  } catch (const NotBoundYet&) {
    head.variants.reset();
  }
  if (head.sample) {
    head.signature = {head.sample, &head.sample->signature};
  } else {
    head.signature = std::make_shared<const Signature>(
        program_.signature(head.callee, constants_of(head), head.expr->span));
  }
}

std::vector<Value> Calls::constants_of(const Head& head) {
  std::vector<Value> constants;
  for (const auto& value : head.values) {
    try {
      constants.push_back(program_.argument(head.callee, constants.size(), value, evaluator_, head.scope));
    } catch (const Error& error) {
      constants.emplace_back(std::make_shared<const Undefined>(error.diagnostic));
    }
  }
  return constants;
}

Calls::Variants Calls::variants_of(const Head& head) {
  const auto span = head.expr->span;
  Variants variants;
  if (head.values.empty() && !head.guard.test) return {{}, {program_.instantiate(head.callee, {}, span)}};
  constexpr double most_variants = 1U << 20U, split_rows = 1U << 10U;
  const Tabulation tabulation{
      .evaluate =
          [&](std::vector<Value>& values) {
            for (const auto& value : head.values) {
              const auto* word = value.as<Word>();
              const auto name = word != nullptr && head.scope.local(word->text) == nullptr
                                    ? bindings_.latest(Name(word->text))
                                    : std::nullopt;
              if (name && bindings_.variable(*name).sort.is_quantum() &&
                  !head.callee.takes_net(values.size()) && !head.callee.takes_type(values.size()))
                throw Error(Code::arity, value.span,
                            fmt::format("`{}` takes {} before its inputs", head.name.text.text(),
                                        counted(head.values.size(), "parameter")))
                    .related(head.callee.declaration->name.span, "it is declared here");
              values.push_back(program_.argument(head.callee, values.size(), value, evaluator_, head.scope));
            }
          },
      .add =
          [&](auto values) { variants.instances.push_back(program_.instantiate(head.callee, values, span)); },
      .add_idle = [&] { variants.instances.emplace_back(); },
      .clear = [&] { variants.instances.clear(); },
      .most_rows = most_variants,
      .split_rows = split_rows};
  variants.reads = tabulate(bindings_, head.guard, tabulation, span);
  return variants;
}

void Calls::not_an_argument(const Expr& expr, const Head& head) {
  if (const auto* call = expr.as<Call>();
      call != nullptr && !Evaluator::is_function(call->callee.text, head.scope))
    (void)Program::net(call->callee, head.scope);
  try {
    evaluator_.evaluate(expr, head.scope);
  } catch (const NotConstant&) {
    throw Error(Code::value, expr.span,
                fmt::format("an input of `{}` must be a name, a slice or a call", head.name.text.text()))
        .hint("bind it first, as in `M = K xor L;`");
  }
  throw Error(Code::arity, expr.span,
              fmt::format("`{}` has {}, so this value stands where a name is needed", head.name.text.text(),
                          counted(head.values.size(), "parameter")))
      .hint("an input is a name, a slice or a call");
}

std::vector<BindingId> Calls::add(const Expr& expr, const Scope& scope, const std::vector<Target>* targets) {
  return add(head_of(expr, scope), targets);
}

std::vector<BindingId> Calls::add(Head head, const std::vector<Target>* targets, std::optional<Sort> wanted) {
  // Its sorts may change below, but not its names.
  const auto outline = head.signature;
  const auto& signature = *outline;
  const auto span = head.expr->span;
  std::vector<Argument> inputs;
  std::vector<Filler> fillers;
  for (const auto& argument : head.arguments) {
    if (const auto names = as_names(argument, head.scope)) {
      inputs.insert(inputs.end(), names->begin(), names->end());
      continue;
    }
    if (!is_call(argument, head.scope)) not_an_argument(argument, head);
    auto inner = head_of(argument, head.scope);
    if (inner.arguments.empty() && !inner.signature->inputs.empty()) {
      const auto first_input = inputs.size();
      for (const auto& output : inner.signature->outputs)
        inputs.push_back(bindings_.argument(bindings_.hidden(output, argument.span), argument.span));
      fillers.push_back({std::move(inner), first_input});
    } else {
      const auto needed =
          inputs.size() < signature.inputs.size() ? head.sort(Sign::negative, inputs.size()) : std::nullopt;
      for (const auto result : add(std::move(inner), nullptr, needed))
        inputs.push_back(bindings_.argument(result, argument.span));
    }
  }

  const bool is_gate = signature.inputs.size() == 1 && signature.outputs.size() == 1;
  if (is_gate && inputs.size() != 1 && head.arguments.size() == 1 && fillers.empty())
    return add_over_slice(head, inputs, targets);
  const bool binds_slice =
      targets != nullptr && targets->size() > 1 && targets->front().span == targets->back().span;
  if (binds_slice && signature.inputs.empty() && signature.outputs.size() == 1 && inputs.empty()) {
    std::vector<BindingId> results;
    for (const auto& target : *targets) {
      const auto source = head_for(head, {}, &target);
      emit(source, {}, {results.emplace_back(bindings_.bind(target, source.signature->outputs[0].sort))});
    }
    return results;
  }
  const auto wrong_number = [&](std::size_t has, std::string_view what, std::string_view verb,
                                std::size_t given) {
    Error error(
        Code::arity, span,
        fmt::format("`{}` has {}, but {} {}", head.name.text.text(), counted(has, what), verb, given));
    return head.sequent() != nullptr
               ? std::move(error).hint(fmt::format("its sequent is `{}`", quote(*head.sequent())))
               : error;
  };
  if (inputs.size() != signature.inputs.size())
    throw wrong_number(signature.inputs.size(), "input", "is given", inputs.size());
  const auto is_result = fill_holes(head, fillers);
  const auto result_count = static_cast<std::size_t>(std::ranges::count(is_result, true));
  if (result_count != (targets != nullptr ? targets->size() : 1))
    throw wrong_number(result_count, "result",
                       targets != nullptr ? "the statement binds" : "an argument needs",
                       targets != nullptr ? targets->size() : 1);
  if (targets != nullptr) check_in_place(inputs, *targets, span);
  for (std::size_t output = 0, result = 0; head.finder && output < is_result.size(); ++output)
    if (is_result[output])
      head.learn(Sign::positive, output,
                 targets != nullptr ? bindings_.declared_sort((*targets)[result++]) : wanted);
  settle_sorts(head, inputs, fillers);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    bindings_.suggest_sort(inputs[i], head.signature->inputs[i].sort);

  std::vector<BindingId> outputs, results;
  for (const auto& output : head.signature->outputs) {
    const bool counts = is_result[outputs.size()];
    const auto* target = counts && targets != nullptr ? &(*targets)[results.size()] : nullptr;
    // A result that gets no name keeps the callee's, for pictures and emitted programs.
    outputs.push_back(target != nullptr && !target->discards ? bindings_.bind(*target, output.sort)
                                                             : bindings_.hidden(output, span));
    if (counts) results.push_back(outputs.back());
  }
  for (const auto& filler : fillers) {
    std::vector<Argument> fed;
    std::vector<BindingId> supplied;
    for (const auto output : filler.fed_by)
      fed.push_back(bindings_.argument(outputs[output], filler.head.expr->span));
    for (std::size_t i = 0; i < filler.head.signature->outputs.size(); ++i)
      supplied.push_back(*inputs[filler.first_input + i].binding);
    emit(filler.head, std::move(fed), supplied);
  }
  emit(head, std::move(inputs), outputs);
  return results;
}

std::vector<BindingId> Calls::add_over_slice(const Head& head, std::span<const Argument> inputs,
                                             const std::vector<Target>* targets) {
  const auto span = head.expr->span;
  if (targets != nullptr && targets->size() != inputs.size())
    throw Error(
        Code::arity, span,
        fmt::format(
            "`{}` has one input; applied to each of {}, it gives as many results, but the statement binds {}",
            head.name.text.text(), counted(inputs.size(), "name"), targets->size()));
  if (targets != nullptr) check_in_place(inputs, *targets, span);
  std::vector<BindingId> results;
  for (const auto& input : inputs) {
    const auto* target = targets != nullptr ? &(*targets)[results.size()] : nullptr;
    const auto gate = head_for(head, {&input, 1}, target);
    const auto& output = gate.signature->outputs[0];
    bindings_.suggest_sort(input, gate.signature->inputs[0].sort);
    results.push_back(target != nullptr ? bindings_.bind(*target, output.sort)
                                        : bindings_.hidden(output, span));
    emit(gate, {input}, {results.back()});
  }
  return results;
}

Calls::Head Calls::head_for(Head head, std::span<const Argument> input, const Target* target) {
  if (!head.finder) return head;
  head.finder = std::make_shared<SortFinder>(*head.finder);
  if (!input.empty()) head.learn(Sign::negative, 0, bindings_.known_sort(input[0]));
  if (target != nullptr) head.learn(Sign::positive, 0, bindings_.declared_sort(*target));
  return sorted(std::move(head));
}

std::vector<bool> Calls::fill_holes(const Head& head, std::vector<Filler>& fillers) {
  std::vector<bool> is_free(head.signature->outputs.size(), true);
  if (fillers.empty()) return is_free;
  if (head.guard.test || head.sequent() == nullptr)
    throw Error(Code::control, head.expr->span,
                "a net cannot be an argument under a condition that reads names");
  const auto inputs = places_of(*head.sequent(), Sign::negative),
             outputs = places_of(*head.sequent(), Sign::positive);
  const auto outputs_before = [&](Place place) {
    return static_cast<std::size_t>(std::ranges::lower_bound(outputs, place.atom, {}, &Place::atom) -
                                    outputs.begin());
  };
  std::optional<Place> previous;
  for (auto& filler : fillers) {
    const auto& own = *filler.head.signature;
    const auto misfit = [&](std::string_view why) {
      return Error(Code::arity, filler.head.expr->span,
                   fmt::format("`{}` is given none of its {}, and {}", filler.head.name.text.text(),
                               counted(own.inputs.size(), "input"), why))
          .hint(fmt::format("wire it by name; the sequent of `{}` is `{}`", head.name.text.text(),
                            quote(*head.sequent())));
    };
    if (own.outputs.empty()) throw misfit("has no output with which to fill a hole");
    const auto first = inputs[filler.first_input], last = inputs[filler.first_input + own.outputs.size() - 1];
    if (first.part != last.part) throw misfit("its outputs do not fall in one hole");
    if (previous && previous->part == first.part && outputs_before(*previous) == outputs_before(first))
      throw misfit("shares its hole with another net, so nothing says which output feeds which");
    for (auto output = outputs_before(last);
         output-- > 0 && outputs[output].part == last.part && filler.fed_by.size() < own.inputs.size();) {
      if (!is_free[output]) continue;
      is_free[output] = false;
      filler.fed_by.push_back(output);
    }
    if (filler.fed_by.size() < own.inputs.size())
      throw misfit("there is no hole here with enough outputs to feed it");
    std::ranges::reverse(filler.fed_by);
    previous = last;
  }
  return is_free;
}

void Calls::check_in_place(std::span<const Argument> inputs, std::span<const Target> targets,
                           Span span) const {
  if (!feed_forward_.is_one_sided()) return;
  std::vector<Name> consumed, bound;
  for (const auto& input : inputs)
    if (input.binding && bindings_.variable(*input.binding).sort.is_quantum()) consumed.push_back(input.name);
  for (const auto& target : targets) bound.push_back(target.name);
  if (consumed != bound && std::ranges::is_permutation(consumed, bound))
    throw Error(Code::control, span,
                "under a condition that reads names, a statement must rebind its qubits in the order in "
                "which it takes them")
        .hint("the names would change places on one branch only; use `swap` to exchange their states");
}

}  // namespace qpn
