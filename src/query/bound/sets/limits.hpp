#pragma once

#include <cstddef>

/// Passing any of these is a `limit` error. Just below each, a bound takes some minutes.
namespace qpn::limits {

/// Real numbers in the tables of one net of the type.
inline constexpr std::size_t bound_coordinates = std::size_t{1} << 22U;
/// Rows of a moment matrix or of a Choi matrix.
inline constexpr std::size_t semidefinite_rows = 1024;
/// The solver factors a dense matrix with this many rows in each iteration.
inline constexpr std::size_t semidefinite_unknowns = 10'000;
/// Of the no-signalling polytope, and of the local one for a visibility.
inline constexpr std::size_t polytope_dimension = 7000;
inline constexpr std::size_t visibility_dimension = 1000;
/// The binary logarithm of the strategies that are enumerated, times the cells of the last party.
inline constexpr int log_local_work = 40;

}  // namespace qpn::limits
