#include "query/search/optimum.hpp"

#include <fmt/format.h>

#include "query/search/box_text.hpp"

namespace qpn {
namespace {

using Ending = optimize::Found::Ending;

/// The standard errors of a value's numbers, in its shape, which are taken from the front of `errors`.
Extra::Content errors_like(const Value& shape, std::span<const std::optional<double>>& errors,
                           std::string& text) {
  if (shape.is_list()) {
    Extra::Parts parts{.is_list = true};
    for (std::size_t i = 0; i < shape.size(); ++i) {
      text += i == 0 ? "[" : ", ";
      parts.all.push_back({"", errors_like(shape.at(i), errors, text)});
    }
    text += shape.size() == 0 ? "[]" : "]";
    return parts;
  }
  const auto error = errors.front();
  errors = errors.subspan(1);
  text += error ? fmt::format("{:.3g}", *error) : "?";
  return error ? Extra::Content(Value(*error)) : Extra::Content();
}

std::string first_line(const Optimum& optimum) {
  if (optimum.kind == "solution") return "a solution is at\n";
  return fmt::format(
      "the best {} found{} is {:.12g}{}, at\n", optimum.kind == "fit" ? "log-likelihood" : optimum.kind,
      optimum.ending == Ending::interrupted   ? " before the interrupt"
      : optimum.ending == Ending::out_of_time ? " in the time allowed"
                                              : "",
      optimum.value,
      optimum.starts > 1 ? fmt::format(", from {} of {} starts", optimum.agreeing, optimum.starts) : "");
}

}  // namespace

Result result_of(const Optimum& optimum) {
  auto result = plain_result(optimum.value, optimum.kind == "fit" ? "log_likelihood" : optimum.kind);
  result.account = first_line(optimum);
  // The last digits of a solution are rounding, but it would take them all to find an optimum's value again.
  const int digits = optimum.kind == "solution" ? 12 : 0;
  Extra at = extra_of("at", optimum.unknowns);
  Extra::Parts errors;
  std::span<const std::optional<double>> unshown = optimum.errors;
  for (auto& unknown : std::get<Extra::Parts>(at.content).all) {
    const Value found = std::get<Value>(unknown.content);
    const auto* box = found.object<Instance>();
    std::string text =
        box != nullptr ? declaration_of(*box) : unknown.name + " = " + full_text(found, digits);
    if (box != nullptr)
      unknown.content = text;
    else if (optimum.kind == "fit")
      errors.all.push_back({unknown.name, errors_like(found, unshown, text += " ± ")});
    result.account += "  ";
    for (const char c : text) result.account.append(1, c).append(c == '\n' ? 2 : 0, ' ');
    result.account += '\n';
  }
  constexpr auto no_columns = Extra::Heading::no_columns;
  result.extras = {{"found", optimum.kind, no_columns}, std::move(at)};
  if (optimum.kind == "fit") result.extras.push_back({"errors", std::move(errors)});
  if (optimum.kind == "solution") return result;
  result.extras.push_back({"starts", Value(static_cast<double>(optimum.starts)), no_columns});
  result.extras.push_back({"reached", Value(static_cast<double>(optimum.agreeing)), no_columns});
  result.extras.push_back({"finished", optimum.ending == Ending::finished, no_columns});
  return result;
}

}  // namespace qpn
