#include "proofnet/assemble/cycle_error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "proofnet/assemble/linearity.hpp"
#include "proofnet/typing/strongest.hpp"

namespace qpn {
namespace {

using Kind = Wiring::Statement::Kind;
constexpr std::size_t longest_formula = 60;
constexpr std::size_t longest_sequent = 100;

/// Numbers the steps of a cycle, leaving out the middle of a long one.
std::vector<Related> numbered(std::size_t count, const std::function<Related(std::size_t)>& step) {
  constexpr std::size_t head = 5;
  constexpr std::size_t tail = 3;
  std::vector<Related> steps;
  for (std::size_t i = 0; i < count; ++i) {
    steps.push_back(step(i));
    if (count > 1) steps.back().message = fmt::format("{}. {}", i + 1, steps.back().message);
    if (i + 1 == head && count > head + tail + 2) {
      steps.back().message += fmt::format(", and so on for {} more steps", count - head - tail);
      i = count - tail - 1;
    }
  }
  return steps;
}

/// The cycle comes into a statement at one of its ports, and leaves it at another.
struct Passage {
  const Wiring::Statement* statement;
  const Wiring::Port* in;
  const Wiring::Port* out;

  [[nodiscard]] bool enters_at_use() const { return in->role == Wiring::Port::Role::reads; }
  [[nodiscard]] bool leaves_at_use() const { return out->role == Wiring::Port::Role::reads; }
  /// Whether it goes from an argument to a result, or the other way.
  [[nodiscard]] bool is_dependence() const { return enters_at_use() != leaves_at_use(); }
  /// Whether it joins two results of a call, which the callee's type keeps apart.
  [[nodiscard]] bool joins_results() const {
    return statement->kind == Kind::call && !enters_at_use() && !leaves_at_use();
  }
};

/// The cycle as passages, in the direction in which data mostly flows.
std::vector<Passage> find_passages(const Component& component, const Wiring& wiring) {
  // The cycle never turns back in a contraction, so it runs along each wire between its producer and one use.
  std::unordered_map<EdgeId, std::size_t> positions;
  for (std::size_t i = 0; i < component.cycle.size(); ++i) positions[component.cycle[i].edge] = i;
  std::vector<std::pair<std::size_t, std::uint32_t>> uses;
  for (std::uint32_t port = 0; port < wiring.ports.size(); ++port) {
    const auto found = positions.find(wiring.ports[port].edge);
    if (found != positions.end() && wiring.ports[port].role == Wiring::Port::Role::reads) {
      uses.emplace_back(found->second, port);
    }
  }
  std::ranges::sort(uses);

  std::vector<std::uint32_t> ports;
  std::size_t forwards = 0;
  for (const auto& [position, use] : uses) {
    const std::uint32_t producer = wiring.at(wiring.ports[use].wire).producer;
    const bool is_forward = component.cycle[position].downwards != wiring.ports[use].is_conclusion;
    ports.push_back(is_forward ? producer : use);
    ports.push_back(is_forward ? use : producer);
    forwards += is_forward ? 1 : 0;
  }
  if (2 * forwards < uses.size()) std::ranges::reverse(ports);

  std::vector<Passage> passages;
  for (std::size_t i = 1; i < ports.size(); i += 2) {
    const Wiring::Statement& statement = wiring.statement_of(ports[i]);
    if (statement.kind == Kind::copy) continue;
    passages.push_back({&statement, &wiring.ports[ports[i]], &wiring.ports[ports[(i + 1) % ports.size()]]});
  }
  return passages;
}

/// Starts at the first statement, or so as to end at the sequent.
void choose_start(std::vector<Passage>& passages) {
  const auto last = std::ranges::max_element(passages, {}, &Passage::statement);
  std::rotate(passages.begin(),
              last->statement->kind == Kind::sequent
                  ? last + 1
                  : std::ranges::min_element(passages, {},
                                             [](const Passage& passage) { return passage.statement->span; }),
              passages.end());
}

class NetCycle {
 public:
  NetCycle(const Component& component, const Wiring& wiring)
      : component_(component), wiring_(wiring), passages_(find_passages(component, wiring)) {
    choose_start(passages_);
  }

  [[nodiscard]] Diagnostic diagnostic() const {
    const auto comma = std::ranges::find_if(passages_, &Passage::joins_results);
    Diagnostic error{.code = Code::cycle};
    if (comma != passages_.end()) {
      blame_comma(*comma, error);
    } else if (passages_.back().statement->kind == Kind::sequent) {
      blame_sequent(error);
      offer_strongest(error);
    } else {
      blame_loop(error);
    }
    if (const Wiring::Wire* wire = fed_back_wire()) error.message += no_earlier_value(*wire);
    const std::vector<Passage> shown = steps();
    error.related = numbered(shown.size(), [&](std::size_t i) {
      return Related{shown[i].statement->span, explain(shown[i])};
    });
    return error;
  }

