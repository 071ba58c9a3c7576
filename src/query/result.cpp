#include "query/result.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace qpn {

std::vector<std::uint32_t> Result::positions(std::size_t row) const {
  if (layout != Layout::table) {
    const auto own = std::span(assignments).subspan(row * names.size(), names.size());
    return {own.begin(), own.end()};
  }
  std::vector<std::uint32_t> result(names.size());
  for (auto i = names.size(); i-- > 0; row /= names[i].sort.size()) result[i] = row % names[i].sort.size();
  return result;
}

std::string Result::labels_text(std::size_t row) const {
  std::string text;
  const auto places = positions(row);
  for (std::size_t i = 0; i < names.size(); ++i)
    text += (i > 0 ? ", " : "") + names[i].name.text() + " = " + names[i].sort.label(places[i]).text();
  return text;
}

std::size_t Result::row_by_conditions(std::size_t place) const {
  if (layout != Layout::table) return place;
  std::size_t conditions = 1;
  for (auto i = target_count; i < names.size(); ++i) conditions *= names[i].sort.size();
  const auto targets = values.size() / conditions;
  return place % targets * conditions + place / targets;
}

const Extra* Result::extra(std::string_view name) const {
  const auto found = std::ranges::find_if(extras, [&](const Extra& each) { return each.name == name; });
  return found != extras.end() ? &*found : nullptr;
}

Result plain_result(const Value& value, std::string heading) {
  Result result{.heading = std::move(heading)};
  result.values.expect(1);
  result.values.add(value);
  return result;
}

Extra extra_of(std::string name, std::span<const Setting> settings) {
  Extra::Parts parts;
  for (const auto& setting : settings) parts.all.push_back({setting.name, setting.value});
  return {std::move(name), std::move(parts), Extra::Heading::names_of_parts};
}

std::string full_text(const Value& value, int digits) {
  if (const auto* number = value.number(); number != nullptr && !value.label()) {
    if (number->imag() == 0 && digits == 0) return fmt::format("{}", number->real());
    if (number->imag() == 0) return fmt::format("{:.{}g}", number->real(), digits);
    if (number->real() == 0) return fmt::format("{:.{}g}i", number->imag(), digits);
    return fmt::format("{:.{}g}{:+.{}g}i", number->real(), digits, number->imag(), digits);
  }
  if (!value.is_list()) return value.text();
  std::string text = "[";
  for (std::size_t i = 0; i < value.size(); ++i)
    text.append(i > 0 ? ", " : "").append(full_text(value.at(i), digits));
  return text + "]";
}

}  // namespace qpn
