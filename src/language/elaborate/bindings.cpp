#include "language/elaborate/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/ids.hpp"
#include "language/elaborate/cpts.hpp"
#include "language/elaborate/table_writer.hpp"
#include "language/value/random.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

using Visit = std::function<void(const syntax::NameRef&)>;

void each_output(const syntax::Statement& statement, const Visit& visit) {
  const auto each_in = [&](const syntax::Block& block) {
    for (const auto& inner : block) each_output(inner, visit);
  };
  if (const auto* box = std::get_if<syntax::BoxStatement>(&statement.node))
    std::ranges::for_each(box->outputs, std::cref(visit));
  if (const auto* assignment = std::get_if<syntax::Assignment>(&statement.node))
    std::ranges::for_each(assignment->outputs, std::cref(visit));
  if (const auto* loop = std::get_if<syntax::For>(&statement.node)) each_in(loop->body);
  if (const auto* choice = std::get_if<syntax::If>(&statement.node))
    std::ranges::for_each(choice->blocks, each_in);
}

}  // namespace

Error used_twice(const Name& qubit, Span second, Span first) {
  return Error(Code::linearity, second, fmt::format("the qubit `{}` is used twice", qubit.text()))
      .related(first, "it is first used here");
}

Bindings::Bindings(Heading& heading, const syntax::Block& body, Diagnostics& diagnostics)
    : heading_(heading),
      diagnostics_(diagnostics),
      sequent_names_(heading.sequent.names),
      inputs_(heading.sequent.inputs()),
      outputs_(heading.sequent.outputs()),
      builder_(heading.title, std::move(heading.sequent), heading.net.sequent.span),
      input_bindings_(sequent_names_.size()) {
  meanings_.reserve(sequent_names_.size());
  for (const auto& variable : sequent_names_) bases_.add(variable.name.base(), variable.name.rank() > 0);
  const Visit add_base = [&](const syntax::NameRef& name) {
    if (!name.discards) bases_.add(name.base.text, !name.indices.empty());
  };
  for (const auto& statement : body) each_output(statement, add_base);
  for (const auto input : inputs_)
    input_bindings_[index(input)] =
        bind({sequent_names_[index(input)].name, heading.name_spans[index(input)]}, std::nullopt);
  has_open_inputs_ = std::ranges::any_of(bindings_, std::logical_not(), &Binding::has_sort);
}

BindingId Bindings::hidden(Variable variable, Span span) {
  constexpr std::size_t steps_per_binding = 8;
  Work::spend(steps_per_binding);
  bindings_.push_back({variable, span});
  return BindingId(bindings_.size() - 1);
}

BindingId Bindings::bind(const Target& target, std::optional<Sort> sort) {
  const auto declared = declared_sort(target);
  if (declared && sort && declared != sort)
    throw Error(Code::sort, target.span,
                fmt::format("`{}` is declared as `{}`, but is bound to a `{}` here", target.name.text(),
                            declared->text(), sort->text()));
  if (declared) sort = declared;
  const auto binding = hidden({target.name, sort.value_or(Sort())}, target.span);
  at(binding).has_sort = sort.has_value();
  if (sort) heading_.observe(target.span, *sort);
  if (!target.discards) rebind(target.name, binding);
  return binding;
}

void Bindings::rebind(const Name& name, std::optional<BindingId> binding) {
  auto& meanings = meanings_[name];
  if (on_bind) on_bind(name, meanings.empty() ? std::nullopt : meanings.back().binding);
  meanings.push_back({clock_++, binding, on_bind != nullptr});
}

void Bindings::copy_sort(BindingId binding, const Argument& source) {
  copied_sorts_.emplace(binding, source);
}

std::optional<Sort> Bindings::known_sort(const Argument& argument) const {
  if (argument.binding && has_sort(*argument.binding)) return variable(*argument.binding).sort;
  return heading_.declared_sort(argument.name);
}

std::optional<Sort> Bindings::sort_of(const Name& name, Span span) {
  const auto sort = known_sort(argument(name, span));
  if (sort || !has(name.base())) return sort;
  throw Error(Code::sort, span, fmt::format("`{}` has no sort yet here", name.text()))
      .hint("give it one with `var` or `where`, or bind it before this statement");
}

void Bindings::set_sort(BindingId binding, Sort sort) {
  at(binding).variable.sort = sort;
  at(binding).has_sort = true;
}

void Bindings::suggest_sort(const Argument& argument, Sort sort) {
  if (!argument.binding || has_sort(*argument.binding) || !has_open_inputs_) return;
  for (auto binding = argument.binding; binding && !has_sort(*binding);) {
    set_sort(*binding, sort);
    const auto source = copied_sorts_.find(*binding);
    binding = source != copied_sorts_.end() ? source->second.binding : std::nullopt;
  }
}

