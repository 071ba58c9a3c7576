#include <fmt/format.h>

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

  for (auto& [variables, span] : scopes) {
    const auto child = variables.back();
    variables.pop_back();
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
  if (numbers == 0) return {};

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
