#include "query/records/evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/ids.hpp"
#include "base/text.hpp"

namespace qpn {
namespace {

constexpr std::uint32_t no_place = UINT32_MAX;
/// A batch takes about as long to set up as this many records take one by one.
constexpr std::size_t least_batch = 16;
static_assert(Observations::unobserved == missing_cell);

bool same_derivations(const Qbn& a, const Qbn& b) {
  return a.ports == b.ports &&
         std::ranges::equal(a.nodes, b.nodes, [](const Qbn::Node& x, const Qbn::Node& y) {
           return x.table->shape == y.table->shape && x.table->entries == y.table->entries;
         });
}

/// Moves the item that fits to the front, or else puts a new one there and drops the oldest beyond `most`.
template <class Item, class Fits, class Make>
Item& recall(std::list<Item>& items, std::size_t most, const Fits& fits, const Make& make) {
  if (const auto found = std::ranges::find_if(items, fits); found != items.end()) {
    items.splice(items.begin(), items, found);
  } else {
    items.push_front(make());
    if (items.size() > most) items.pop_back();
  }
  return items.front();
}

}  // namespace

const RecordEvidence::Bound& RecordEvidence::bound(const std::shared_ptr<const RecordTable>& table) {
  constexpr std::size_t most_tables = 4;
  const auto bind = [&] {
    const auto& names = net_.sequent().names;
    Bound made{table, observations_of(*table, names, net_.component->inputs),
               std::vector(names.size(), no_place)};
    for (std::uint32_t place = 0; place < made.observations.names.size(); ++place)
      made.places[index(made.observations.names[place])] = place;
    return made;
  };
  return recall(
      tables_, most_tables, [&](const Bound& each) { return each.table == table; }, bind);
}

const Observations& RecordEvidence::observations(const std::shared_ptr<const RecordTable>& table) {
  return bound(table).observations;
}

bool RecordEvidence::knows(const RecordTable& table) const {
  return std::ranges::any_of(tables_, [&](const Bound& each) { return each.table.get() == &table; });
}

std::vector<Question::Observation> RecordEvidence::cells_of(const Record& record) {
  const auto& all = observations(record.table);
  const auto row = all.row(record.row);
  std::vector<Question::Observation> cells;
  cells.reserve(row.size());
  for (std::size_t place = 0; place < row.size(); ++place)
    if (row[place] != Observations::unobserved) cells.push_back({all.names[place], row[place]});
  return cells;
}

RecordEvidence::Shared* RecordEvidence::shared(const Question& question, std::span<const NameId> open,
                                               const Record& record, const std::vector<bool>& used) {
  const auto& with = bound(record.table);
  const auto row = with.observations.row(record.row);
  enum State : std::uint8_t { unused, awaited, met };
  states_.assign(row.size(), unused);
  columns_.clear();
  for (std::size_t place = 0; place < row.size(); ++place) {
    const auto name = with.observations.names[place];
    if (!used[place] || std::ranges::count(question.intervened, name) > 0) continue;
    columns_.push_back(name);
    states_[place] = row[place] == Observations::unobserved ? met : awaited;
  }
  rest_.clear();
  for (const auto& observation : question.observed) {
    const auto place =
        index(observation.name) < with.places.size() ? with.places[index(observation.name)] : no_place;
    if (place != no_place && states_[place] == awaited && row[place] == observation.value)
      states_[place] = met;
    else
      rest_.push_back(observation);
  }
  if (std::ranges::count(states_, awaited) > 0) return nullptr;

  constexpr std::size_t most_questions = 32;
  const auto fits = [&](const Shared& known) {
    const auto& other = known.question;
    return known.columns == columns_ && std::ranges::equal(known.open, open) &&
           other.intervened == question.intervened &&
           std::ranges::equal(other.observed, rest_,
                              [](auto a, auto b) { return a.name == b.name && a.value == b.value; }) &&
           std::ranges::equal(
               other.likelihoods, question.likelihoods,
               [](const auto& a, const auto& b) { return a.name == b.name && a.weights == b.weights; }) &&
           same_derivations(other.derived, question.derived);
  };
  return &recall(questions_, most_questions, fits, [&] {
    Shared made{question, {open.begin(), open.end()}, columns_};
    made.question.observed = rest_;
    return made;
  });
}

std::optional<std::size_t> RecordEvidence::Shared::place_of(const Record& record) const {
  const std::size_t offset = record.row - first;
  if (offset >= count * stride || offset % stride != 0 || table.lock() != record.table) return std::nullopt;
  return offset / stride;
}

std::vector<Weight> RecordEvidence::joint(const Question& question, std::span<const NameId> open,
                                          const Record& record, const std::vector<bool>& used) {
  const auto alone = [&] { return engine_.joint(net_.qbn(), question, open); };
  Shared* const known = shared(question, open, record, used);
  if (known == nullptr) return alone();
  if (known->columns.empty()) return known->fixed.empty() ? known->fixed = alone() : known->fixed;
  ++known->requests;
  // A rank that takes every so many points of a loop leaves out the others' records.
  const std::size_t gap = record.row - std::exchange(known->last_row, record.row);
  const bool is_even = gap > 0 && gap == std::exchange(known->last_gap, gap) && gap <= record.row;
  if (!known->place_of(record)) answer_around(*known, record, is_even ? gap : 1);
  const auto place = known->place_of(record);
  if (!place || std::ranges::binary_search(known->answers->doubtful, *place)) return alone();
  const auto width = known->answers->values.size() / known->count;
  std::vector<Weight> weights;
  weights.reserve(width);
  for (const double value : known->answers->values.subspan(*place * width, width))
    weights.push_back({value, known->answers->exponents[*place]});
  return weights;
}

const RecordBatch::Answers* RecordEvidence::joint_for_all(const Question& question,
                                                          std::span<const NameId> open, const Record& record,
                                                          const std::vector<bool>& used) {
  Shared* const known = shared(question, open, record, used);
  if (known == nullptr || known->columns.empty() || expected->rows.count > most_at_once(*known) ||
      (expected->rows.count < least_batch && !known->batch))
    return nullptr;
  answer(*known, record, expected->rows, 1);
  return known->place_of(record) ? known->answers : nullptr;
}

std::size_t RecordEvidence::most_at_once(const Shared& shared) const {
  constexpr double most_numbers = 1U << 21U, most_records = 1U << 16U;
  double width = 1;
  for (const auto name : shared.open) width *= shared.question.size_of(net_.qbn(), name);
  return shared.is_too_wide ? 0 : static_cast<std::size_t>(std::min(most_numbers / width, most_records));
}

void RecordEvidence::answer_around(Shared& shared, const Record& record, std::size_t stride) {
  // Unless all are expected, a batch has at most this many records for each that has been asked about.
  constexpr std::size_t foresight = 16;
  const std::size_t most = most_at_once(shared);
  if (most < least_batch) return;
  // A question that depends on the record in other ways may never come again.
  if (expected && expected->table == record.table.get() && shared.requests > 1 &&
      record.row - expected->rows.first < expected->rows.count) {
    const std::size_t left = expected->rows.first + expected->rows.count - record.row;
    if (left >= least_batch || shared.batch) answer(shared, record, {record.row, std::min(most, left)}, 1);
  } else if (shared.requests >= least_batch) {
    const std::size_t count = std::bit_floor(std::min(most, foresight * shared.requests));
    const std::size_t first = record.row - record.row / stride % count * stride;
    answer(shared, record, {first, std::min(count, (record.table->size() - 1 - first) / stride + 1)}, stride);
  }
}

void RecordEvidence::answer(Shared& shared, const Record& record, Rows rows, std::size_t stride) {
  const Bound& with = bound(record.table);
  std::span cells = std::span(with.observations.values).subspan(rows.first * with.observations.names.size());
  if (stride > 1 || shared.columns != with.observations.names) {
    std::vector<std::uint32_t> places;
    places.reserve(shared.columns.size());
    for (const auto name : shared.columns) places.push_back(with.places[index(name)]);
    cells_.resize(rows.count * places.size());
    Cell* next = cells_.data();
    for (std::size_t each = 0; each < rows.count; ++each) {
      const auto row = with.observations.row(rows.first + each * stride);
      for (const auto place : places) *next++ = row[place];
    }
    cells = cells_;
  }
  cells = cells.first(rows.count * shared.columns.size());
  shared.count = 0;
  try {
    if (!shared.batch)
      shared.batch.emplace(engine_.settings(), net_.qbn(), shared.question,
                           BatchRequest{.columns = shared.columns,
                                        .open = shared.open,
                                        .records = static_cast<double>(record.table->size())},
                           cells);
    shared.answers = &shared.batch->joint(cells);
  } catch (const Error& error) {
    // One record's evidence may make the network narrow enough.
    if (error.diagnostic.code != Code::limit) throw;
    shared.is_too_wide = true;
    shared.batch.reset();
    return;
  }
  shared.table = record.table;
  shared.first = rows.first;
  shared.count = rows.count;
  shared.stride = stride;
}

void RecordEvidence::note_other_columns(Diagnostics& diagnostics) const {
  if (tables_.empty()) return;
  const auto& table = *tables_.front().table;
  const auto headings = other_headings(table, tables_.front().observations);
  if (headings.empty()) return;
  diagnostics.note(
      Code::import, {},
      fmt::format("`{}` has {} of the net: `{}`", table.origin(),
                  headings.size() == 1 ? "a column that is no name" : "columns that are no names",
                  fmt::join(headings, "`, `")));
}

std::vector<std::string> other_headings(const RecordTable& table, const Observations& observations,
                                        std::span<const std::size_t> used) {
  const auto count = table.find("count");
  std::vector<std::string> headings;
  for (const std::size_t column : observations.other_columns)
    if (column != count && std::ranges::find(used, column) == used.end() && !table.header()[column].empty())
      headings.push_back(table.header()[column]);
  return headings;
}

void warn_of_impossible(Diagnostics& diagnostics, Span query, std::size_t count) {
  if (count == 0) return;
  diagnostics.warn(Code::impossible, query,
                   fmt::format("{} {} impossible, and left without an answer", counted(count, "record"),
                               count == 1 ? "is" : "are"));
}

}  // namespace qpn
