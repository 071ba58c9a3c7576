#include "proofnet/assemble/linearity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "syntax/tokens.hpp"

namespace qpn {
namespace {

std::string_view noun(const Wiring::Wire& wire) { return wire.variable.sort.size() == 2 ? "qubit" : "qudit"; }

std::string subject(const Wiring::Wire& wire) {
  return has_name(wire) ? fmt::format("the {} {}", noun(wire), mention(wire))
                        : fmt::format("this {}", noun(wire));
}

Error used_twice(const Wiring& wiring, const Wiring::Wire& wire) {
  std::vector<std::uint32_t> uses;
  wiring.find_uses(wire, uses);
  const auto is_output = [&](std::uint32_t port) { return port >= wiring.statements.back().first_port; };
  // A nested call is added before the call around it, so the order of the text can differ.
  std::ranges::stable_sort(
      uses, {}, [&](std::uint32_t port) { return std::pair(is_output(port), wiring.ports[port].span); });
  const Wiring::Port& first = wiring.ports[uses[0]];
  const Wiring::Port& second = wiring.ports[uses[1]];

  std::string message =
      subject(wire) + (is_output(uses[1]) ? " is an output, but has been used already" : " is used twice");
  if (wire.fed_back) message += no_earlier_value(wire);
  const bool is_discarded = first.role == Wiring::Port::Role::discards;
  Error error(Code::linearity, second.span, std::move(message));
  error.diagnostic.related.push_back(
      {first.span, first.span == second.span ? "it is first used here too, in an earlier round or argument"
                   : is_discarded            ? "it is discarded here"
                                             : "it is first used here"});
  if (wire.fed_back) return std::move(error).related(wire.span, "both uses mean this binding");
  if (is_discarded) return error;
  return std::move(error).hint(fmt::format(
      "a {0} cannot be copied; to go on with it after a gate, bind the result, as in `{1} = h({1});`",
      noun(wire), has_name(wire) ? wire.variable.name.text() : "q"));
}

/// `latest` is the last binding of the wire's name.
Error never_used(const Wiring::Wire& wire, const Wiring::Wire& latest, Span end) {
  Error error(Code::linearity, wire.span, subject(wire) + " is never used");
  if (!has_name(wire)) return error;
  const std::string statement = fmt::format("discard {};", syntax::spell(wire.variable.name));
  if (&latest != &wire) {
    return std::move(error)
        .related(latest.span, "the name is bound again here")
        .hint(fmt::format("add `{}` before it is bound again", statement));
  }
  if (end.known()) {
    error.diagnostic.fix = {fmt::format("Add `{}`", statement),
                            {end.file, end.begin, end.begin},
                            fmt::format("  {}\n", statement)};
  }
  return std::move(error).hint(fmt::format("add `{}` to trace it out", statement));
}

}  // namespace

std::string no_earlier_value(const Wiring::Wire& wire) {
  return fmt::format("; {} has no earlier value, so its use means the later binding", mention(wire));
}

bool check_linearity(const Wiring& wiring, Span end, Diagnostics& diagnostics) {
  std::vector<const Wiring::Wire*> faulty;
  for (const Wiring::Wire& wire : wiring.wires) {
    if (!wire.variable.sort.is_quantum() || wire.producer == Wiring::no_port) continue;
    if (wire.last_use == Wiring::no_port || wiring.ports[wire.last_use].previous_use != Wiring::no_port) {
      faulty.push_back(&wire);
    }
  }
  if (faulty.empty()) return true;

  std::unordered_map<Name, const Wiring::Wire*, Hash> latest;
  for (const Wiring::Wire& wire : wiring.wires) {
    if (!wire.is_internal && wire.producer != Wiring::no_port) latest[wire.variable.name] = &wire;
  }
  for (const Wiring::Wire* wire : faulty) {
    diagnostics.report(wire->last_use == Wiring::no_port
                           ? never_used(*wire, *latest.at(wire->variable.name), end)
                           : used_twice(wiring, *wire));
  }
  return false;
}

}  // namespace qpn
