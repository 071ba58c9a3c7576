#pragma once

#include <span>

#include "base/output.hpp"
#include "query/result.hpp"

namespace qpn {

/// The types of NumPy in which labels are written: bytes, unless one is negative or over 255. Empty if one is
/// no integer.
std::string_view npy_type_of_labels(std::span<const Result> results);
/// The label of each name in each sample, in that type.
void write_labels(const Result& result, std::string_view npy_type, const ByteSink& put);

/// Stim's `b8`: each sample as whole bytes, with a bit for each name from the lowest bit up.
void write_b8(std::span<const Result> results, const ByteSink& put);

}  // namespace qpn
