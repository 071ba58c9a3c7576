#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>
#include <random>

#include "base/limits.hpp"
#include "base/loader.hpp"
#include "base/stack.hpp"
#include "parsed.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

/// Each mistake as a line of mistakes.txt has it.
std::string describe(const Parsed& parsed) {
  std::string text;
  for (const auto& diagnostic : parsed.diagnostics.all()) {
    const auto [line, column] = parsed.file.position(diagnostic.span.begin);
    text += fmt::format("> {}:{} {}: {}", line, column, name_of(diagnostic.code), diagnostic.message);
    for (const auto& hint : diagnostic.hints) text += " (" + hint + ")";
    if (const auto& fix = diagnostic.fix)
      text += fmt::format(" [{}|{}]", parsed.text(fix->span),
                          fix->replacement.substr(fix->replacement.starts_with('\n')));
    text += "\n";
  }
  return text;
}

void check_limit(const std::string& before, std::string_view open, std::string_view close,
                 const std::string& after) {
  const auto nest = [&](std::size_t depth) {
    const auto core = before.ends_with('{') ? "" : "x";
    return Parsed(before + repeated(open, depth) + core + repeated(close, depth) + after);
  };
  CAPTURE(open);
  CHECK(describe(nest(limits::nesting - 100)).empty());
  const auto deep = nest(limits::nesting + 100);
  REQUIRE(deep.diagnostics.all().size() == 1);
  CHECK(deep.diagnostics.all()[0].code == Code::limit);
}

}  // namespace

TEST_CASE("each program of mistakes.txt gives the messages under it") {
  std::ifstream lines("tests/syntax/mistakes.txt");
  REQUIRE(lines);
  std::string program;
  std::string expected;
  for (std::string line; std::getline(lines, line) || !program.empty();) {
    if (lines && !line.empty()) {
      (line.starts_with("> ") ? expected : program) += line + "\n";
      continue;
    }
    CHECK_MESSAGE(describe(Parsed(program)) == expected, program);
    program.clear();
    expected.clear();
  }
}

TEST_CASE("a file in another encoding gives one message") {
  CHECK(describe(Parsed(std::string("\xFF\xFEv\0a\0r\0", 8))) ==
        "> 1:1 syntax: this file is not UTF-8 text; it looks like UTF-16 (save it as UTF-8)\n");
  CHECK(describe(Parsed("// caf\xE9\nconst \xE9 = 1;")) ==
        "> 1:7 syntax: this file is not UTF-8 text: it holds the byte 0xE9 (save it as UTF-8)\n");
}

TEST_CASE("a broken declaration keeps its names and its good statements") {
  const Parsed parsed("var A, B : ;\nnet n : |- A { A = ; B = f(); }\nimport 3 as m;\nconst c = 1;");
  CHECK(parsed.at<Broken>(0).names.size() == 2);
  CHECK(parsed.at<Broken>(1).names.at(0).text == Symbol("n"));
  CHECK(std::get<Block>(std::get<Net>(parsed.at<Broken>(1).remains.at(0).node).body).size() == 1);
  CHECK(parsed.at<Broken>(2).names.at(0).text == Symbol("m"));
  CHECK(parsed.at<Const>(3).name.text == Symbol("c"));
}

TEST_CASE("nesting of every kind has a limit") {
  // The library's entry points parse on this stack.
  on_deep_stack([] {
    check_limit("const a = ", "(", ")", ";");
    check_limit("const a = ", "[", "]", ";");
    check_limit("const a = ", "f(", ")", ";");
    check_limit("const a = ", "-", "", ";");
    check_limit("const a = ", "2^", "", ";");
    check_limit("const a = ", "", "[0]", ";");
    check_limit("const a = ", "if c then ", " else 1", ";");
    check_limit("const a = ", "1 + if c then 1 else ", "", ";");
    check_limit("const a = ", "match x { _ => ", "}", ";");
    check_limit("net n : |- ", "(", ")", "{}");
    check_limit("net n : |- {", "if c {", "}", "}");
    check_limit("for i in l {", "for i in l {", "}", "}");
  });
}

TEST_CASE("losing one token breaks no more than its surroundings") {
  const Parsed whole(read_file("tests/syntax/sample.qpn"));
  REQUIRE(whole.diagnostics.empty());
  for (const auto& token : tokenize(whole.file)) {
    const Parsed damaged(std::string(whole.file.text()).replace(token.span.begin, token.text.size(), " "));
    INFO(token.text, " at line ", whole.file.position(token.span.begin).line, "\n", describe(damaged));
    CHECK(damaged.diagnostics.all().size() <= 1);
    CHECK(damaged.module.declarations.size() + 2 >= whole.module.declarations.size());
  }
}

TEST_CASE("any run of tokens parses to the end") {
  const Parsed sample(read_file("tests/syntax/sample.qpn"));
  const auto tokens = tokenize(sample.file);
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string text;
    for (int run = 0; run < 8; ++run)
      for (auto at = random() % tokens.size(), end = std::min(at + random() % 9, tokens.size()); at < end;
           ++at)
        text.append(tokens[at].text).append(random() % 8 == 0 ? "\n" : " ");
    const Parsed parsed(text);
    for (const auto& diagnostic : parsed.diagnostics.all())
      CHECK_MESSAGE((diagnostic.span.begin <= diagnostic.span.end && diagnostic.span.end <= text.size()),
                    text);
  }
}

}  // namespace qpn::syntax
