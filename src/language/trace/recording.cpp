#include "language/trace/recording.hpp"

#include <algorithm>
#include <iterator>

#include "language/value/work.hpp"

namespace qpn {
namespace {

using tracing::Register;
using tracing::Tape;

std::shared_ptr<Tape> open_tape(const Traced& traced) {
  auto tape = traced.tape.lock();
  return tape && tape->is_recording() ? tape : nullptr;
}

Value traced_value(Value present, std::vector<Register> sources, std::weak_ptr<Tape> tape) {
  if (std::ranges::all_of(sources, [](Register source) { return source == tracing::fixed; })) return present;
  return Value(
      std::make_shared<const Traced>(Traced{std::move(present), std::move(sources), std::move(tape)}));
}

template <class Visit>
void each_traced(const Value& value, const Visit& visit) {
  if (value.traced() != nullptr) return visit(*value.traced());
  for (std::size_t i = 0; value.holds_traced() && i < value.size(); ++i) each_traced(value.at(i), visit);
}

bool is_dense(const Value& value) { return value.is_number() || value.is_vector() || value.is_matrix(); }

void append_numbers(const Value& value, std::vector<Complex>& numbers) {
  const auto& plain = value.plain();
  if (const auto* number = plain.number()) return numbers.push_back(*number);
  if (const auto* matrix = plain.matrix()) {
    numbers.insert(numbers.end(), matrix->entries.begin(), matrix->entries.end());
    return;
  }
  for (std::size_t i = 0; plain.is_list() && i < plain.size(); ++i) append_numbers(plain.at(i), numbers);
}

/// `shape`, with `fill(part, first, count)` for each number, vector and matrix in it.
template <class Fill>
Value refilled(const Value& shape, std::size_t& next, const Fill& fill) {
  if (is_dense(shape)) {
    const auto first = next;
    next += shape.is_vector() ? shape.size() : shape.weight();
    return fill(shape.plain(), first, next - first);
  }
  if (!shape.is_list()) return shape;
  ListBuilder items;
  for (std::size_t i = 0; i < shape.size(); ++i) items.add(refilled(shape.at(i), next, fill));
  return std::move(items).finish();
}

Value dense_like(const Value& shape, std::vector<Complex> numbers) {
  if (shape.is_number()) return numbers[0];
  if (const auto* matrix = shape.matrix()) return Matrix(matrix->rows, matrix->columns, std::move(numbers));
  return Value::numbers(std::move(numbers), shape.is_ket());
}

}  // namespace

Value Traced::at(std::size_t position) const {
  const auto width = sources.size() / present.size();
  const auto own = std::span(sources).subspan(position * width, width);
  return traced_value(present.at(position), {own.begin(), own.end()}, tape);
}

void Traced::pin() const {
  const auto recording = open_tape(*this);
  if (!recording) return;
  for (const auto source : sources)
    if (source != tracing::fixed) recording->pin(source);
}

bool operator==(const Traced& a, const Traced& b) {
  return a.sources == b.sources && !a.tape.owner_before(b.tape) && !b.tape.owner_before(a.tape) &&
         a.present == b.present;
}

namespace tracing {

Recording::Recording(std::span<const Value> values) {
  for (const auto& value : values) {
    each_traced(value, [&](const Traced& traced) {
      if (auto tape = open_tape(traced); tape && (!tape_ || tape->is_later_than(*tape_)))
        tape_ = std::move(tape);
    });
  }
  if (!tape_) tape_ = std::make_shared<Tape>(std::span<const double>());
}

void Recording::append(const Value& value, std::vector<Term>& terms) const {
  const auto* traced = value.traced();
  if (traced == nullptr && value.holds_traced()) {
    for (std::size_t i = 0; i < value.size(); ++i) append(value.at(i), terms);
    return;
  }
  const bool is_own = traced != nullptr && traced->tape.lock() == tape_;
  if (traced != nullptr && !is_own) traced->pin();
  std::size_t position = 0;
  for (const auto number : numbers_in(value))
    terms.emplace_back(number, is_own ? traced->sources[position++] : fixed);
}

std::vector<Term> Recording::terms(const Value& value) const {
  Work::spend(value.weight());
  std::vector<Term> terms;
  terms.reserve(value.weight());
  append(value, terms);
  return terms;
}

Value Recording::number(Term term) const { return traced_value(term.value, {term.source}, tape_); }

Value Recording::list(std::span<const Term> terms) const {
  return like(Value::range(0, static_cast<std::int64_t>(terms.size())), terms);
}

Value Recording::like(const Value& shape, std::span<const Term> terms) const {
  std::size_t next = 0;
  return refilled(shape, next, [&](const Value& part, std::size_t first, std::size_t count) {
    const auto own = terms.subspan(first, count);
    std::vector<Complex> numbers(count);
    std::ranges::transform(own, numbers.begin(), &Term::value);
    return traced_value(dense_like(part, std::move(numbers)), sources_of(own), tape_);
  });
}

Value untraced(const Value& value) {
  if (!value.holds_traced() || value.traced() != nullptr) return value.plain();
  ListBuilder items;
  for (std::size_t i = 0; i < value.size(); ++i) items.add(untraced(value.at(i)));
  return std::move(items).finish();
}

std::vector<Complex> numbers_in(const Value& value) {
  std::vector<Complex> numbers;
  numbers.reserve(value.weight());
  append_numbers(value, numbers);
  return numbers;
}

Value with_numbers(const Value& shape, std::span<const Complex> numbers) {
  std::size_t next = 0;
  return with_numbers(shape, numbers, next);
}

Value with_numbers(const Value& shape, std::span<const Complex> numbers, std::size_t& next) {
  return refilled(shape, next, [&](const Value& part, std::size_t first, std::size_t count) {
    const auto own = numbers.subspan(first, count);
    return dense_like(part, {own.begin(), own.end()});
  });
}

std::vector<Register> sources_of(std::span<const Term> terms) {
  std::vector<Register> sources(terms.size());
  std::ranges::transform(terms, sources.begin(), &Term::source);
  return sources;
}

bool refill(std::span<Complex> numbers, std::span<const Register> sources, std::span<const Complex> values) {
  bool has_changed = false;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (sources[i] == fixed) continue;
    has_changed = has_changed || numbers[i] != values[sources[i]];
    numbers[i] = values[sources[i]];
  }
  return has_changed;
}

std::optional<Value> dense_list(std::span<const Value> items) {
  if (!std::ranges::all_of(items, [](const Value& item) { return item.is_number() || item.is_vector(); }))
    return std::nullopt;
  ListBuilder present;
  for (const auto& item : items) present.add(item.plain());
  const auto shape = std::move(present).finish();
  if (!is_dense(shape)) return std::nullopt;
  const Recording recording(items);
  std::vector<Term> terms;
  for (const auto& item : items) std::ranges::copy(recording.terms(item), std::back_inserter(terms));
  return recording.like(shape, terms);
}

Value rearranged(const Value& value, const std::function<Value(const Value&)>& function) {
  if (!value.holds_traced()) return function(value);
  const Recording recording({&value, 1});
  const auto terms = recording.terms(value);
  // Each number stands in for itself by its place, counted from 1. An error is to speak of the true ones.
  std::vector<Complex> places(terms.size());
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = static_cast<double>(i + 1);
  const auto moved = function(value.is_number() ? value.plain() : with_numbers(value, places));
  std::vector<Term> result;
  for (const auto place : numbers_in(moved))
    result.push_back(value.is_number() ? terms[0]
                     : place == 0.0    ? Term()
                                       : terms[static_cast<std::size_t>(place.real()) - 1]);
  return recording.like(moved, result);
}

void pin(const Value& value) {
  each_traced(value, [](const Traced& traced) { traced.pin(); });
}

}  // namespace tracing
}  // namespace qpn
