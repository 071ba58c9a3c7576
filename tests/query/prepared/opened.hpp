#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "api/session.hpp"
#include "language/trace/recording.hpp"

namespace qpn::traced_tests {

using Numbers = std::vector<Complex>;

inline Numbers numbers_of(const Result& result) {
  Numbers numbers;
  for (std::size_t i = 0; i < result.values.size(); ++i)
    for (const auto number : tracing::numbers_in(result.values.at(i))) numbers.push_back(number);
  return numbers;
}

/// A program that is given as text.
struct Opened : Session {
  explicit Opened(const std::string& text)
      : Session(
            {.program = {.loader = [text](const std::string&) { return text; }}, .engine = {.threads = 1}}) {
    open("test.qpn");
    REQUIRE_MESSAGE(diagnostics.empty(), (diagnostics.empty() ? "" : diagnostics.all()[0].message));
  }

  Numbers numbers(const std::string& subject, const std::string& query) {
    return numbers_of(ask(net(subject), query));
  }

  std::vector<Result> run() {
    std::vector<Result> results;
    for (const auto& command : file().commands)
      runner.run(command, [&](Result result) { results.push_back(std::move(result)); });
    return results;
  }
};

inline double largest_difference(const Numbers& a, const Numbers& b) {
  REQUIRE(a.size() == b.size());
  return distance(Matrix(1, a.size(), a), Matrix(1, b.size(), b));
}

}  // namespace qpn::traced_tests
