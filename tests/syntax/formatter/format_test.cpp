#include "syntax/formatter/format.hpp"

#include <doctest/doctest.h>

#include <random>

#include "base/loader.hpp"
#include "syntax/tokens.hpp"

namespace qpn::formatter {
namespace {

SourceFile source(std::string text) { return {FileId{1}, "test.qpn", std::move(text)}; }

std::string formatted(const std::string& text) {
  Diagnostics diagnostics;
  const auto result = format(source(text), diagnostics);
  REQUIRE_MESSAGE(result, (diagnostics.all().front().message + "\n" + text));
  return result.value_or("");
}

/// The same tokens, with one of `gaps` after each.
std::string respaced(const std::string& text, const std::vector<std::string>& gaps, std::mt19937& random) {
  std::string result;
  const auto file = source(text);
  for (const auto& token : syntax::tokenize(file))
    if (token.kind != syntax::Lexeme::Kind::comment)
      result.append(token.text).append(gaps[random() % gaps.size()]);
  return result;
}

std::vector<std::string> comments_of(const std::string& text) {
  std::vector<std::string> comments;
  const auto file = source(text);
  for (const auto& token : syntax::tokenize(file))
    if (token.kind == syntax::Lexeme::Kind::comment) comments.emplace_back(token.text);
  return comments;
}

const std::vector<std::string> samples = {"tests/syntax/sample.qpn", "tests/syntax/formatter/after.qpn"};

}  // namespace

TEST_CASE("before.qpn becomes after.qpn") {
  CHECK(formatted(read_file("tests/syntax/formatter/before.qpn")) ==
        read_file("tests/syntax/formatter/after.qpn"));
}

TEST_CASE("canonical text stays as it is") {
  for (const auto& path : samples) CHECK(formatted(read_file(path)) == read_file(path));
}

TEST_CASE("spacing makes no difference") {
  std::mt19937 random(1);
  for (const auto& path : samples)
    CHECK(formatted(respaced(read_file(path), {" ", "   ", "\t"}, random)) ==
          formatted(respaced(read_file(path), {" "}, random)));
}

TEST_CASE("comments and line breaks anywhere are kept, and a second pass changes nothing") {
  std::mt19937 random(1);
  for (int round = 0; round < 12; ++round) {
    std::vector<std::string> gaps = {"\n",        "\n\n  ",     "   ",          " // a\n",
                                     " /* b */ ", "\n// c\n\n", " /* d\n e */ "};
    gaps.resize(gaps.size() + round * round, " ");
    for (const auto& path : samples) {
      const auto text = respaced(read_file(path), gaps, random);
      const auto once = formatted(text);
      CHECK(comments_of(once) == comments_of(text));
      CHECK(formatted(once) == once);
    }
  }
}

TEST_CASE("line endings are the file's own") {
  CHECK(formatted("\xEF\xBB\xBF// a \r\nconst a=1;/* b\r\n c */") ==
        "// a\r\nconst a = 1;  /* b\r\n c */\r\n");
  CHECK(formatted("const a=1;\rconst b=2;") == "const a = 1;\nconst b = 2;\n");
  CHECK(formatted("\n\n").empty());
}

TEST_CASE("a file that does not parse is refused") {
  Diagnostics diagnostics;
  CHECK(!format(source("const a = ;"), diagnostics));
  CHECK(diagnostics.all().at(0).code == Code::syntax);
}

}  // namespace qpn::formatter