void Bindings::find_sorts(std::vector<std::optional<Sort>>& sorts) {
  settle_copied_sorts();
  for (std::size_t name = 0; name < sorts.size(); ++name) {
    const auto binding = input_bindings_[name] ? input_bindings_[name] : latest(sequent_names_[name].name);
    if (!sorts[name] && binding && has_sort(*binding) && !at(*binding).is_abandoned)
      sorts[name] = variable(*binding).sort;
  }
}

void Bindings::abandon(const Target& target) {
  const auto binding = hidden({target.name, Sort()}, target.span);
  at(binding).is_abandoned = true;
  rebind(target.name, binding);
}

void Bindings::abandon(const syntax::Statement& statement) {
  each_output(statement, [&](const syntax::NameRef& name) { abandoned_bases_.insert(name.base.text); });
}

std::optional<BindingId> Bindings::latest(const Name& name) const {
  const auto found = meanings_.find(name);
  return found != meanings_.end() ? found->second.back().binding : std::nullopt;
}

Argument Bindings::argument(const Name& name, Span span) const {
  Argument result{std::nullopt, name, span};
  if (const auto found = meanings_.find(name); found != meanings_.end()) {
    const auto later = std::ranges::lower_bound(found->second, horizon_, {}, &Meaning::time);
    if (later != found->second.begin()) result.binding = later[-1].binding;
  }
  if (result.binding && at(*result.binding).is_abandoned) throw AlreadyReported();
  return result;
}

BindingId Bindings::only_binding(const Argument& argument) const {
  const auto found = meanings_.find(argument.name);
  if (abandoned_bases_.contains(argument.name.base())) throw AlreadyReported();
  const auto text = argument.name.text();
  if (found == meanings_.end()) {
    std::vector<std::string> words;
    list(words);
    throw with_suggestion(
        {Code::unbound, argument.span, fmt::format("nothing in this net produces `{}`", text)}, text, words,
        argument.span);
  }
  const auto& meanings = found->second;
  if (meanings[0].binding && at(*meanings[0].binding).is_abandoned) throw AlreadyReported();
  if (const auto& last = meanings.back();
      last.binding && std::ranges::count(meanings, false, &Meaning::is_in_branch) == 1 && !last.is_in_branch)
    return *last.binding;
  throw Error(Code::unbound, argument.span, fmt::format("`{}` has no value yet here", text))
      .related(meanings[0].binding ? span(*meanings[0].binding) : Span(),
               "it is bound here, but more than once or under a condition")
      .hint("give it a value before this statement");
}

BindingId Bindings::resolve(const Argument& argument) {
  if (!has_seen_all_ && !(argument.binding && has_sort(*argument.binding))) throw NotBoundYet();
  const auto binding = argument.binding ? *argument.binding : only_binding(argument);
  if (!has_sort(binding)) throw AlreadyReported();
  if (!argument.binding) builder_.mark_fed_back(wire(binding));
  return binding;
}

Named Bindings::find(const Name& name, Span span) {
  if (mode_ == Mode::constant)
    throw NotConstant(Code::value, span,
                      fmt::format("`{}` is a name of the net, but a constant is needed here", name.text()));
  ++finds_;
  const auto binding = resolve(argument(name, span));
  heading_.observe(span, variable(binding).sort);
  return {static_cast<std::uint32_t>(binding), variable(binding).sort};
}

Value Bindings::read(Named name) {
  return mode_ == Mode::symbolic ? random_name(name) : RowNames::read(name);
}

void Bindings::touch(Named name) {
  if (mode_ == Mode::rows) RowNames::touch(name);
}

WireId Bindings::wire(BindingId binding) {
  auto& bound = at(binding);
  if (!bound.wire) bound.wire = builder_.wire(bound.variable, bound.span);
  return *bound.wire;
}

std::vector<WireId> Bindings::wires(std::span<const BindingId> bindings) {
  std::vector<WireId> result;
  result.reserve(bindings.size());
  for (const auto binding : bindings) result.push_back(wire(binding));
  return result;
}

std::vector<Use> Bindings::uses(std::span<const Named> reads, std::span<const Argument> inputs, Span span) {
  std::vector<Use> result;
  result.reserve(reads.size() + inputs.size());
  const auto add = [&](BindingId binding, Span place) {
    auto& used = at(binding);
    if (!used.first_use.known())
      used.first_use = place;
    else if (used.variable.sort.is_quantum())
      second_uses_.report(used_twice(used.variable.name, place, used.first_use));
    result.push_back({wire(binding), place});
  };
  for (const auto name : reads) add(BindingId(name.id), span);
  for (const auto& input : inputs) add(resolve(input), input.span);
  return result;
}

