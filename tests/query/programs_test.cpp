#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "api/session.hpp"
#include "engine/paths.hpp"
#include "random_program.hpp"

namespace qpn::programs {
namespace {

using Event = std::function<bool(const World&)>;

double weight_of(const std::vector<World>& worlds, const std::function<double(const World&)>& factor) {
  double total = 0;
  for (const auto& world : worlds) total += factor(world) * world.weight();
  return total;
}

double entropy_of(const std::vector<World>& worlds, const std::vector<Sized>& names) {
  std::map<std::vector<std::size_t>, double> table;
  for (const auto& world : worlds) {
    std::vector<std::size_t> row;
    row.reserve(names.size());
    for (const auto& each : names) row.push_back(world.values.at(each.name));
    table[row] += world.weight();
  }
  double bits = 0;
  for (const auto& entry : table) bits -= entry.second > 0 ? entry.second * std::log2(entry.second) : 0;
  return bits;
}

void compare(const RandomProgram& program, Session& session) {
  const auto net = session.net("");
  const auto& worlds = program.worlds;
  const auto first = program.variables.front(), last = program.variables.back(),
             middle = program.variables[program.variables.size() / 2];
  const auto likeliest = *std::ranges::max_element(worlds, {}, &World::weight);
  const auto seen = likeliest.values.at(last.name);
  const auto ask = [&](std::string_view pattern) {
    return session.ask(net, fmt::format(fmt::runtime(pattern), fmt::arg("F", first.name),
                                        fmt::arg("M", middle.name), fmt::arg("L", last.name),
                                        fmt::arg("seen", seen), fmt::arg("q", program.qudits[0].name)));
  };
  const auto value = [&](std::string_view pattern) { return ask(pattern).values.at(0); };
  const auto is_near = [](double got, double wanted) { return std::abs(got - wanted) < 1e-9; };
  const auto gives = [&](std::string_view pattern, double wanted) {
    return is_near(value(pattern).number()->real(), wanted);
  };
  const auto is = [](const Sized& name, std::size_t label) -> Event {
    return [=](const World& world) { return world.values.at(name.name) == label; };
  };
  const auto evidence = weight_of(worlds, is(last, seen));
  const auto posterior = [&](const Event& event) {
    return weight_of(worlds, [&](const World& world) { return event(world) && is(last, seen)(world); }) /
           evidence;
  };

  CHECK(gives("P({F} == {M} | {L} = {seen})", posterior([&](const World& world) {
                return world.values.at(first.name) == world.values.at(middle.name);
              })));
  CHECK(gives("logP({L} = {seen})", std::log(evidence)));
  CHECK(gives("P({L} | do({F} = 0))[1]", weight_of(program.intervened, is(last, 1))));
  CHECK(gives("E({F} * {M} - {L})", weight_of(worlds, [&](const World& world) {
                return static_cast<double>(world.values.at(first.name) * world.values.at(middle.name)) -
                       static_cast<double>(world.values.at(last.name));
              })));
  const auto soft = [&](const World& world) { return is(last, 0)(world) ? 0.2 : 0.7; };
  CHECK(gives("P({F} = 1 | {L} ~ [0.2, 0.7])", weight_of(worlds, [&](const World& world) {
                                                 return is(first, 1)(world) ? soft(world) : 0;
                                               }) / weight_of(worlds, soft)));
  CHECK(gives("H({M} | {L})", entropy_of(worlds, {middle, last}) - entropy_of(worlds, {last})));
  const double information =
      entropy_of(worlds, {first}) + entropy_of(worlds, {last}) - entropy_of(worlds, {first, last});
  CHECK(gives("I({F}; {L})", information));
  CHECK((gives("independent({F}; {L})", 0) || is_near(information, 0)));

  const auto posteriors = ask("marginals({L} = {seen})");
  for (std::size_t i = 0, first_label = 0; i < program.variables.size();
       first_label += program.variables[i++].size)
    CHECK(is_near(posteriors.values.numbers()[first_label + 1], posterior(is(program.variables[i], 1))));
  const auto best = ask("map({M} | {L} = {seen})");
  CHECK(is_near(best.values.numbers()[0], posterior(is(middle, best.assignments[0]))));
  for (std::size_t label = 0; label < middle.size; ++label)
    CHECK(best.values.numbers()[0] > posterior(is(middle, label)) - 1e-9);
  const auto drawn = ask("sample(1 | {L} = {seen})");
  CHECK(posterior([&](const World& world) {
          return std::ranges::equal(
              program.variables, drawn.assignments,
              [&](const Sized& name, std::size_t label) { return is(name, label)(world); });
        }) > 1e-12);

  Matrix reduced(program.qudits[0].size, program.qudits[0].size);
  for (auto world : worlds) {
    if (!is(last, seen)(world)) continue;
    for (std::size_t i = 1; i < program.qudits.size(); ++i) world = world.without(program.qudits[i]);
    reduced += (1 / evidence) * world.state;
  }
  CHECK(distance(*value("state({q} | {L} = {seen})").matrix(), reduced) < 1e-9);
}

TEST_CASE("random programs agree with their own interpreter, under every path of the engine") {
  const char* given = std::getenv("QPN_RANDOM_PROGRAMS");
  const std::uint64_t count = given != nullptr ? std::strtoull(given, nullptr, 10) : 24;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const auto program = random_program(seed, seed % 3 == 0);
    INFO("seed ", seed, "\n", program.text);
    Session session({.program = {.loader = [&](const std::string&) { return program.text; }}, .seed = seed});
    session.open("random.qpn");
    REQUIRE_MESSAGE(session.diagnostics.empty(), session.diagnostics.all()[0].message);
    session.engine.settings().threads = 1 + seed % 2;
    for (const auto method : all_methods) {
      session.engine.insist_on(method);
      // So little memory makes the larger contractions go slice by slice.
      for (std::size_t memory = seed % 4 < 2 ? 0 : 32768;; memory *= 2) {
        session.engine.settings().memory = memory;
        try {
          compare(program, session);
          break;
        } catch (const Error& error) {
          REQUIRE_MESSAGE((error.diagnostic.code == Code::limit && memory > 0), error.what());
        }
      }
    }
  }
}

}  // namespace
}  // namespace qpn::programs
