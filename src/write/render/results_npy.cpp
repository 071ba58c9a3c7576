#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_set>

#include "write/render/render.hpp"

namespace qpn {
namespace {

using Axes = std::vector<std::size_t>;

Error not_an_array(std::string_view why) {
  return Error(Code::output, fmt::format("this cannot be written as one NumPy array: {}", why))
      .hint("`--format csv` and `--format json` take any results");
}

Axes axes_of(Value value) {
  Axes axes;
  for (; value.is_list(); value = value.at(0))
    if (axes.emplace_back(value.size()) == 0) break;
  return axes;
}

void append(const Value& value, std::span<const std::size_t> axes, std::vector<Complex>& numbers) {
  if (value.word() != nullptr) throw not_an_array("it has labels that are not numbers");
  if (value.is_list() ? axes.empty() || value.size() != axes[0] : !axes.empty())
    throw not_an_array("its lists differ in length");
  if (axes.empty()) return numbers.push_back(*value.number());
  for (std::size_t i = 0; i < value.size(); ++i) append(value.at(i), axes.subspan(1), numbers);
}

Axes append(const Grid& grid, std::vector<Complex>& numbers) {
  std::size_t sample = 0;
  while (sample + 1 < grid.values.size() && grid.is_missing(sample)) ++sample;
  const auto inner = axes_of(grid.values.at(sample));
  std::size_t inner_size = 1;
  for (const auto length : inner) inner_size *= length;
  for (std::size_t item = 0; item < grid.values.size(); ++item)
    grid.is_missing(item) ? numbers.resize(numbers.size() + inner_size, NAN)
                          : append(grid.values.at(item), inner, numbers);
  Axes axes;
  for (const auto& variable : grid.names) axes.push_back(variable.sort.size());
  axes.insert(axes.end(), inner.begin(), inner.end());
  return axes;
}

Axes append(const Result& result, std::vector<Complex>& numbers) {
  if (const auto* grid = std::get_if<Grid>(&result.answer)) return append(*grid, numbers);
  const auto* draws = std::get_if<Draws>(&result.answer);
  if (draws == nullptr) throw not_an_array("it is not a table, a matrix or samples");
  for (std::size_t i = 0; i < draws->positions.size(); ++i)
    append(draws->names[i % draws->names.size()].sort.label(draws->positions[i]), {}, numbers);
  return {draws->count, draws->names.size()};
}

/// An axis for each loop, or one for them all if they do not make a rectangle.
Axes sweep_axes(std::span<const Result> results) {
  Axes axes;
  std::size_t points = 1;
  for (std::size_t loop = 0; loop < results[0].sweep.size(); ++loop) {
    std::unordered_set<Value, Hash> values;
    for (const auto& result : results) values.insert(result.sweep[loop].value);
    points *= axes.emplace_back(values.size());
  }
  return points == results.size() ? axes : Axes{results.size()};
}

}  // namespace

std::string results_npy(std::span<const Result> results) {
  if (results.empty() ||
      std::ranges::any_of(results, [&](const Result& result) { return result.span != results[0].span; }))
    throw not_an_array("it takes exactly one query, which `-q` can give");
  std::vector<Complex> numbers;
  const auto inner = append(results[0], numbers);
  for (const auto& result : results.subspan(1))
    if (append(result, numbers) != inner) throw not_an_array("the points of the sweep differ in shape");
  std::string shape;
  for (const auto& axes : {sweep_axes(results), inner})
    for (const auto length : axes) shape += fmt::format("{}, ", length);

  // Version 1.0 of the format: a magic string, the header's length, and the header, padded to 64 bytes.
  static_assert(std::endian::native == std::endian::little);
  constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t alignment = 64, most_axes = 32;
  if (static_cast<std::size_t>(std::ranges::count(shape, ',')) > most_axes)
    throw not_an_array("it has more than 32 axes");
  const bool is_real = std::ranges::all_of(numbers, [](Complex number) { return number.imag() == 0; });
  auto header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}",
                            is_real ? "<f8" : "<c16", shape);
  header.append(alignment - 1 - (magic.size() + 2 + header.size()) % alignment, ' ') += '\n';
  auto bytes = std::string(magic) + static_cast<char>(header.size() % 256) +
               static_cast<char>(header.size() / 256) + header;
  for (const auto& number : numbers)
    bytes.append(reinterpret_cast<const char*>(&number), is_real ? sizeof(double) : sizeof number);
  return bytes;
}

}  // namespace qpn
