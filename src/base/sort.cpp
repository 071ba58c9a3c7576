#include "base/sort.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <unordered_set>

namespace qpn {

Label::Label(std::string_view text) {
  // Larger integers would not survive as the doubles of expressions.
  constexpr std::int64_t largest = std::int64_t{1} << 53U;
  std::int64_t integer = 0;
  is_integer_ = std::from_chars(text.data(), text.data() + text.size(), integer).ec == std::errc() &&
                -largest <= integer && integer <= largest && std::to_string(integer) == text;
  if (is_integer_)
    integer_ = integer;
  else
    word_ = Symbol(text);
}

std::string Label::text() const { return is_integer_ ? std::to_string(integer_) : std::string(word_.text()); }

std::size_t Sort::Data::hash() const {
  std::size_t hash = mix_hashes(first, size * 2 + (is_quantum ? 1 : 0));
  for (const auto& label : labels) hash = mix_hashes(hash, label.hash());
  return hash;
}

Sort::Sort(Data data) {
  static auto* const sorts = new std::unordered_set<Data, Hash>();
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  data_ = &*sorts->insert(std::move(data)).first;
}

Sort::Sort() {
  static const Sort bit = range(0, 2);
  data_ = bit.data_;
}

Sort Sort::of(const std::vector<Label>& labels) {
  const auto size = static_cast<std::uint32_t>(labels.size());
  for (std::uint32_t i = 0; i < size; ++i)
    if (labels[i] != Label(labels[0].integer() + i)) return Sort(Data{.size = size, .labels = labels});
  return range(size > 0 ? labels[0].integer() : 0, size);
}

Sort Sort::range(std::int64_t first, std::uint32_t count) {
  return Sort(Data{.size = count, .first = first});
}

Sort Sort::qudit(std::uint32_t dimension) { return Sort(Data{.is_quantum = true, .size = dimension}); }

Sort Sort::qubit() {
  static const Sort qubit = qudit(2);
  return qubit;
}

std::optional<std::uint32_t> Sort::find(Label label) const {
  if (is_range()) {
    const auto position = label.integer() - data_->first;
    if (label.is_integer() && 0 <= position && position < size()) return position;
  } else if (const auto found = std::ranges::find(data_->labels, label); found != data_->labels.end()) {
    return found - data_->labels.begin();
  }
  return std::nullopt;
}

std::string Sort::text() const {
  if (is_quantum()) return size() == 2 ? "qubit" : fmt::format("qudit({})", size());
  if (*this == Sort()) return "bit";
  if (is_range()) return fmt::format("{}..{}", data_->first, data_->first + size());
  constexpr std::uint32_t shown = 12;
  std::string text;
  for (std::uint32_t i = 0; i < std::min(size(), shown); ++i) text += (i > 0 ? ", " : "") + label(i).text();
  return fmt::format("{{{}{}}}", text, size() > shown ? ", ..." : "");
}

}  // namespace qpn
