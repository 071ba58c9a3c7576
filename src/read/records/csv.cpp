#include "read/records/csv.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/interrupt.hpp"
#include "read/records/cells.hpp"

namespace qpn {

namespace {

constexpr std::size_t most_cells = 1'000'000;
/// The bytes that are searched at once.
constexpr std::size_t stretch = 64;

/// A bit for each byte of a stretch that is `wanted`, eight at a time (Warren, Hacker's Delight, 6-1).
std::uint64_t places_of(char wanted, const char* bytes) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t ones = 0x0101010101010101, lows = 0x7F * ones, gather = 0x0102040810204080;
  std::uint64_t places = 0;
#pragma GCC unroll 8
  for (std::size_t at = 0; at < stretch; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + at, 8);
    word ^= ones * static_cast<unsigned char>(wanted);
    const std::uint64_t zeros = ~(((word & lows) + lows) | word | lows);
    places |= ((zeros >> 7U) * gather >> 56U) << at;
  }
  return places;
}

}  // namespace

CsvScanner::CsvScanner(ByteSource source, char delimiter)
    : source_(std::move(source)), delimiter_(delimiter) {}

bool CsvScanner::next() {
  do {
    start_ = end_;
    line_ += line_breaks_;
    while (!split_plain() && !split()) refill();
    if (start_ == end_) return false;
  } while (cells_.size() == 1 && cells_[0].empty() && text().find('"') == std::string_view::npos);
  return true;
}

void CsvScanner::refill() {
  constexpr std::size_t block = 1U << 16U, longest_row = 1U << 26U;
  check_interrupt();
  buffer_.erase(0, start_);
  start_ = 0;
  const auto kept = end_ = buffer_.size();
  if (kept > longest_row)
    throw Malformed{"this row is longer than 64 MiB; a quote may be left open", Code::limit};
  // Doubling keeps a long row from being split over and over.
  buffer_.resize(kept + std::max(block, kept));
  const auto count = source_(std::span(buffer_).subspan(kept));
  buffer_.resize(kept + count);
  has_all_ = count == 0;
}

/// The usual row, which has no quote. Its cells are found with no branch on a byte, since none could be
/// predicted.
bool CsvScanner::split_plain() {
  const char* const row = buffer_.c_str() + start_;
  // A no-break space ends in A0.
  const std::size_t unspaced = std::strcspn(row, delimiter_ == '\t' ? "\"\r\n \xA0" : "\"\r\n \xA0\t");
  const bool has_spaces = row[unspaced] != '\n' && row[unspaced] != '\r';
  const std::size_t length = unspaced + (has_spaces ? std::strcspn(row + unspaced, "\"\r\n") : 0);
  const std::size_t ending = row[length] == '\n' ? 1 : row[length] == '\r' && row[length + 1] == '\n' ? 2 : 0;
  if (ending == 0 || length >= most_cells || start_ + length + stretch > buffer_.size()) return false;
  delimiters_.resize(length / stretch + 1);
  for (std::size_t at = 0; at < delimiters_.size(); ++at)
    delimiters_[at] = places_of(delimiter_, row + at * stretch);
  // The end of the row ends a cell too, and what follows is no part of it.
  const std::uint64_t last = std::uint64_t{1} << length % stretch;
  delimiters_.back() = (delimiters_.back() & (last - 1)) | last;
  std::size_t count = 0;
  for (const std::uint64_t places : delimiters_) count += std::popcount(places);
  cells_.resize(count);
  std::string_view* cell = cells_.data();
  const char *first = row, *part = row;
  for (std::uint64_t places : delimiters_) {
    for (; places != 0; places &= places - 1) {
      const char* const end = part + std::countr_zero(places);
      *cell++ = {first, end};
      first = end + 1;
    }
    part += stretch;
  }
  unescaped_.clear();
  if (has_spaces) std::ranges::transform(cells_, cells_.begin(), trimmed);
  line_breaks_ = 1;
  end_ = start_ + length + ending;
  return true;
}

bool CsvScanner::split() {
  cells_.clear();
  unescaped_.clear();
  line_breaks_ = 0;
  end_ = buffer_.size();
  const char* const text = buffer_.c_str();
  const auto ends_cell = [&](std::size_t at) {
    return at == end_ || text[at] == delimiter_ || text[at] == '\n' || text[at] == '\r';
  };
  for (auto at = start_;; ++at) {
    while (text[at] == ' ') ++at;
    const bool is_quoted = text[at] == '"';
    if (is_quoted && !quoted_cell(at)) return false;
    const auto first = at;
    while (!ends_cell(at)) ++at;
    // A carriage return may be half of a line break.
    if (!has_all_ && at + 1 >= end_) return false;
    const auto rest = trimmed({text + first, at - first});
    if (!is_quoted) cells_.push_back(rest);
    if (is_quoted && !rest.empty()) throw Malformed{"a quoted cell goes on after its closing quote"};
    if (cells_.size() > most_cells) throw Malformed{"this row has more than a million cells", Code::limit};
    if (at < end_ && text[at] == delimiter_) continue;
    ++line_breaks_;
    end_ = std::min(end_, at + (text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1));
    return true;
  }
}

bool CsvScanner::quoted_cell(std::size_t& at) {
  const auto first = at + 1;
  bool has_escapes = false;
  for (at = buffer_.find('"', first); at != std::string::npos && buffer_[at + 1] == '"';
       at = buffer_.find('"', at + 2))
    has_escapes = true;
  if (at == std::string::npos) {
    if (has_all_) throw Malformed{"a quote in this row is never closed"};
    return false;
  }
  auto cell = std::string_view(buffer_).substr(first, at++ - first);
  for (std::size_t i = 0; i < cell.size(); ++i)
    if (cell[i] == '\n' || (cell[i] == '\r' && buffer_[first + i + 1] != '\n')) ++line_breaks_;
  if (has_escapes) {
    auto& plain = unescaped_.emplace_front();
    for (std::size_t i = 0; i < cell.size(); i += cell[i] == '"' ? 2 : 1) plain += cell[i];
    cell = plain;
  }
  cells_.push_back(trimmed(cell));
  return true;
}

}  // namespace qpn
