#include "read/records/reader.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <random>

#include "read/records/observations.hpp"

namespace qpn {
namespace {

/// The positions of each record's labels, with `_` for an unobserved one; or the error.
std::string observed(std::string_view text) {
  const std::vector<Variable> names{
      {Name(Symbol("Dose")), Sort::range(0, 3)},
      {Name(Symbol("Area")), Sort::of({Label("EU"), Label("NA"), Label("Île, nord"), Label("0.50")})},
      {Name(Symbol("S"), std::vector{0, 1}), Sort()},
      {Name(Symbol("Case")), Sort::of({Label("ab"), Label("AB")})}};
  try {
    const auto table = RecordReader("a.csv", bytes_of(text), nullptr).next();
    const auto found = observations_of(table, names, {{NameId(0)}});
    std::string result;
    for (std::size_t row = 0; row < table.size(); ++row) {
      for (const auto value : found.row(row))
        result += value == Observations::unobserved ? "_" : std::to_string(value);
      result += ' ';
    }
    return result;
  } catch (const Error& error) {
    return fmt::format("{}; {}", error.what(), fmt::join(error.diagnostic.hints, ""));
  }
}

bool fails_with(std::string_view text, std::string_view part) {
  return observed(text).find(part) != std::string::npos;
}

TEST_CASE("a file as people save it reads as a clean one") {
  for (const auto* text : {
           "Dose,Area,\"S[0, 1]\"\n0,EU,1\n2,NA,\n",
           "\uFEFFDose,Area,S[0,1]\r\n0,EU,1\r\n2,NA,?",
           "Dose,Area,S[0, 1]\r0,EU,1\r2,NA,NaN\r",
           "sep=;\nDose;Area;S[0, 1]\n0,0;EU;1,0\n2;NA;NA\n;;\n\n",
           "Visits, March\n\n dose \t AREA\ts[0,1]\n0\teu\tTRUE\n\n2\tna\t\n",
           "id,Dose,Area,S[0,1],mass\n-,(mg),,,kg\n1,0,EU,1,70\n2,2,NA,,NA\n",
           "Visits,,,\n,,,\n,Dose,Area,\"S[0, 1]\"\n0,0.0, \"EU\" ,1.0\n1,2.0,\"NA\",\"\"\n",
           "note,Dose,Area,\"S[0, 1]\"\n\"a \"\"b\"\",\nc\",0,EU,1\n\"\",2,NA\xC2\xA0,\n",
       })
    CHECK_MESSAGE(observed(text) == "001 21_ ", text);
  CHECK(observed("Area\n\"île, Nord\"\n.5\n\"\"\nEU\n\"\"\n") == "2 3 _ 0 ");
  CHECK(observed("case,Case\nx,AB\nx,ab\n") == "1 0 ");
  CHECK(observed("Dose,Area\n").empty());
  CHECK(observed("id,Area\nx,\n2,EU\n") == "_ 0 ");
  CHECK(observed("id,Area\n-,EU\n2,NA\n") == "0 1 ");
}

TEST_CASE("what cannot be read is an error with its line") {
  CHECK(fails_with("n,Area\n\"a\nb\",EU\n\n1,EUU\n", "`EUU` is not a label of `Area`"));
  CHECK(fails_with("n,Area\n\"a\nb\",EU\n\n1,EUU\n", "on line 5 of `a.csv`; did you mean `EU`?"));
  CHECK(fails_with("Dose,Area\n1,EU\n,EU\n", "cannot be missing, on line 3"));
  CHECK(fails_with("Dose\n1.5\n", "`1.5` is not a label"));
  CHECK(fails_with("Dose,Area\n1,EU\n1\n2,EU\n", "this row has 1 cell, but the header has 2, on line 3"));
  CHECK(fails_with("Dose,Area\n1,1,EU\n2,1,EU\n", "this row has 3 cells, but the header has 2, on line 2"));
  CHECK(fails_with("Dose,Area\n1,\"EU\n2,EU\n", "never closed, on line 2"));
  CHECK(fails_with("Dose,Area\n1,\"E\"U\n", "after its closing quote"));
  CHECK(fails_with("Case\nAb\n", "`Ab` may mean `ab` or `AB`"));
  CHECK(fails_with("Dose,Dose\n1,1\n", "`Dose` has two columns"));
  CHECK(fails_with("x,y\n1,1\n", "no column is a classical name"));
  CHECK(fails_with("\n\n", "is empty, and needs a header"));
  CHECK(fails_with("\xFF\xFE", "is UTF-16"));
}

TEST_CASE("counts") {
  const std::vector<Variable> names{{Name(Symbol("X")), Sort()}};
  const auto counts = [&](std::string_view text) {
    const auto table = RecordReader("a.csv", bytes_of(text), nullptr).next();
    return counts_of(table, observations_of(table, names, {}));
  };
  CHECK(counts("X;Count\n0;2,5\n1;1e3\n") == std::vector{2.5, 1000.0});
  CHECK(counts("X;count\n0;1.200\n1;2.500\n") == std::vector{1.2, 2.5});
  CHECK(counts("X;count\n0;1.125\n1;0.5\n1;3\n") == std::vector{1.125, 0.5, 3.0});
  CHECK_THROWS_WITH(counts("X;count\n0;800\n1;1.200\n"),
                    "the point in `1.200` may be decimal, or may group thousands, on line 3 of `a.csv`");
  CHECK(counts("X\n0\n") == std::vector{1.0});
  CHECK_THROWS_WITH(counts("X,count\n0,-1\n"), "a count cannot be negative, on line 2 of `a.csv`");
  CHECK_THROWS_WITH(counts("X,count\n0,\n"),
                    "the column `count` needs a number, but has an empty cell, on line 2 of `a.csv`");
}

TEST_CASE("texts that differ in one byte, or only in length, have their own numbers") {
  std::vector<std::string> texts;
  for (std::size_t size = 0; size < 20; ++size) {
    for (std::size_t at = 0; at <= size; ++at) {
      auto& text = texts.emplace_back(size, '\0');
      if (at < size) text[at] = '\xFF';
    }
  }
  TextSet set;
  for (std::size_t at = 0; at < 2 * texts.size(); ++at)
    CHECK(set.number_of(texts[at % texts.size()]) == at % texts.size());
  for (std::size_t at = 0; at < texts.size(); ++at) {
    const std::string padded = texts[at] + std::string(TextSet::padded_size, 'x');
    CHECK(set.number_of_padded({padded.data(), texts[at].size()}) == at);
  }
  CHECK((set.texts() == texts));
}

TEST_CASE("rows without quotes are split, whatever their length") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat.
  for (const char delimiter : {',', ';', '\t'}) {
    // These bytes are a bit away from a delimiter.
    const std::string letters{'a', static_cast<char>(delimiter ^ 0x80), static_cast<char>(delimiter ^ 1)};
    std::vector<std::vector<std::string>> rows;
    std::string text;
    for (std::size_t length = 0; length < 200; ++length) {
      auto& row = rows.emplace_back(1, "x");
      for (std::size_t at = 0; at < length; ++at)
        random() % 3 == 0 ? void(row.emplace_back()) : row.back().push_back(letters[random() % 3]);
      const std::string padding = std::array{"", "", " ", "\xC2\xA0"}[random() % 4];
      text += fmt::format("{}{}", fmt::join(row, padding + delimiter), length % 2 == 0 ? "\n" : "\r\n");
    }
    CsvScanner scanner(bytes_of(text), delimiter);
    for (const auto& row : rows) {
      REQUIRE(scanner.next());
      CHECK(std::ranges::equal(scanner.cells(), row));
    }
    CHECK(!scanner.next());
  }
}

TEST_CASE("random cells come back, across the ends of buffers and blocks") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat.
  std::vector<std::string> cells;
  std::string text = "a,b\r\n";
  while (text.size() < 400'000) {
    for (const auto* end : {",", "\r\n"}) {
      std::string cell = "<", written = "\"<";
      for (auto length = random() % 200; length > 0; --length) {
        cell += "x\",\n\r;"[random() % 6];
        written.append(cell.back() == '"' ? 2 : 1, cell.back());
      }
      cells.push_back(cell + ">");
      text += written + ">\"" + end;
    }
  }
  RecordReader reader("a.csv", bytes_of(text), nullptr);
  std::vector<std::string> read;
  for (auto block = reader.next(100); block.size() > 0; block = reader.next(100))
    for (std::size_t cell = 0; cell < 2 * block.size(); ++cell)
      read.push_back(block.text(cell / 2, cell % 2));
  CHECK((read == cells));
}

}  // namespace
}  // namespace qpn
