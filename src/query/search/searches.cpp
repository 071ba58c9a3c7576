#include "query/search/searches.hpp"

#include <fmt/format.h>

#include <thread>

#include "base/context.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "language/value/work.hpp"
#include "query/digits/arithmetic.hpp"
#include "query/optimize/divergence.hpp"
#include "query/optimize/standard_errors.hpp"

namespace qpn {
namespace {

using optimize::Found;
using optimize::Point;
using syntax::Search;

const syntax::Expr* equation_of(const Search& search) {
  const auto* chain = search.objective.as<syntax::Chain>();
  return search.goal == Search::Goal::solve && chain != nullptr &&
                 (chain->operators[0] == Operator::equal || chain->operators[0] == Operator::near)
             ? &search.objective
             : nullptr;
}

/// The settings of an engine that runs thousands of contractions, by itself and in silence.
tensor::Settings alone(tensor::Settings settings) {
  settings.explain = nullptr;
  settings.team = {};
  return settings;
}

/// Or as doubles give it, where six digits cannot be had.
Value value_with_most_digits(Subject& subject, const syntax::Expr& expr, const Scope& scope) {
  try {
    return value_with_digits(subject, expr, scope);
  } catch (const Error& error) {
    if (error.diagnostic.code != Code::imprecise && error.diagnostic.code != Code::value) throw;
    return subject.value(expr, scope);
  }
}

Point between(Point from, const Point& to, double share) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] = std::lerp(from[i], to[i], share);
  return from;
}

}  // namespace

Scope with_settings(Scope scope, std::span<const Setting> settings) {
  for (const auto& [name, value] : settings) scope = scope.with(Symbol(name), value);
  return scope;
}

SearchOptions options_of(const Search& search, const Scope& scope) {
  std::vector<std::string> known{"restarts", "seconds"};
  if (search.goal == Search::Goal::fit) known.emplace_back("prior");
  return {search, scope, known};
}

Cpts cpts_of(Program& program, const std::function<void(Cpts&)>& make_nets) {
  Cpts cpts;
  {
    const Program::Substitution collecting(program, &cpts);
    make_nets(cpts);
  }
  cpts.is_complete = true;
  if (cpts.entries.empty())
    throw Error(Code::query, "this net has no `cpt`, so `tables` leaves nothing unknown")
        .hint("a box of any other kind is made unknown with `for box NAME : sequent`");
  return cpts;
}

Searcher::Searcher(const Search& search, const Scope& scope, SearchHost host, Measure measure)
    : search_(search),
      host_(std::move(host)),
      measure_(std::move(measure)),
      equation_(equation_of(search)),
      unknowns_(search.unknowns, scope, host_.program, host_.engine),
      constraints_(search.constraints, equation_) {
  const auto options = options_of(search, scope);
  restarts_ = options.count("restarts");
  seconds_ = options.amount("seconds");
  aim_.prior = options.amount("prior").value_or(0);
  if (!measure_.of)
    measure_.of = [&search](Subject& subject, const Scope& at, std::size_t) {
      return subject.value(search.objective, at);
    };

  const Scope at_start = unknowns_.bind(unknowns_.values(unknowns_.reference(), true));
  const auto make_nets = [&] {
    for (const auto& term : measure_.terms)
      host_.program.instantiate(search.net, with_settings(at_start, term));
  };
  const auto tables =
      std::ranges::find(search.unknowns, syntax::Unknown::Kind::tables, &syntax::Unknown::kind);
  if (tables == search.unknowns.end()) {
    make_nets();
  } else {
    Evaluator::located(tables->span, [&] {
      tables_ = cpts_of(host_.program, [&](Cpts&) { make_nets(); });
      for (const auto& entry : tables_->entries) unknowns_.add_table(*entry.written);
    });
  }
  if (unknowns_.coordinates().empty()) throw Error(Code::value, "a search needs at least one unknown number");
  bool has_probability = false;
  unknowns_.each_probability([&](std::size_t) { has_probability = true; });
  if (aim_.prior > 0 && !has_probability)
    throw Error(Code::query, "a `prior` adds counts to classical tables, and no unknown here is one");

  problem_.coordinates = unknowns_.coordinates();
  problem_.plain_count = unknowns_.number_count();
  problem_.only_solves = search.goal == Search::Goal::solve;
  aim_.sign = problem_.only_solves ? 0 : search.goal == Search::Goal::minimize ? 1 : -1;
  reference_ = unknowns_.reference();
}

