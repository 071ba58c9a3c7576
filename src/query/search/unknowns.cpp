#include "query/search/unknowns.hpp"

#include <fmt/format.h>

#include <map>
#include <numbers>
#include <numeric>
#include <unordered_map>

#include "language/elaborate/bodies.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "query/semantics.hpp"

namespace qpn {
namespace {

using syntax::Unknown;

optimize::Coordinate bounds_of(const Value& bounds) {
  if (as_list(bounds).size() != 2 || as_real(bounds.at(0)) >= as_real(bounds.at(1)))
    throw Error(Code::value, "the bounds of an unknown are `[low, high]`, with low below high");
  const double low = as_real(bounds.at(0)), high = as_real(bounds.at(1));
  return {low, high, high / 5 - low / 5};
}

template <class Visit>
void each_number(const Value& value, const Visit& visit) {
  if (!value.is_list()) return visit(as_real(value));
  for (std::size_t i = 0; i < value.size(); ++i) each_number(value.at(i), visit);
}

/// A value of the same shape, which takes its numbers from the front of `numbers`.
Value refilled(const Value& shape, std::span<const double>& numbers) {
  if (shape.is_list()) return map_items(shape, [&](const Value& item) { return refilled(item, numbers); });
  const double number = numbers.front();
  numbers = numbers.subspan(1);
  return number;
}

/// The table of any net, as if it were one box.
Table table_of(const Instance& net, const Shape& shape, Engine& engine) {
  if (net.table) return *net.table;
  const Items map = whole_map(net, engine);
  if (map.at(0).matrix() == nullptr)
    return {.shape = shape, .entries = Probabilities{{map.numbers().begin(), map.numbers().end()}}};
  Operations operations;
  for (std::size_t i = 0; i < map.size(); ++i) operations.maps.emplace_back(Choi{*map.at(i).matrix()});
  return {.shape = shape, .entries = std::move(operations)};
}

}  // namespace

Unknowns::Unknowns(std::span<const Unknown> unknowns, Scope scope, Program& program, Engine& engine)
    : scope_(std::move(scope)) {
  std::unordered_map<Symbol, Span, Hash> places;
  for (const auto& unknown : unknowns)
    if (const auto [first, is_new] = places.try_emplace(unknown.name.text, unknown.name.span); !is_new)
      throw Error(Code::duplicate, unknown.name.span,
                  fmt::format("`{}` is an unknown of this search twice", unknown.name.text.text()))
          .related(first->second, "it is first listed here");
  for (std::size_t i = 0; i < unknowns.size(); ++i)
    if (unknowns[i].kind == Unknown::Kind::number)
      Evaluator::located(unknowns[i].name.span, [&] { add_numbers(unknowns[i], i); });
  for (std::size_t i = 0; i < unknowns.size(); ++i)
    if (unknowns[i].heading)
      Evaluator::located(unknowns[i].span, [&] { add_box(unknowns[i], i, program, engine); });
}

void Unknowns::check_room(std::size_t more) const {
  if (coordinates_.size() + more > limits::unknown_numbers)
    throw Error(Code::limit, fmt::format("a search has at most {} unknown numbers", limits::unknown_numbers));
}

void Unknowns::add_numbers(const Unknown& unknown, std::size_t order) {
  Evaluator evaluator;
  const auto within =
      unknown.bounds ? evaluator.evaluate(*unknown.bounds, scope_, bounds_of) : optimize::Coordinate();
  const auto start = unknown.start ? evaluator.evaluate(*unknown.start, scope_)
                                   : Value(std::midpoint(within.low, within.high));
  check_room(start.weight());
  each_number(start, [&](double number) {
    if (number != within.clamp(number)) throw Error(Code::value, "this unknown starts outside its bounds");
    starts_.push_back(number);
    coordinates_.push_back(within);
    if (!unknown.bounds) coordinates_.back().scale = std::max(0.5, std::abs(number) / 10);
  });
  numbers_.push_back({unknown.name.text, order, start});
}

void Unknowns::add_box(const Unknown& unknown, std::size_t order, Program& program, Engine& engine) {
  const std::string title(unknown.name.text.text());
  const NetDeclaration declaration{.name = unknown.name, .scope = scope_, .syntax = &*unknown.heading};
  const Observer nobody;
  Sequent sequent = Heading(declaration, title, scope_, nobody).sequent;
  check_box_sequent(sequent, unknown.heading->sequent.span);
  const Signature signature(sequent);
  const Shape shape = signature.shape();
  Box box{unknown.name.text, order, title, std::move(sequent),
          BoxChart(shape, unknown.kind == Unknown::Kind::pure_box)};
  if (unknown.start_net) {
    Evaluator::located(unknown.start_net->span, [&] {
      const auto net = program.instantiate(*unknown.start_net, scope_);
      if (const auto how = difference(net->signature, signature))
        throw Error(Code::sort,
                    fmt::format("`{}` cannot be the start of `{}`: {}", net->title(), box.title, *how));
      box.start.resize(box.chart.size());
      box.chart.read(table_of(*net, shape, engine), box.start);
    });
  }
  append(std::move(box));
}

void Unknowns::add_table(const Instance& written) {
  Box box{{}, SIZE_MAX, written.title(), written.sequent(), BoxChart(written.table->shape, false)};
  box.start.resize(box.chart.size());
  box.chart.read(*written.table, box.start);
  append(std::move(box));
}

void Unknowns::append(Box box) {
  check_room(box.chart.size());
  box.first = coordinates_.size() - number_count();
  coordinates_.resize(coordinates_.size() + box.chart.size(), {.scale = 0.5});
  if (box.chart.is_classical()) tables_.push_back(boxes_.size());
  boxes_.push_back(std::move(box));
}

optimize::Point Unknowns::reference() const {
  optimize::Point point = starts_;
  point.resize(coordinates_.size());
  optimize::Random random;
  for (const auto& box : boxes_) {
    if (box.start.empty())
      box.chart.draw(part(std::span(point), box), BoxChart::Rank::full, random);
    else
      std::ranges::copy(box.start, part(std::span(point), box).begin());
  }
  return point;
}

optimize::Point Unknowns::start(std::size_t number, optimize::Random& random) const {
  optimize::Point point = starts_;
  point.resize(coordinates_.size());
  for (std::size_t i = 0; i < starts_.size() && number > 0; ++i) {
    const auto& [low, high, scale] = coordinates_[i];
    const double share = optimize::uniform(random);
    point[i] = std::isfinite(low) ? std::lerp(low, high, share)
                                  : starts_[i] + (2 * share - 1) * 2 * std::numbers::pi * scale;
  }
  // The best boxes are mostly extreme ones, and from full rank a search tends to end at classical strategies.
  const auto rank = number % 4 == 3 ? BoxChart::Rank::any : BoxChart::Rank::least;
  for (const auto& box : boxes_) {
    if (number > 0 || box.start.empty())
      box.chart.draw(part(std::span(point), box), rank, random);
    else
      std::ranges::copy(box.start, part(std::span(point), box).begin());
  }
  return point;
}

bool Unknowns::write_entries(std::span<const double> point, std::span<double> entries) {
  std::copy_n(point.begin(), number_count(), entries.begin());
  return std::ranges::all_of(
      boxes_, [&](Box& box) { return box.chart.write_entries(part(point, box), part(entries, box)); });
}

void Unknowns::pull_back(std::span<const double> point, std::span<const double> entries,
                         std::span<const double> entry_gradient, std::span<double> result) const {
  std::copy_n(entry_gradient.begin(), number_count(), result.begin());
  for (const auto& box : boxes_)
    box.chart.pull_back(part(point, box), part(entries, box), part(entry_gradient, box), part(result, box));
}

void Unknowns::recentre(std::span<double> point) {
  for (auto& box : boxes_) box.chart.recentre(part(point, box));
}

double Unknowns::respond(std::size_t table, std::span<const double> entries,
                         std::span<const double> entry_gradient, std::span<double> point) const {
  const Box& box = boxes_[tables_[table]];
  return box.chart.respond(part(entries, box), part(entry_gradient, box), part(point, box));
}

void Unknowns::each_probability(const std::function<void(std::size_t)>& visit) const {
  for (const auto& box : boxes_)
    for (std::size_t i = 0; box.chart.is_classical() && i < box.chart.size(); ++i)
      visit(number_count() + box.first + i);
}

std::vector<Value> Unknowns::values(optimize::Point point, bool compact) {
  optimize::Point entries(point.size());
  recentre(point);
  invariant(write_entries(point, entries), "a search ends at a point that stands for some boxes");
  std::vector<Value> values;
  std::span<const double> numbers = entries;
  for (const auto& each : numbers_) values.push_back(refilled(each.start, numbers));
  for (const auto& box : boxes_) {
    Table table = box.chart.table(part(std::span<const double>(entries), box), compact);
    table.title = box.title;
    table.is_exact = true;
    values.emplace_back(box_instance(box.sequent, std::move(table)));
  }
  return values;
}

Scope Unknowns::bind(std::span<const Value> values) const {
  auto scope = scope_;
  for (std::size_t i = 0; i < numbers_.size(); ++i) scope = scope.with(numbers_[i].name, values[i]);
  for (std::size_t i = 0; i < boxes_.size(); ++i)
    if (boxes_[i].order != SIZE_MAX) scope = scope.with(boxes_[i].name, values[numbers_.size() + i], true);
  return scope;
}

std::vector<Setting> Unknowns::settings(std::span<const Value> values) const {
  std::multimap<std::size_t, Setting> ordered;
  for (const auto& each : numbers_)
    ordered.emplace(each.order, Setting{std::string(each.name.text()), values[ordered.size()]});
  for (const auto& box : boxes_) ordered.emplace(box.order, Setting{box.title, values[ordered.size()]});
  std::vector<Setting> result;
  for (auto& entry : ordered) result.push_back(std::move(entry.second));
  return result;
}

}  // namespace qpn