void Bindings::add_box(TablePtr table, std::span<const Named> reads, std::span<const Argument> inputs,
                       std::span<const BindingId> outputs, Span span) {
  const auto used = uses(reads, inputs, span);
  if (cpts != nullptr && table->is_cpt) {
    std::vector<Variable> taken, made;
    for (const auto read : reads) taken.push_back(variable(BindingId(read.id)));
    for (const auto& input : inputs) taken.push_back(variable(resolve(input)));
    for (const auto output : outputs) made.push_back(variable(output));
    table = cpts->replace(span, table, taken, made);
  }
  builder_.box(std::move(table), used, wires(outputs), span);
}

void Bindings::add_call(ComponentPtr callee, std::span<const Argument> inputs,
                        std::span<const BindingId> outputs, Span span) {
  const auto used = uses({}, inputs, span);
  if (cpts != nullptr && callee->body->box_count() == 1) callee = cpts->replace(nullptr, span, callee);
  builder_.call(std::move(callee), used, wires(outputs), span);
}

void Bindings::add_discard(const Argument& input) { builder_.discard(uses({}, {&input, 1}, input.span)[0]); }

TablePtr Bindings::shared(const void* origin, Table table) {
  auto& last = last_tables_[origin];
  if (!last || last->shape != table.shape || !same_entries(*last, table))
    last = std::make_shared<const Table>(std::move(table));
  return last;
}

void Bindings::settle_copied_sorts() {
  for (const auto& entry : copied_sorts_) {
    attempt(diagnostics_, entry.second.span, [&] {
      // A ring of copies has no sort of its own. It takes the default, and is reported as a cycle.
      std::unordered_set<BindingId> copies;
      auto source = entry.first;
      while (!has_sort(source) && copies.insert(source).second) {
        // An open input is a copy of nothing.
        if (!copied_sorts_.contains(source)) return;
        const auto& from = copied_sorts_.at(source);
        source = from.binding ? *from.binding : only_binding(from);
      }
      for (const auto copy : copies) set_sort(copy, variable(source).sort);
    });
  }
}

Use Bindings::output_use(NameId output) {
  const auto& name = sequent_names_[index(output)].name;
  const auto place = heading_.name_spans[index(output)];
  const auto binding = latest(name);
  if (binding ? at(*binding).is_abandoned : abandoned_bases_.contains(name.base())) throw AlreadyReported();
  if (!binding)
    throw Error(Code::unbound, place,
                fmt::format("nothing in this net produces its output `{}`", name.text()));
  if (const auto input = input_bindings_[index(output)]; input && input != binding)
    throw Error(
        Code::sequent, span(*binding),
        fmt::format(
            "`{}` is both an input and an output, so it passes through unchanged and cannot be bound again",
            name.text()))
        .related(place, "it is in the sequent here")
        .hint(fmt::format("give the output its own name, as in `{0} |- {0}'`", name.base().text()));
  return {wire(*binding), place};
}

Built Bindings::finish() {
  has_seen_all_ = true;
  settle_copied_sorts();
  for (const auto& postponed : postponed_) {
    horizon_ = postponed.horizon;
    attempt(diagnostics_, postponed.span, postponed.step);
  }
  std::vector<WireId> inputs;
  std::vector<Use> outputs;
  for (const auto input : inputs_) inputs.push_back(wire(*input_bindings_[index(input)]));
  for (const auto output : outputs_) {
    const auto place = heading_.name_spans[index(output)];
    // One report is enough for all the names of a slice.
    if (!attempt(diagnostics_, place, [&] { outputs.push_back(output_use(output)); }) &&
        sequent_names_[index(output)].name.rank() > 0)
      break;
  }
  if (diagnostics_.reports() > 0) {
    for (const auto& error : second_uses_.all()) diagnostics_.report(error);
    if (diagnostics_.ends_with(Code::limit) || diagnostics_.is_full()) return {};
    outputs.clear();
    for (const auto output : outputs_) {
      const auto& wanted = sequent_names_[index(output)];
      const auto place = heading_.name_spans[index(output)];
      auto binding = input_bindings_[index(output)] ? input_bindings_[index(output)] : latest(wanted.name);
      if (!binding || abandoned_bases_.contains(wanted.name.base())) binding = input_bindings_[index(output)];
      outputs.push_back({wire(binding ? *binding : hidden(wanted, place)), place});
    }
    std::move(builder_).check_remains(inputs, outputs, diagnostics_);
    return {};
  }
  meanings_ = {};
  bindings_ = {};
  return std::move(builder_).finish(inputs, outputs, diagnostics_, heading_.net.end);
}

}  // namespace qpn
