#include "language/elaborate/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "language/value/work.hpp"

namespace qpn {

std::vector<Named> RowNames::each_row(std::span<const Named> known, double most_rows,
                                      const std::function<void()>& row) {
  digits_.clear();
  rows_ = 1;
  most_rows_ = most_rows;
  if (most_rows < 1)
    throw TooManyRows(Code::limit, "one row of this box's table would hold more than 2^26 numbers");
  for (auto name = known.rbegin(); name != known.rend(); ++name) position_of(*name);
  // The cheapest of this many rows stands for all, so that a table that would take too long is refused early.
  constexpr std::size_t sampled_rows = 4096;
  std::size_t done = 0, cheapest = SIZE_MAX;
  for (bool more = true; more;) {
    try {
      const auto before = Work::spent();
      Work::spend(1);
      row();
      cheapest = std::min(cheapest, Work::spent() - before);
      if (++done == sampled_rows) Work::foresee(static_cast<double>(cheapest) * rows_);
    } catch (Error& error) {
      if (!digits_.empty() && error.diagnostic.code != Code::limit && error.diagnostic.code != Code::unbound)
        error.diagnostic.message += ", in the row " + row_text();
      throw;
    }
    auto digit = digits_.begin();
    for (; digit != digits_.end() && ++digit->position == digit->name.sort.size(); ++digit)
      digit->position = 0;
    more = digit != digits_.end();
  }
  std::vector<Named> names;
  for (auto digit = digits_.rbegin(); digit != digits_.rend(); ++digit) names.push_back(digit->name);
  return names;
}

void RowNames::draw_rows(const std::function<bool()>& row) {
  digits_.clear();
  rows_ = 1;
  most_rows_ = 0x1p64;
  std::mt19937_64 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): a program must always have one verdict.
  while (row())
    for (auto& digit : digits_) digit.position = random() % digit.name.sort.size();
}

std::uint32_t RowNames::position_of(Named name) {
  for (const auto& digit : digits_)
    if (digit.name.id == name.id) return digit.position;
  rows_ *= name.sort.size();
  if (rows_ > most_rows_)
    throw TooManyRows(
        Error(Code::limit, "this box reads so many names that its table would hold more than 2^26 numbers")
            .hint("as a statement of a `net`, a sum, product, parity or comparison of many names is split "
                  "into small boxes")
            .diagnostic);
  digits_.push_back({name, 0});
  return 0;
}

std::size_t RowNames::row_of(std::span<const Named> names) {
  std::size_t row = 0;
  for (const auto name : names) row = row * name.sort.size() + position_of(name);
  return row;
}

void RowNames::touch(Named name) {
  if (!name.sort.is_quantum()) read(name);
}

std::string RowNames::row_text() const {
  std::string text;
  for (auto digit = digits_.rbegin(); digit != digits_.rend(); ++digit)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", spelling(digit->name).text(),
                        digit->name.sort.label(digit->position).text());
  return text;
}

}  // namespace qpn