 private:
  [[nodiscard]] std::string name(const Wiring::Port* port) const { return mention(wiring_.at(port->wire)); }

  /// The passage's two names, with a use before a result, and else in the order written.
  [[nodiscard]] std::pair<std::string, std::string> names(const Passage& passage) const {
    const bool in_first = passage.is_dependence() ? passage.enters_at_use() : passage.in < passage.out;
    return {name(in_first ? passage.in : passage.out), name(in_first ? passage.out : passage.in)};
  }

  /// The passages, less those of a statement's further boxes that only hand a name on, as under a condition.
  [[nodiscard]] std::vector<Passage> steps() const {
    std::vector<Passage> kept;
    const auto hands_on = [&](const Passage& passage) {
      return wiring_.at(passage.in->wire).variable.name == wiring_.at(passage.out->wire).variable.name;
    };
    const auto holds = [](Span outer, Span inner) {
      return outer.file == inner.file && outer.begin <= inner.begin && inner.end <= outer.end;
    };
    for (const Passage& passage : passages_) {
      const Span span = passage.statement->span;
      if (!kept.empty() && hands_on(passage) && holds(kept.back().statement->span, span)) continue;
      if (!kept.empty() && hands_on(kept.back()) && holds(span, kept.back().statement->span)) kept.pop_back();
      kept.push_back(passage);
    }
    return kept;
  }

