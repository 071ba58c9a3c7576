#include "write/render/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "write/render/render.hpp"

namespace qpn {
namespace {

constexpr std::string_view npy_byte = "|u1", npy_integer = "<i8";

void for_each_block(const Result& result, const std::function<void(const SampleBlock&)>& take) {
  if (result.stream) return (*result.stream)(take);
  take({.count = result.assignment_count, .positions = result.assignments});
}

template <class Number>
void put_numbers(std::span<const Number> numbers, const ByteSink& put) {
  put({reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

template <class Number>
void write_labels_as(const Result& result, const ByteSink& put) {
  const std::size_t names = result.names.size(), width = (names + 7) / 8;
  std::vector<std::array<Number, 2>> of_bits;
  for (const Variable& name : result.names)
    of_bits.push_back({static_cast<Number>(name.sort.label(0).integer()),
                       static_cast<Number>(name.sort.label(std::min(name.sort.size() - 1, 1U)).integer())});
  std::vector<Number> labels;
  for_each_block(result, [&](const SampleBlock& block) {
    labels.resize(block.count * names);
    Number* next = labels.data();
    for (std::size_t row = 0; row < block.count; ++row) {
      for (std::size_t at = 0; at < names; ++at) {
        const std::uint32_t position = block.bits.empty() ? block.positions[row * names + at]
                                                          : block.bits[row * width + at / 8] >> at % 8 & 1U;
        *next++ = position < 2 ? of_bits[at][position]
                               : static_cast<Number>(result.names[at].sort.label(position).integer());
      }
    }
    put_numbers<Number>(labels, put);
  });
}

}  // namespace

std::string_view npy_type_of_labels(std::span<const Result> results) {
  bool are_bytes = true;
  for (const Result& result : results) {
    for (const Variable& name : result.names) {
      // The labels of a range lie between its ends.
      const std::uint32_t size = name.sort.size(), step = name.sort.is_range() ? std::max(size - 1, 1U) : 1;
      for (std::uint32_t position = 0; position < size; position += step) {
        const Label label = name.sort.label(position);
        if (!label.is_integer()) return {};
        are_bytes = are_bytes && label.integer() >= 0 && label.integer() <= UINT8_MAX;
      }
    }
  }
  return are_bytes ? npy_byte : npy_integer;
}

void write_labels(const Result& result, std::string_view npy_type, const ByteSink& put) {
  npy_type == npy_byte ? write_labels_as<std::uint8_t>(result, put)
                       : write_labels_as<std::int64_t>(result, put);
}

void write_b8(std::span<const Result> results, const ByteSink& put) {
  const auto refuse = [](std::string_view why) {
    throw Error(Code::output, fmt::format("this cannot be written as `b8`: {}", why))
        .hint("`--format csv` and `--format json` take any results");
  };
  if (results.empty() || !is_one_query(results)) refuse("it takes exactly one query, which `-q` can give");
  for (const Result& result : results) {
    if (result.layout != Result::Layout::samples) refuse("it is not samples");
    if (result.names.size() != results[0].names.size())
      refuse("the points of the sweep differ in their names");
    for (const Variable& name : result.names)
      if (name.sort.size() > 2) refuse(fmt::format("`{}` has more than two labels", name.name.text()));
  }
  const std::size_t names = results[0].names.size(), width = (names + 7) / 8;
  std::vector<std::uint8_t> rows;
  for (const Result& result : results) {
    for_each_block(result, [&](const SampleBlock& block) {
      if (!block.bits.empty()) return put_numbers(block.bits, put);
      rows.assign(block.count * width, 0);
      for (std::size_t row = 0; row < block.count; ++row)
        for (std::size_t at = 0; at < names; ++at)
          rows[row * width + at / 8] |= block.positions[row * names + at] << at % 8;
      put_numbers<std::uint8_t>(rows, put);
    });
  }
}

}  // namespace qpn
