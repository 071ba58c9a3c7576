#pragma once

#include <span>

#include "query/result.hpp"

/// Results that answer a query for each record, with one row for each.
namespace qpn {

/// Quoted as RFC 4180 asks, and with an apostrophe before what a spreadsheet would run as a formula.
std::string csv_text(std::string text);

/// The columns that pass through, and then those of each result that is by record.
std::string records_csv(std::span<const Result> results);

/// One such result as an aligned table.
std::string records_text(const Result& result);

}  // namespace qpn