  [[nodiscard]] const Wiring::Wire* fed_back_wire() const {
    for (const Passage& passage : passages_) {
      for (const Wiring::Port* port : {passage.in, passage.out}) {
        if (wiring_.at(port->wire).fed_back) return &wiring_.at(port->wire);
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::string explain(const Passage& passage) const {
    const auto [a, b] = names(passage);
    if (passage.statement->kind == Kind::sequent) {
      if (passage.is_dependence())
        return fmt::format("this type lets a caller feed the output {} back into {}", a, b);
      if (passage.enters_at_use())
        return fmt::format("this type promises that {} and {} can be used together", a, b);
      return fmt::format("this type does not promise that the inputs {} and {} can be used together", a, b);
    }
    if (passage.enters_at_use() && passage.leaves_at_use())
      return a == b ? fmt::format("two values of {} meet here", a)
                    : fmt::format("{} and {} are used together here", a, b);
    const Component* callee = passage.statement->callee.get();
    const bool is_box = callee == nullptr || (callee->unrolled_links == 1 && callee->body->box_count() == 1);
    if (is_box && passage.is_dependence())
      return a == b ? fmt::format("{} passes through here", a)
                    : fmt::format("{} is computed from {} here", b, a);
    const std::string type = fmt::format("`{} : {}`", callee->title, quote(callee->sequent, longest_sequent));
    if (passage.is_dependence() && a == b) return fmt::format("{} may pass through {}", a, type);
    if (passage.is_dependence()) return fmt::format("{} may depend on {}, by the type {}", b, a, type);
    return fmt::format("{} and {} come from {}, which does not promise that they can be used together", a, b,
                       type);
  }

  /// The callee's own name for the result at a port.
  [[nodiscard]] std::string name_in_callee(const Passage& passage, const Wiring::Port* port) const {
    const Sequent& sequent = passage.statement->callee->sequent;
    const Wiring::Port* next = &wiring_.ports[passage.statement->first_port];
    NameId found{};
    for (const FormulaId conclusion : sequent.conclusions) {
      sequent.formulas.each_atom(conclusion, [&](Atom atom) {
        if (next++ == port) found = atom.name;
      });
    }
    return sequent.names[index(found)].name.text();
  }

  void blame_comma(const Passage& passage, Diagnostic& error) const {
    const Component& callee = *passage.statement->callee;
    const auto [a, b] = names(passage);
    error.span = passage.statement->span;
    error.message =
        fmt::format("the type of `{}` does not let {} and {} be used together", callee.title, a, b);
    const auto first = name_in_callee(passage, std::min(passage.in, passage.out));
    const auto second = name_in_callee(passage, std::max(passage.in, passage.out));
    error.hints.push_back(fmt::format(
        "outputs that are separated by a comma or `|` cannot be joined; {} in the type of `{}`",
        callee.sequent.has_hole() ? fmt::format("put `*` between the parts with `{}` and `{}`", first, second)
                                  : fmt::format("write `|- {} * {}`", first, second),
        callee.title));
    if (passages_.back().statement->kind == Kind::sequent)
      error.hints.push_back(fmt::format("or promise less, with a comma in place of a `*` in the type of `{}`",
                                        component_.title));
  }

  void blame_sequent(Diagnostic& error) const {
    const Passage& passage = passages_.back();
    const auto [a, b] = names(passage);
    error.span = wiring_.span;
    error.message = fmt::format("`{}` does not have the type `{}`", component_.title,
                                quote(component_.sequent, longest_sequent));
    const bool is_directed = std::ranges::all_of(passages_, &Passage::is_dependence);
    const auto in_sequent = [](const Passage& other) { return other.statement->kind == Kind::sequent; };
    if (is_directed && std::ranges::count_if(passages_, in_sequent) == 1) {
      error.message += fmt::format(", in which {} may not depend on {}", a, b);
      error.hints.push_back(
          fmt::format("to allow that, put {} on the left of `|-`, or of a `-o` that leads to {}", b, a));
    } else if (!passage.enters_at_use() && !passage.leaves_at_use()) {
      error.hints.push_back(fmt::format(
          "to use {} and {} together, join them with `*` or list both on the left of `|-`", a, b));
    }
  }

  void offer_strongest(Diagnostic& error) const {
    std::optional<StrongestSequent> strongest;
    try {
      if (wiring_.is_whole) strongest = strongest_sequent(component_, few_typing_steps);
    } catch (const Error&) {
      // A hint is not worth waiting for.
      return;
    }
    if (!strongest) return;
    const std::string text = source_text(strongest->sequent);
    const std::string caveat =
        strongest->keeps_order ? "" : ", which changes the order of its inputs or outputs";
    if (text.size() <= longest_sequent)
      error.hints.push_back(fmt::format("the strongest type that holds is `{}`{}", text, caveat));
    if (component_.sequent.is_literal)
      error.fix = Fix{"Write the strongest type that holds" + caveat, wiring_.span, text};
  }

  void blame_loop(Diagnostic& error) const {
    const Passage& first = passages_.front();
    error.span = first.statement->span;
    error.message = std::ranges::all_of(passages_, &Passage::is_dependence)
                        ? fmt::format("{} depends on itself", names(first).second)
                        : fmt::format("the statements of `{}` form a cycle", component_.title);
    if (std::ranges::any_of(passages_, [](const Passage& passage) {
          return passage.statement->callee && passage.statement->callee->body->box_count() != 1;
        })) {
      error.hints.emplace_back(
          "a call is checked against its callee's type alone; a type such as `|- (X -o A) * (Y -o B)` "
          "promises that "
          "`A` does not depend on `Y`");
    }
  }

  const Component& component_;
  const Wiring& wiring_;
  std::vector<Passage> passages_;
};

std::string link_phrase(const ProofNet& net, LinkId link) {
  switch (net.kind(link)) {
    case LinkKind::axiom: return "this axiom";
    case LinkKind::cut: return "this cut";
    case LinkKind::tensor: return "this tensor link";
    case LinkKind::par: return "this par link";
    case LinkKind::contract: return "this contraction";
    default: return fmt::format("`{}`", net.call(link).callee.title);
  }
}

}  // namespace

Diagnostic cycle_error(const Component& component, const Wiring& wiring) {
  return NetCycle(component, wiring).diagnostic();
}

Diagnostic cycle_error(const Component& component, std::span<const Span> places) {
  const ProofNet& net = *component.body;
  const std::vector<Crossing>& cycle = component.cycle;
  const auto formula = [&](std::size_t i) {
    return describe(net.formulas, net.formula(cycle[i % cycle.size()].edge), net.names, longest_formula);
  };
  LinkId last = arrival(net, cycle[0]);
  for (const Crossing crossing : cycle) last = std::max(last, arrival(net, crossing));

  Diagnostic error{
      Code::cycle, places[index(last)],
      fmt::format("this link closes a switching cycle, so `{}` is not a proof-net", component.title)};
  error.related = numbered(cycle.size(), [&](std::size_t i) {
    const LinkId link = arrival(net, cycle[i]);
    return Related{places[index(link)], fmt::format("from `{}` through {} to `{}`", formula(i),
                                                    link_phrase(net, link), formula(i + 1))};
  });
  error.hints.emplace_back("every cycle must use two premises of one `par` or one `contract`");
  return error;
}

}  // namespace qpn
