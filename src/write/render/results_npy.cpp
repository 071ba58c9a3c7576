#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_set>

#include "write/render/render.hpp"

namespace qpn {
namespace {

using Axes = std::vector<std::size_t>;

Error not_an_array(std::string_view why) {
  return Error(Code::output, fmt::format("this cannot be written as one NumPy array: {}", why))
      .hint("`--format csv` and `--format json` take any results");
}

/// Adds a result's numbers to the bytes, and gives its axes.
Axes append(const Result& result, bool as_complex, std::string& bytes) {
  const auto add = [&](std::span<const double> numbers) {
    bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
  };
  const auto add_real = [&](double number) {
    add(std::span<const double>(std::array{number, 0.0}).first(as_complex ? 2 : 1));
  };
  if (result.layout == Result::Layout::samples) {
    for (std::size_t i = 0; i < result.assignments.size(); ++i) {
      const auto label = result.names[i % result.names.size()].sort.label(result.assignments[i]);
      if (!label.is_integer()) throw not_an_array("it has labels that are not numbers");
      add_real(static_cast<double>(label.integer()));
    }
    return {result.rows(), result.names.size()};
  }
  if (result.layout != Result::Layout::table) throw not_an_array("it is not a table, a matrix or samples");
  const auto& values = result.values;
  if (!values.is_array())
    throw not_an_array("it has labels that are not numbers, or lists that differ in length");
  if (values.has_tiny()) throw not_an_array("it has a probability below 1e-308; `logP` gives its logarithm");
  if (values.is_complex() == as_complex)
    add(values.numbers());
  else
    std::ranges::for_each(values.numbers(), add_real);
  Axes axes;
  for (const auto& variable : result.names) axes.push_back(variable.sort.size());
  axes.insert(axes.end(), values.shape().begin(), values.shape().end());
  return axes;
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
  if (results.empty() || !is_one_query(results))
    throw not_an_array("it takes exactly one query, which `-q` can give");
  const bool is_real =
      std::ranges::none_of(results, [](const Result& result) { return result.values.is_complex(); });
  std::string numbers;
  const auto inner = append(results[0], !is_real, numbers);
  for (const auto& result : results.subspan(1))
    if (append(result, !is_real, numbers) != inner)
      throw not_an_array("the points of the sweep differ in shape");
  std::string shape;
  for (const auto& axes : {sweep_axes(results), inner})
    for (const auto length : axes) shape += fmt::format("{}, ", length);

  // Version 1.0 of the format: a magic string, the header's length, and the header, padded to 64 bytes.
  static_assert(std::endian::native == std::endian::little);
  constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t alignment = 64, most_axes = 32;
  if (static_cast<std::size_t>(std::ranges::count(shape, ',')) > most_axes)
    throw not_an_array("it has more than 32 axes");
  auto header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}",
                            is_real ? "<f8" : "<c16", shape);
  header.append(alignment - 1 - (magic.size() + 2 + header.size()) % alignment, ' ') += '\n';
  numbers.insert(0, std::string(magic) + static_cast<char>(header.size() % 256) +
                        static_cast<char>(header.size() / 256) + header);
  return numbers;
}

}  // namespace qpn
