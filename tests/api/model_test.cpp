#include "qpn/model.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

namespace qpn {
namespace {

constexpr auto laboratory = R"(
var X, M : bit; var W : {sun, rain}; var q : qubit;
box source(rho) : |- q = state rho;
box weather(p, w) : |- W = cpt if w == sun then p else [0, 1];
net lab(net S) : |- M { M = measure(S()); }
net coin(p) : |- X { X = flip(p); }
)";

const Data& member(const Data::Members& members, const std::string& name) {
  for (const auto& each : members)
    if (each.name == name) return each.data;
  throw std::out_of_range(name);
}

TEST_CASE("values and nets are passed as arguments") {
  const auto model = Model::parse(laboratory);
  const Eigen::Matrix2d rho = Eigen::Vector2d(0.3, 0.7).asDiagonal();
  CHECK(model.net("lab", {model.net("source", {rho})}).query("P(M = 1)").number() == doctest::Approx(0.7));
  CHECK(model.net("lab", {Model::parse("import std.states;").net("one")}).query("P(M = 1)").number() ==
        doctest::Approx(1));
  CHECK(model.net("weather", {std::vector{0.4, 0.6}, "sun"}).query("P(W = sun)").number() ==
        doctest::Approx(0.4));
  CHECK(model.net("coin", {0}).query("P(X = 0)").number() == 1);
  CHECK_THROWS_WITH_AS((void)model.net("lab", {0.5}), doctest::Contains("must be a net"), ModelError);
  CHECK_THROWS_WITH_AS((void)model.net("coin", {1, 2}), doctest::Contains("error[arity]"), ModelError);
  CHECK_THROWS_WITH_AS((void)model.net("coin", {NAN}), doctest::Contains("finite"), ModelError);
}

TEST_CASE("a file's queries and searches run, and one that fails stops only itself") {
  const std::string commands =
      "for p in [0.25, 0.5] { query coin(p) : P(X); }\nmaximize coin(p) : H(X) for p = 0.2 in [0, 1];\n";
  const auto answers = Model::parse(laboratory + commands).run();
  REQUIRE(answers.size() == 3);
  CHECK(std::get<double>(member(answers[1].sweep(), "p").content) == 0.5);
  const auto extras = answers[2].extras();
  CHECK(std::get<double>(member(std::get<Data::Members>(member(extras, "at").content), "p").content) ==
        doctest::Approx(0.5));
  CHECK(formatted(std::span(answers).first(2), "csv") ==
        "p,X,value\n0.25,0,0.75\n0.25,1,0.25\n0.5,0,0.5\n0.5,1,0.5\n");

  std::size_t count = 0;
  CHECK_THROWS_AS(
      Model::parse(laboratory + ("query coin(2);\n" + commands)).run([&](const Answer&) { ++count; }),
      ModelError);
  CHECK(count == 3);
}

TEST_CASE("an answer is an array with labelled axes, which outlives its model") {
  const auto table = Model::parse(laboratory).net("coin(1)").query("P(X == 1 | X)");
  CHECK(table.shape() == std::vector<std::size_t>{2});
  CHECK(std::isnan(table.numbers()[0]));
  CHECK(table.numbers()[1] == 1);
  CHECK(table.values[0].size() == 0);
  const std::vector<RandomVariable> names = table.names;
  CHECK(names == std::vector<RandomVariable>{{"X"}});

  const auto model =
      Model::parse("var X : bit; net coins : |- X[0..2000] { for i in 0..2000 { X[i] = flip(0.5); } }");
  const auto best = model.net().query("map(X[0..2000])");
  CHECK(best.log_number() == doctest::Approx(-2000 * std::numbers::ln2));
  CHECK(best.text().ends_with("with probability 8.70981e-603\n"));
  CHECK(std::get<std::string>(Model::parse(laboratory).evaluate("rain").item().content) == "rain");
}

TEST_CASE("the marginals of records are listed record after record, and are not drawn") {
  const auto net =
      Model::parse("var X : bit; var Y : 0..3; net n : |- X * Y { X = flip(0.5); Y = 2 * X; }").net();
  const Records records{.columns = {{"Y", {"2", "1", ""}}}};
  const auto scored = net.score(records, "marginals(record)");
  REQUIRE(scored.values.size() == 6);
  CHECK(scored.values[0].real() == Eigen::Vector2d(0, 1));
  CHECK(scored.values[3].size() == 0);
  CHECK(scored.values[5].real() == Eigen::Vector3d(0.5, 0, 0.5));
  CHECK_THROWS_WITH_AS(formatted({&scored, 1}, "svg"), doctest::Contains("for each record"), ModelError);
  CHECK_THROWS_WITH_AS((void)net.fit(records, {.seconds = -1}), doctest::Contains("positive"), ModelError);
}

TEST_CASE("mistakes are data") {
  std::vector<Problem> told;
  try {
    (void)Model::parse("var M : bit;\nnet n : |- M { M = mesure(zero()); }\nconst c = d;",
                       {.on_problem = [&](const Problem& each) { told.push_back(each); }});
    FAIL("it has two errors");
  } catch (const ModelError& error) {
    REQUIRE(error.problems().size() == 2);
    const auto& first = error.problems()[0];
    CHECK(first.code == "unbound");
    CHECK(first.place.value().line == 2);
    CHECK(first.place.value().column == 20);
    CHECK(first.place.value().marked == "mesure");
    CHECK(first.fix.value().replacement == "measure");
  }
  CHECK(told.size() == 2);
  CHECK(Model::inspect("no such file.qpn").problems().at(0).code == "import");
}

TEST_CASE("a net is drawn, emitted and reduced") {
  const auto net = Model::load("examples/bell.qpn").net();
  CHECK(net.emit("normal", "dot").find("graph") != std::string::npos);
  CHECK(net.emit("qbn", "json").starts_with("{\"qbn\": "));
  CHECK_THROWS_AS((void)net.emit("normal", "png"), ModelError);
  auto stepper = net.stepper();
  CHECK(!stepper.is_normal());
  while (stepper.step()) continue;
  CHECK(stepper.is_normal());
}

TEST_CASE("a context limits, explains and stops a call") {
  const auto model = Model::parse(laboratory);
  const std::string slow = "sum([sum([i * j for j in 0..1e6]) for i in 0..1e6])";
  CHECK_THROWS_WITH_AS((void)model.evaluate(slow, {.steps = 1000}), doctest::Contains("more than 1000 steps"),
                       ModelError);
  CHECK_THROWS_AS((void)model.evaluate(slow, {.steps = SIZE_MAX, .should_stop = [] { return true; }}),
                  Interrupted);
  const auto net = model.net("coin(0.5)");
  std::vector<std::string> lines;
  CHECK(
      net.query("P(X = 1)", {.explain = [&](const std::string& line) { lines.push_back(line); }}).number() ==
      0.5);
  CHECK(lines.at(0) == "P(X = 1)");
  CHECK_THROWS_WITH_AS(
      (void)net.query("P(X)", {.explain = [&](const std::string&) { (void)net.query("1"); }}),
      doctest::Contains("its own callbacks"), ModelError);
  CHECK(net.query("P(X = 1)").number() == 0.5);
}

}  // namespace
}  // namespace qpn