std::optional<Cpts> Searcher::tables_at(std::span<const Value> unknowns) const {
  auto tables = tables_;
  for (std::size_t i = 0; tables && i < tables->entries.size(); ++i)
    tables->entries[i].replacement = unknowns.last(tables->entries.size())[i].object<Instance>()->table;
  return tables;
}

std::vector<Value> Searcher::outputs(std::span<const Value> unknowns, const SubjectOf& subject_of) const {
  auto tables = tables_at(unknowns);
  const Program::Substitution substitution(host_.program, tables ? &*tables : nullptr);
  const Scope bound = unknowns_.bind(unknowns);
  std::vector<Value> values{0.0};
  for (std::size_t i = 0; i < measure_.terms.size(); ++i) {
    const Scope scope = with_settings(bound, measure_.terms[i]);
    Subject& subject = subject_of(scope);
    if (!problem_.only_solves) {
      const Value term = measure_.of(subject, scope, i);
      values[0] = i == 0 ? term : apply(Operator::add, values[0], term);
    }
    if (i == 0) constraints_.evaluate([&](const auto& side) { return subject.value(side, scope); }, values);
  }
  return values;
}

std::vector<Value> Searcher::plain_outputs(const Point& point) {
  Work::reset();
  const ScopedValue silent(host_.engine.settings().explain, {});
  auto values = outputs(unknowns_.values(point, true),
                        [&](const Scope& scope) -> Subject& { return host_.subject(search_.net, scope); });
  values[0] = Evaluator::located(search_.objective.span, [&] { return as_real(values[0]); });
  return values;
}

std::vector<Value> Searcher::outputs_at_start() {
  if (search_.goal != Search::Goal::fit) return plain_outputs(reference_);
  // A record that the start rules out must not be lost, so the fit starts a little way off.
  const Point given = reference_;
  optimize::Random random(host_.seed);
  constexpr std::size_t most_tries = 6;
  for (std::size_t tries = aim_.prior > 0 ? 1 : 0;; ++tries) {
    if (tries > 0)
      reference_ = between(given, unknowns_.start(tries, random), 0.01 * static_cast<double>(tries * tries));
    for (std::size_t i = 0; i < problem_.plain_count && tries % 2 == 0; ++i)
      reference_[i] = problem_.coordinates[i].clamp(given[i] + std::abs(reference_[i] - given[i]));
    try {
      Diagnostics ignored;
      const ScopedValue quietly(host_.program.diagnostics, tries == 0 ? host_.program.diagnostics : &ignored);
      return plain_outputs(reference_);
    } catch (const Error& error) {
      if (tries == 0 && error.diagnostic.code != Code::impossible) throw;
    } catch (const AlreadyReported&) {
      if (tries == 0) throw;
    }
    if (tries == most_tries) return plain_outputs(reference_ = given);
  }
}

Value Searcher::at_point(const Point& point, const std::function<Value(Subject&, const Scope&)>& evaluate) {
  Work::reset();
  const ScopedValue silent(host_.engine.settings().explain, {});
  const auto unknowns = unknowns_.values(point, true);
  auto tables = tables_at(unknowns);
  const Program::Substitution substitution(host_.program, tables ? &*tables : nullptr);
  const Scope scope = with_settings(unknowns_.bind(unknowns), measure_.terms[0]);
  return evaluate(host_.subject(search_.net, scope), scope);
}

