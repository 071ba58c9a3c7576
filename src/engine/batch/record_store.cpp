#include "engine/batch/record_store.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/diagnostic.hpp"

namespace qpn {
namespace {

/// A row ends with its weight and its number.
constexpr std::size_t stored_extras = 2;

std::string temporary_folder() {
  const char* const given = std::getenv("TMPDIR");
  return given != nullptr && *given != '\0' ? given : "/tmp";
}

Error temporary_file_failed() {
  const std::string reason = std::strerror(errno);
  return Error(Code::output, fmt::format("cannot keep the records in a temporary file in `{}`: {}",
                                         temporary_folder(), reason))
      .hint("set TMPDIR to a folder that has room");
}

}  // namespace

RecordStore::RecordStore(std::size_t columns, std::uint32_t most_values, std::size_t most_bytes)
    : latest_(columns, most_values, stored_extras),
      most_rows_(std::max<std::size_t>(most_bytes / sizeof(RecordSet::Word) / latest_.row_length(), 2) - 1),
      highest_(columns) {}

void RecordStore::add(std::span<const Cell> record, double weight, std::uint64_t number) {
  if (weight == 0) return;
  least_weight_ = std::min(least_weight_, weight);
  total_weight_ += weight;
  if (latest_.size() == most_rows_) move_to_file();
  const std::size_t known = latest_.size();
  const auto extras = latest_.extras(latest_.insert(record));
  extras[0] = std::bit_cast<RecordSet::Word>(std::bit_cast<double>(extras[0]) + weight);
  if (latest_.size() == known) return;
  extras[1] = number;
  std::ranges::transform(highest_, record, highest_.begin(), [](Cell a, Cell b) { return std::max(a, b); });
}

void RecordStore::move_to_file() {
  if (!file_) {
    std::string path = temporary_folder() + "/qpn-records-XXXXXX";
    const int descriptor = mkstemp(path.data());
    if (descriptor < 0) throw temporary_file_failed();
    // Without a name, it goes when the process does, however that ends.
    unlink(path.c_str());
    file_.reset(fdopen(descriptor, "wb"));
  }
  const auto rows = latest_.rows(0, latest_.size());
  if (!file_ || std::fwrite(rows.data(), rows.size_bytes(), 1, file_.get()) != 1 ||
      std::fflush(file_.get()) != 0)
    throw temporary_file_failed();
  filed_ += latest_.size();
  latest_.clear();
}

void RecordStore::read(std::size_t first, std::size_t count, Page& page) const {
  const std::size_t end = first + std::min(count, size() - first), middle = std::clamp(filed_, first, end);
  const std::size_t length = latest_.row_length(), row_bytes = length * sizeof(RecordSet::Word);
  std::vector<RecordSet::Word> rows((middle - first) * length);
  if (const auto bytes = static_cast<ssize_t>((middle - first) * row_bytes);
      bytes > 0 &&
      pread(fileno(file_.get()), rows.data(), bytes, static_cast<off_t>(first * row_bytes)) != bytes)
    throw temporary_file_failed();
  if (middle < end) {
    const auto rest = latest_.rows(middle - filed_, end - middle);
    rows.insert(rows.end(), rest.begin(), rest.end());
  }
  latest_.unpack(rows, page.cells);
  page.weights.clear();
  page.numbers.clear();
  for (std::size_t at = length - stored_extras; at < rows.size(); at += length) {
    page.weights.push_back(std::bit_cast<double>(rows[at]));
    page.numbers.push_back(rows[at + 1]);
  }
}

std::vector<Cell> RecordStore::sample() const {
  constexpr std::size_t enough = 256;
  Page page;
  read(0, enough, page);
  return std::move(page.cells);
}

}  // namespace qpn
