#include "query/fit/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.hpp"

namespace qpn {

Evidence::Evidence(const Instance& net, const RecordTable& records, const Observations& observations)
    : origin_(records.origin()), columns_(observations.names), records_(columns_.size()) {
  for (const NameId input : net.component->inputs) {
    const auto& [name, sort] = net.sequent().names[index(input)];
    if (sort.is_quantum())
      throw Error(Code::query, fmt::format("`{}` has the quantum input `{}`, which no record can give",
                                           net.title(), name.text()))
          .hint("fit a net that prepares it");
    if (std::ranges::find(columns_, input) == columns_.end())
      throw records.error_in_header(
          std::nullopt,
          fmt::format("there is no column for `{}`, which is an input of `{}`", name.text(), net.title()));
  }
}

void Evidence::add(std::span<const Cell> record, double count, std::size_t number) {
  if (count == 0) return;
  const std::size_t position = records_.insert(record);
  if (position == size()) {
    weights_.push_back(0);
    numbers_.push_back(number);
  }
  weights_[position] += count;
}

std::string Evidence::describe(std::size_t record) const {
  return fmt::format("record {} of `{}`", numbers_[record] + 1, origin_);
}

}  // namespace qpn