bool Searcher::holds(const Point& point, bool refines) {
  const auto* chain = search_.objective.as<syntax::Chain>();
  return as_truth(at_point(point, [&](Subject& subject, const Scope& scope) {
    if (!refines || chain == nullptr || chain->operands.size() != 2 || chain->operators[0] < Operator::less ||
        chain->operators[0] > Operator::greater_equal)
      return subject.value(search_.objective, scope);
    const Value left = value_with_most_digits(subject, chain->operands[0], scope);
    return apply(chain->operators[0], left, value_with_most_digits(subject, chain->operands[1], scope));
  }));
}

SearchOutcome Searcher::find_threshold() {
  const auto& range = problem_.coordinates[0];
  if (problem_.coordinates.size() != 1 || !std::isfinite(range.low) || !constraints_.empty())
    throw Error(Code::query, search_.objective.span,
                "`solve` takes an equation, or a condition on one unknown with bounds and no constraint")
        .hint("write `for v in [low, high]`");

  Point inside{range.low}, outside{range.high};
  const bool holds_low = holds(inside, false);
  if (holds_low == holds(outside, false))
    throw Error(
        Code::value, search_.objective.span,
        fmt::format("this is {} at both bounds, so there may be no threshold between them", holds_low));
  if (!holds_low) std::swap(inside, outside);
  const auto threshold = [&](bool refines) {
    return optimize::boundary(inside, outside, [&](const Point& point) { return holds(point, refines); });
  };
  // A side that cancels, such as `1 - P(...)`, may have moved it. All its digits are dear, so they are tried
  // at two points first.
  const Point rough = threshold(false);
  const double step = std::copysign(six_digits * rough[0], outside[0] - inside[0]);
  const bool is_right = step == 0 || (holds({range.clamp(rough[0] - step)}, true) &&
                                      !holds({range.clamp(rough[0] + step)}, true));
  return outcome({.best = {is_right ? rough : threshold(true)}}, 1);
}

SearchOutcome Searcher::run() {
  if (problem_.only_solves && equation_ == nullptr) return find_threshold();
  const auto at_start = outputs_at_start();
  // A search passes many points with probabilities near 0, whose digits are dear and seldom matter.
  auto found = run_with(Digits::any, at_start);
  return found ? std::move(*found) : *run_with(Digits::six, at_start);
}

std::optional<SearchOutcome> Searcher::run_with(Digits digits, std::span<const Value> at_start) {
  Engine engine(alone(host_.engine.settings()));
  const auto trace = [&](Tracer& tracer) {
    return outputs(tracer.inputs(),
                   [&](const Scope& scope) -> Subject& { return tracer.subject(search_.net, scope); });
  };
  constexpr double usual_evaluations = 2000;
  const PreparedQuery query(host_.program, engine, unknowns_.values(reference_, false), trace,
                            {digits, usual_evaluations});
  NetObjective objective(query, engine.settings(), unknowns_, aim_);
  calibrate(objective, at_start);
  Found found = search(query, objective);

  const Point& end = found.best.point;
  if (found.ending == Found::Ending::interrupted && !found.best.is_feasible()) throw Interrupted();
  if (found.ending == Found::Ending::out_of_time && !found.best.is_feasible())
    throw Error(Code::value, "the search's time ended before it met a point where all of its conditions hold")
        .hint("allow it more `seconds`");
  if (end.empty()) throw Error(objective.last_error());

  const Finishing finishing(found.ending);
  const auto numbers = numbers_of(plain_outputs(end));
  if (digits == Digits::any && found.ending == Found::Ending::finished &&
      lacks_digits(objective.numbers_at(end), numbers))
    return std::nullopt;
  check_ending(objective, found, numbers);
  check_small_sides(end, numbers);
  const double value = problem_.only_solves || search_.goal == Search::Goal::fit
                           ? numbers[equation_ == nullptr ? 0 : 1].real()
                           : printable_value(objective, found.best.point);
  auto result = outcome(found, value);
  if (search_.goal == Search::Goal::fit) {
    result.optimum.errors.resize(problem_.plain_count);
    if (found.ending == Found::Ending::finished)
      result.optimum.errors = optimize::standard_errors(problem_, objective, found.best);
  }
  return result;
}

