#include "query/bound/net_type.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/diagnostic.hpp"

namespace qpn::bound {
namespace {

using Connective = Formulas::Kind;

/// The operands of a formula's outermost connectives of one kind, from left to right.
std::vector<FormulaId> operands_of(const Formulas& formulas, FormulaId formula, Connective connective) {
  std::vector<FormulaId> operands;
  for (std::vector pending{formula}; !pending.empty();) {
    const auto next = pending.back();
    pending.pop_back();
    if (formulas.kind(next) == connective)
      pending.insert(pending.end(), {formulas.right(next), formulas.left(next)});
    else
      operands.push_back(next);
  }
  return operands;
}

Error unsupported(std::string_view why) {
  return Error(Code::query, fmt::format("this type is neither parties nor steps: {}", why))
      .hint(
          "parties are classical, as in `(X -o A) * (Y -o B)`; steps are nested, as in `a * (b -o a' * (b' "
          "-o G))`");
}

/// `inputs -o outputs * later[0] * later[1] * ...`, where each of `later` has an input.
struct Level {
  NetType::Ports ports;
  std::vector<FormulaId> later;
};

Level level_of(const Formulas& formulas, std::span<const FormulaId> parts) {
  Level level;
  std::size_t others = 0;
  for (const auto part : parts) {
    if (formulas.kind(part) == Connective::atom && formulas.has(part, Sign::negative)) {
      level.ports.inputs.push_back(formulas.as_atom(part).name);
      continue;
    }
    ++others;
    for (const auto factor : operands_of(formulas, part, Connective::tensor)) {
      if (!formulas.has(factor, Sign::positive)) throw unsupported("it has an input that no output follows");
      if (formulas.has(factor, Sign::negative))
        level.later.push_back(factor);
      else
        formulas.each_atom(factor, [&](Atom atom) { level.ports.outputs.push_back(atom.name); });
    }
  }
  if (others == 0) throw unsupported("it has no output");
  if (level.ports.outputs.empty() && (!level.ports.inputs.empty() || level.later.size() == 1))
    throw unsupported("some inputs are shared by several parties");
  if (others > 1 && !level.later.empty()) throw unsupported("the order of its steps is not fixed");
  return level;
}

}  // namespace

NetType::NetType(std::string net_title, Sequent written)
    : title(std::move(net_title)), sequent(std::move(written)) {
  const auto& formulas = sequent.formulas;
  std::vector<bool> is_listed(sequent.names.size());
  double numbers = 1, dimension = 1;
  for (const auto conclusion : sequent.conclusions) {
    formulas.each_atom(conclusion, [&](Atom atom) {
      const auto& variable = sequent.names[index(atom.name)];
      if (is_listed[index(atom.name)])
        throw Error(Code::query,
                    fmt::format("`{}` is listed twice in the type of a bound", variable.name.text()))
            .hint("give each input and each output a name of its own");
      is_listed[index(atom.name)] = true;
      is_classical = is_classical && !variable.sort.is_quantum();
      (variable.sort.is_quantum() ? dimension : numbers) *= variable.sort.size();
    });
  }

  auto level = level_of(formulas, sequent.parts());
  const auto next_level = [&](FormulaId factor) {
    return level_of(formulas, operands_of(formulas, factor, Connective::par));
  };
  scenario.has_parties = level.later.size() > 1 && level.ports.inputs.empty();
  if (scenario.has_parties) {
    if (!is_classical) throw unsupported("its parties have quantum names");
    for (const auto output : level.ports.outputs) ports.push_back({{}, {output}});
    for (const auto factor : level.later) {
      const auto party = next_level(factor);
      if (!party.later.empty()) throw unsupported("a party has several steps");
      ports.push_back(party.ports);
    }
  } else {
    for (; ports.push_back(level.ports), !level.later.empty(); level = next_level(level.later[0]))
      if (level.later.size() > 1) throw unsupported("a step is followed by several parties");
  }
  fits_parties = is_classical && (scenario.has_parties || ports.size() == 1 ||
                                  (ports.size() == 2 && ports[0].inputs.empty()));

  if (numbers * dimension * dimension > limits::bound_coordinates)
    throw Error(Code::limit,
                fmt::format("a net of this type has {:.6g} numbers, and the limit for a bound is 2^22",
                            numbers * dimension * dimension));
  if (dimension > limits::semidefinite_rows)
    throw Error(Code::limit, fmt::format("the Choi matrix of this type has {} rows, and the limit is {}",
                                         dimension, limits::semidefinite_rows));
  for (const auto& each : ports) {
    Shape shape;
    for (const auto name : each.inputs) shape.add_input(sequent.names[index(name)].sort);
    for (const auto name : each.outputs) shape.add_output(sequent.names[index(name)].sort);
    scenario.stages.push_back({shape.rows(), shape.outcomes(), shape.dimension_in(), shape.dimension_out()});
  }
}

}  // namespace qpn::bound
