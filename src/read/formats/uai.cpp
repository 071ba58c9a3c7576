#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "read/formats/network_builder.hpp"

namespace qpn::formats {
namespace {

/// Comments are lines that start with `c`, as in the DIMACS formats, or with `//` or `%`; `#` ends any line.
Scanner& past_comments(Scanner& in) {
  while (in.peek() == 'c' || in.peek() == 'C' || in.peek() == '%' || in.rest().starts_with("//"))
    in.skip_line();
  return in;
}

struct Scope {
  /// The parents, and then the child.
  std::vector<std::uint32_t> variables;
  Span span;
};

Scope read_scope(Scanner& in, std::uint32_t variable_count) {
  const auto start = past_comments(in).here();
  Scope scope;
  for (auto left = past_comments(in).count("the size of a scope"); left > 0; --left) {
    const auto place = past_comments(in).here();
    scope.variables.push_back(past_comments(in).count("the number of a variable"));
    if (scope.variables.back() >= variable_count)
      throw Error(Code::import, in.since(place),
                  fmt::format("there is no variable {}: the file has {}, counted from 0",
                              scope.variables.back(), variable_count));
  }
  scope.span = in.since(start);
  if (scope.variables.empty()) throw Error(Code::import, scope.span, "this scope has no variable");
  return scope;
}

/// aGrUM lets the first parent of a table vary fastest, against the format. Its files do not name it, but
/// each of their scopes ends in three spaces and a comment with the variable's name, as no other writer's do.
bool is_from_agrum(const SourceFile& file, std::span<const Scope> scopes, NetworkBuilder& network) {
  const auto wide =
      std::ranges::find_if(scopes, [](const Scope& scope) { return scope.variables.size() > 2; });
  if (wide == scopes.end()) return false;
  const auto all_end = [&](const auto& fits) {
    return std::ranges::all_of(scopes,
                               [&](const Scope& scope) { return fits(file.text().substr(scope.span.end)); });
  };
  if (all_end([](std::string_view end) { return end.starts_with("   # "); })) {
    network.add_remark(
        remark(Severity::note, wide->span,
               "this file is laid out as aGrUM writes, so the first parent of each table varies "
               "fastest; without the comments after its scopes, the last would"));
    return true;
  }
  if (all_end([](std::string_view end) {
        return end.substr(std::min(end.find_first_not_of(" \t"), end.size())).starts_with('#');
      }))
    network.add_remark(
        remark(Severity::warning, wide->span,
               "the last parent of each table varies fastest, as the format has it; if aGrUM wrote "
               "this file before it was edited, it meant the first, so save BIF from it instead"));
  return false;
}

}  // namespace

Network read_uai(const SourceFile& file) {
  Scanner in(file, Comments::hash);
  if (const auto type = past_comments(in).here(); in.accept("MARKOV"))
    throw unsupported(in.since(type), "UAI files of type MARKOV")
        .hint("only those of type BAYES are Bayesian networks");
  if (!in.accept("BAYES")) in.fail("`BAYES`");

  NetworkBuilder builder;
  const auto variable_count = past_comments(in).count("the number of variables");
  for (std::uint32_t variable = 0; variable < variable_count; ++variable) {
    const auto start = past_comments(in).here();
    const auto size = past_comments(in).count("a number of states");
    builder.declare({fmt::format("V[{}]", variable), in.since(start)}, size);
  }
  std::vector<Scope> scopes;
  for (auto left = past_comments(in).count("the number of tables"); left > 0; --left)
    scopes.push_back(read_scope(in, variable_count));

  const bool first_fastest = is_from_agrum(file, scopes, builder);
  for (auto& [variables, span] : scopes) {
    const auto child = variables.back();
    variables.pop_back();
    if (first_fastest) std::ranges::reverse(variables);
    builder.open_table(child, std::move(variables), span);
    const auto start = past_comments(in).here();
    std::vector<double> values;
    for (auto left = past_comments(in).count("the size of a table"); left > 0; --left)
      values.push_back(past_comments(in).number());
    builder.set_all(std::move(values), Child::fastest, in.since(start));
  }
  if (!past_comments(in).at_end()) in.fail("nothing after the last table");
  auto network = std::move(builder).finish(file);
  network.numbered = true;
  return network;
}

std::vector<Observation> read_uai_evidence(const SourceFile& file) {
  Scanner in(file, Comments::hash);
  std::size_t numbers = 0;
  for (auto ahead = in; !past_comments(ahead).at_end(); ++numbers) ahead.count("a whole number");
  if (numbers == 0)
    throw Error(Code::import, in.here(), "this evidence file is empty")
        .hint("for no observations, write `0`");

  const auto start = past_comments(in).here();
  auto count = past_comments(in).count("the number of observations");
  // Until 2014 a file began with its number of cases, which makes the count of numbers even.
  if (count == 1 && numbers % 2 == 0) {
    count = past_comments(in).count("the number of observations");
    --numbers;
  }
  if (numbers - 1 != std::size_t{2} * count)
    throw Error(Code::import, in.since(start),
                fmt::format("this announces {}, but {} follow", counted(count, "observation"),
                            counted(numbers - 1, "number")))
        .hint("an evidence file holds one case: a count, then that many pairs of a variable and its state");

  std::vector<Observation> observations(count);
  for (auto& observation : observations) {
    const auto place = past_comments(in).here();
    observation = {past_comments(in).count("a variable"), past_comments(in).count("a state"),
                   in.since(place)};
  }
  return observations;
}

}  // namespace qpn::formats