double Searcher::printable_value(NetObjective& objective, Point& point) {
  // A minimum of 0 is often missed by so little that what is left has no digits. A point just before it has.
  constexpr double first_retreat = 1e-9, last_retreat = 1e-3;
  const Point best = point;
  for (double retreat = first_retreat;; retreat *= 2) {
    try {
      return as_real(at_point(point, [&](Subject& subject, const Scope& scope) {
        return value_with_digits(subject, search_.objective, scope);
      }));
    } catch (const Error& error) {
      if (error.diagnostic.code != Code::imprecise || retreat > last_retreat) throw;
      point = between(best, reference_, retreat);
      if (const auto* there = objective.evaluate(point); there == nullptr || !there->is_feasible()) throw;
    }
  }
}

void Searcher::calibrate(NetObjective& objective, std::span<const Value> at_start) {
  constexpr std::size_t probes = 4;
  constexpr int most_retreats = 8;
  std::vector<std::vector<Complex>> samples{numbers_of(at_start)};
  aim_.number_count = samples[0].size();
  optimize::Random random(host_.seed);
  for (std::size_t probe = 1; probe <= probes; ++probe) {
    Point point = unknowns_.start(probe, random);
    auto numbers = objective.numbers_at(point);
    for (int retreat = 0; retreat < most_retreats && numbers.empty(); ++retreat)
      numbers = objective.numbers_at(point = between(point, reference_, 0.8));
    if (!numbers.empty()) samples.emplace_back(numbers.begin(), numbers.end());
  }
  aim_.comparisons = constraints_.comparisons(at_start, samples);
  problem_.is_equation.clear();
  for (const auto& each : aim_.comparisons) problem_.is_equation.push_back(each.is_equation);
  const auto [least, most] =
      std::ranges::minmax_element(samples, {}, [](const auto& each) { return each[0].real(); });
  const double size = std::abs(samples[0][0]), range = (*most)[0].real() - (*least)[0].real();
  problem_.loss_range = range > 1e-12 * size ? range : size > 0 ? size : 1;
  if (objective.numbers_at(reference_).empty()) throw Error(objective.last_error());
}

Found Searcher::search(const PreparedQuery& query, NetObjective& prepared) {
  optimize::Multistart plan{
      .start = [this](std::size_t number,
                      optimize::Random& random) { return unknowns_.start(number, random); },
      .reference = reference_,
      .starts = restarts_,
      .seed = host_.seed,
      .cost = prepared.cost()};
  // Preparing counts towards the time, but must leave some of it.
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began_;
  if (seconds_) plan.seconds = std::max(*seconds_ - spent.count(), *seconds_ / 2);
  if (const Context& context = current_context(); context.status && !problem_.only_solves)
    plan.report = [&context, this](double loss, std::size_t starts) {
      call_back(context.status, fmt::format("the best so far is {:.9g}, after {}", aim_.sign * loss,
                                            counted(starts, "start")));
    };
  // Starts are shared among threads and processes, unless one evaluation takes so many nanoseconds that it
  // can use them all, and may need all the memory.
  constexpr double heavy = 1e8;
  const auto& given = host_.engine.settings();
  auto settings = alone(given);
  settings.threads = 1;
  if (plan.cost < heavy && restarts_ != 1) {
    plan.team = given.team;
    plan.threads = given.threads > 0 ? given.threads : std::max(std::thread::hardware_concurrency(), 1U);
  }
  plan.objective = [&] { return std::make_unique<NetObjective>(query, settings, unknowns_, aim_); };
  Found found = optimize::minimize(problem_, prepared, plan);
  if (given.explain)
    given.explain(fmt::format("search: {} and {}; {}, with {} of about {:.3g} µs each, {} gradients",
                              counted(problem_.coordinates.size(), "unknown number"),
                              counted(aim_.comparisons.size(), "constraint"), counted(found.starts, "start"),
                              counted(found.evaluations, "evaluation"), plan.cost / 1000,
                              prepared.has_gradient() ? "with" : "without"));
  return found;
}

