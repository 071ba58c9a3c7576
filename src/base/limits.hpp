#pragma once

#include <cstddef>

/// Passing any of these is a `limit` error. docs/limits.md states them for users.
namespace qpn::limits {

inline constexpr std::size_t nesting = 1200;
/// Links of one proof-net, with every call unrolled.
inline constexpr std::size_t links = 11'000'000;
/// Numbers in one box's table, one value or one printed result.
inline constexpr std::size_t table = std::size_t{1} << 26U;
/// Expressions, functions and nets with parameters that are being evaluated inside each other.
inline constexpr std::size_t depth = 5000;
/// Rows in one step of an expression over many names.
inline constexpr std::size_t event_rows = std::size_t{1} << 23U;
/// Terms of an operator in an expectation, once it is multiplied out.
inline constexpr std::size_t operator_terms = 1'000'000;
/// Queries and asserts in one run, with every loop unrolled.
inline constexpr std::size_t commands = 1'000'000;
/// Real numbers that one search may vary, with two for each complex entry of a box.
inline constexpr std::size_t unknown_numbers = 2'000'000;
/// Errors after which the check of a file stops.
inline constexpr std::size_t errors = 500;
/// Bytes of one file, after decompression.
inline constexpr std::size_t file_bytes = std::size_t{1} << 28U;

/// Edges of a drawn proof-net, inputs and outputs of all boxes of a drawn QBN, and links of a page of steps.
inline constexpr std::size_t picture_edges = 2000;
inline constexpr std::size_t picture_names = 3000;
inline constexpr std::size_t steps_page_links = 400;
/// Numbers in the charts of one picture, and bars in one chart.
inline constexpr std::size_t chart_marks = 70'000;
inline constexpr std::size_t chart_bars = 1024;

}  // namespace qpn::limits
