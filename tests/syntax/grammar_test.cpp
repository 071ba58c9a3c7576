// The compiler follows the grammar's rules for blocks by hand, so nothing else shows that those rules are
// true.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <set>

// The grammar has tokens of these names.
#undef GIVEN
#undef THEN

#include "base/loader.hpp"
#include "parsed.hpp"
#include "syntax/fragment_parser.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

/// The mistakes that the grammar lets through, as its head says, by a part of each message.
constexpr std::array left_to_the_compiler{"cannot be chained",
                                          "only two ends",
                                          "cannot be mixed",
                                          "`=` compares only",
                                          "gives soft evidence",
                                          "is not a query form",
                                          "compared only with",
                                          "this row has",
                                          "is not a sort",
                                          "cannot be a label",
                                          "a filter comes after",
                                          "no indexed formula",
                                          "each step of a `comb`",
                                          "an import takes",
                                          "expected `to`, but found `:`",
                                          "expected `:`, but found `to`",
                                          "a bound has exactly one",
                                          "only a `bound`",
                                          "a constraint is",
                                          "is set twice",
                                          "a label is",
                                          "escape",
                                          "too large"};

bool grammar_accepts(const SourceFile& file) {
  Tokens tokens(file);
  FragmentParser parser(tokens);
  try {
    parser.file();
    return true;
  } catch (const Mismatch&) {
    return false;
  }
}

/// Tells whether the grammar takes the text.
bool compare(const std::string& text) {
  const Parsed parsed(text);
  const bool is_accepted = grammar_accepts(parsed.file);
  if (parsed.diagnostics.empty()) CHECK_MESSAGE(is_accepted, text);
  if (!parsed.diagnostics.empty() && is_accepted) {
    const std::string& message = parsed.diagnostics.all()[0].message;
    const auto is_part = [&](const char* part) { return message.find(part) != std::string::npos; };
    CHECK_MESSAGE(std::ranges::any_of(left_to_the_compiler, is_part), (message + "\n" + text));
  }
  return is_accepted;
}

std::vector<std::string> all_programs() {
  std::vector<std::string> paths;
  for (const auto* folder : {"bench", "examples", "stdlib", "tests"})
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
      if (entry.path().extension() == ".qpn") paths.push_back(entry.path().string());
  std::ranges::sort(paths);
  std::ranges::transform(paths, paths.begin(), [](const std::string& path) { return read_file(path); });
  return paths;
}

/// Compares texts that each differ in one token, or two neighbours, from a declaration of the program.
std::size_t compare_mutants(const std::string& program, std::size_t count,
                            std::span<const std::string_view> words, std::mt19937& random) {
  const Parsed whole(program);
  std::size_t accepted = 0;
  for (; count > 0 && !whole.module.declarations.empty(); --count) {
    const auto& declarations = whole.module.declarations;
    const SourceFile part(FileId{1}, "", whole.text(declarations[random() % declarations.size()].span));
    const auto tokens = tokenize(part);
    const std::size_t at = random() % tokens.size();
    const std::string own(tokens[at].text);
    const std::string other(words[random() % words.size()]);
    const auto& next = tokens[std::min(at + 1, tokens.size() - 1)];
    const auto both = [](std::string_view a, std::string_view b) {
      return std::string(a).append(" ").append(b);
    };
    const std::array changes{std::string(),    other,          both(other, own),
                             both(own, other), both(own, own), both(next.text, own)};
    const std::size_t change = random() % changes.size();
    const std::size_t end = (change + 1 == changes.size() ? next : tokens[at]).span.end;
    const std::size_t begin = tokens[at].span.begin;
    accepted +=
        compare(std::string(part.text()).replace(begin, end - begin, " " + changes[change] + " ")) ? 1 : 0;
  }
  return accepted;
}

}  // namespace

TEST_CASE("the grammar's start rule and the compiler agree on every program, and on mutations of it") {
  const SourceFile sample(FileId{1}, "", read_file("tests/syntax/sample.qpn"));
  std::vector<std::string_view> words;
  for (const auto& token : tokenize(sample))
    if (token.kind != Lexeme::Kind::comment) words.push_back(token.text);
  // Half as they come, which is mostly punctuation, and half with each word once.
  const std::set distinct(words.begin(), words.end());
  for (const auto size = words.size(); words.size() < 2 * size;)
    words.insert(words.end(), distinct.begin(), distinct.end());

  std::mt19937 random(1);
  const auto programs = all_programs();
  CHECK(programs.size() > 100);
  for (const auto& program : programs) {
    compare(program);
    compare_mutants(program, 2, words, random);
  }
  const char* const wanted = std::getenv("QPN_RANDOM_PROGRAMS");
  const std::size_t count = wanted != nullptr ? std::stoul(wanted) : 400;
  const auto accepted = compare_mutants(std::string(sample.text()), count, words, random);
  CHECK((accepted > count / 50 && accepted < count / 2));
}

TEST_CASE("they agree on where an empty statement, an else and each kind of block may stand") {
  const std::array surroundings{"@",
                                "net n : |- { @ }",
                                "net n : |- { if c { @ } }",
                                "net n : |- { if c {} @ }",
                                "proof p : |- { @ }",
                                "for i in l { @ }",
                                "noise m { @ }",
                                "fit n to r for tables { @ }"};
  const std::array parts{";",
                         "",
                         "else {}",
                         "else if c {} else {}",
                         "else {} else {}",
                         "if c {}",
                         "for i in l {}",
                         "const c = 1;",
                         "query n;",
                         "net m : |- {}",
                         "noise m {}",
                         "bound n : e for net N : |- X;",
                         "a = f(b);",
                         "x : f;",
                         "conclude;",
                         "discard q;",
                         "{}"};
  for (const std::string surrounding : surroundings)
    for (const auto* part : parts) compare(std::string(surrounding).replace(surrounding.find('@'), 1, part));
}

}  // namespace qpn::syntax