bool Searcher::lacks_digits(std::span<const Complex> prepared, std::span<const Complex> plain) const {
  if (prepared.size() != plain.size()) return true;
  const auto differs = [&](std::size_t i) {
    return std::abs(prepared[i] - plain[i]) > 1e-6 * std::abs(plain[i]);
  };
  // An objective that ends at 0 has no digits to lose, and that is likely where it has many unknowns to get
  // there.
  constexpr std::size_t few = 12;
  return (differs(0) && problem_.coordinates.size() <= few) ||
         std::ranges::any_of(aim_.comparisons, [&](const Comparison& each) {
           return each.miss(plain) > 1 &&
                  (each.miss(prepared) <= 1 || differs(each.left) || differs(each.right));
         });
}

void Searcher::check_ending(NetObjective& objective, const Found& found,
                            std::span<const Complex> numbers) const {
  const auto worst =
      std::ranges::max_element(aim_.comparisons, {}, [&](const auto& each) { return each.miss(numbers); });
  // The search aims at half of what is allowed, which leaves room for rounding.
  if (worst != aim_.comparisons.end() && worst->miss(numbers) > 2) {
    const double left = numbers[worst->left].real(), right = numbers[worst->right].real();
    throw Error(
        Code::value, worst->span,
        fmt::format("no {} was found; at best, the two sides differ by {:.3g}, being {:.6g} and {:.6g}",
                    problem_.only_solves ? "solution" : "point that meets the constraints",
                    std::abs(left - right), left, right));
  }
  if (problem_.only_solves || found.ending != Found::Ending::finished) return;
  if (optimize::is_unbounded(problem_, objective, reference_, found.best.point))
    throw Error(Code::value, search_.objective.span,
                fmt::format("this has no {}: it {} without bound", aim_.sign < 0 ? "maximum" : "minimum",
                            aim_.sign < 0 ? "grows" : "falls"))
        .hint("give the unknowns bounds that keep it finite, as in `x in [low, high]`");
  if (constraints_.empty() && optimize::is_blocked(problem_, objective, found.best.point))
    host_.program.diagnostics->note(
        Code::value, search_.objective.span,
        fmt::format("this search was stopped only by an error just beyond its point: {}",
                    objective.last_error().message));
}

void Searcher::check_small_sides(const Point& point, std::span<const Complex> numbers) {
  // What cancelling terms of size 1 leave is well under this.
  constexpr double leftover = 1e-13;
  if (std::ranges::none_of(aim_.comparisons,
                           [&](const Comparison& each) { return each.allowance(numbers) < leftover; }))
    return;
  std::vector<Value> sides{0.0};
  at_point(point, [&](Subject& subject, const Scope& scope) {
    constraints_.evaluate([&](const auto& side) { return value_with_most_digits(subject, side, scope); },
                          sides);
    return Value();
  });
  const auto refined = numbers_of(sides);
  for (Comparison each : aim_.comparisons) {
    each.relative_slack = six_digits;
    if (each.miss(refined) > 2)
      throw Error(
          Code::imprecise, each.span,
          fmt::format(
              "only rounding lets the search meet this: at its point, the two sides are {:.6g} and {:.6g}",
              refined[each.left].real(), refined[each.right].real()))
          .hint("ask for the small quantity itself, as `P(not A)` for `1 - P(A)`");
  }
}

SearchOutcome Searcher::outcome(const Found& found, double value) {
  const auto values = unknowns_.values(found.best.point, true);
  const auto* kind = search_.goal == Search::Goal::fit ? "fit"
                     : problem_.only_solves            ? "solution"
                     : aim_.sign < 0                   ? "maximum"
                                                       : "minimum";
  return {{kind, value, unknowns_.settings(values), {}, found.starts, found.agreeing, found.ending},
          unknowns_.bind(values),
          tables_at(values)};
}

}  // namespace qpn
