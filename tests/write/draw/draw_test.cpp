#include <pugixml.hpp>

#include "../emit/opened.hpp"
#include "write/draw/chart.hpp"
#include "write/draw/graphviz.hpp"

using namespace qpn;
using namespace qpn::test;

namespace {

/// A picture, which must be well-formed XML.
struct Svg : pugi::xml_document {
  explicit Svg(const std::string& text) {
    REQUIRE(load_string(text.c_str()));
    REQUIRE(text.find("nan") == std::string::npos);
  }

  [[nodiscard]] std::size_t count(const char* path) const { return select_nodes(path).size(); }
  /// How many of its texts are exactly this.
  [[nodiscard]] std::size_t says(const std::string& text) const {
    std::size_t found = 0;
    for (const pugi::xpath_node& node : select_nodes("//text"))
      found += pugi::xpath_query(".").evaluate_string(node) == text ? 1 : 0;
    return found;
  }
};

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// The chart of all the queries in a program.
std::string charted(const std::string& program) {
  Opened session(program);
  std::vector<Result> results;
  for (const auto& command : session.file().commands)
    session.runner.run(command, [&](Result result) { results.push_back(std::move(result)); });
  session.checked("zero");
  return chart(results, PictureFormat::svg);
}

const std::string awkward = R"(<a & "b"> \ 5% x_1 θ)";
const std::string awkward_net = "var `" + awkward + "` : {\"</text>\", b}; net n : |- `" + awkward + "` { `" +
                                awkward + "` ~ cpt [0.25, 0.75]; }";

}  // namespace

TEST_CASE("a proof-net's picture has each link, with the formula tree dashed") {
  Opened session(read_file("examples/bell.qpn"));
  const Svg picture(draw(session.component("chsh"), Stage::normal, PictureFormat::svg));
  CHECK(picture.count("//rect[@stroke]") == 5);
  CHECK(picture.says("cut") == 3);
  CHECK(picture.says("ax") == 2);
  CHECK(picture.says("c") == 2);
  CHECK(picture.count("//path[@stroke-dasharray]") == 9);
  CHECK(has(draw(session.component("chsh"), Stage::core, PictureFormat::dot), "style=dashed"));
}

TEST_CASE("a QBN's picture shades hidden variables and labels quantum edges") {
  Opened session("var A : bit; net n : |- A { H = flip(0.5); p = rx(H, zero()); A = measure(p); }");
  const Svg picture(draw(session.component(), Stage::qbn, PictureFormat::svg));
  CHECK(picture.count("//ellipse") == 4);
  CHECK(picture.count("//ellipse[@fill='#c8c8c8']") == 1);
  CHECK(picture.says("p") == 1);
}

TEST_CASE("a cycle is highlighted") {
  Opened session("var A, B : bit; net loop : |- A { A ~ value not B; B ~ value A; }");
  const Component& loop = *session.program.cyclic_nets().at(0);
  CHECK(Svg(draw(loop, Stage::qbn, PictureFormat::svg)).count("//path[@stroke='#ffe600']") >=
        loop.cycle.size());
}

TEST_CASE("names and labels stay text") {
  Opened session(awkward_net);
  CHECK(Svg(draw(session.component(), Stage::qbn, PictureFormat::svg)).says(awkward) == 1);
  CHECK(has(draw(session.component(), Stage::qbn, PictureFormat::dot),
            R"("&lt;a &amp; &quot;b&quot;&gt; \\ 5% x_1 θ")"));
  CHECK(has(draw(session.component(), Stage::qbn, PictureFormat::tikz),
            R"(5\textup{\%}\ x\textup{\_}1\ $\theta$)"));
  CHECK_FALSE(has(steps_page(session.component()), "<a "));
  CHECK(Svg(charted(awkward_net + "query n;")).says(awkward + " = </text>") == 1);
  CHECK(Svg(charted(awkward_net + "query n : marginals();")).says("</text>") == 1);
}

TEST_CASE("the page of steps has a picture for each step and one for the normal form") {
  Opened session(read_file("examples/bell.qpn"));
  Reduction reduction(unroll(session.component("chsh")));
  std::size_t steps = 0;
  while (reduction.step()) ++steps;
  const std::string page = steps_page(session.component("chsh"));
  CHECK(has(page, "id=\"step" + std::to_string(steps) + "\""));
  CHECK_FALSE(has(page, "step" + std::to_string(steps + 1) + "\""));
}

TEST_CASE("each kind of result has its chart") {
  const Svg bars(charted("query flip(0.25);"));
  const pugi::xpath_node_set drawn = bars.select_nodes("//rect[@fill='#4c86c6']/@width");
  CHECK(drawn[0].attribute().as_double() / drawn[1].attribute().as_double() ==
        doctest::Approx(3).epsilon(0.01));

  const Svg plot(charted("for p in linspace(0, 1, 5) { query flip(p) : P(X); }"));
  CHECK(plot.count("//ellipse") == 10);
  CHECK(plot.says("p") == 1);
  CHECK(plot.says("X = 1") == 1);
  CHECK(Svg(charted("for p in 0..3 { query zero : 0; }")).count("//ellipse") == 3);

  const Svg heat(charted("var q : qubit; net n : |- q { q = s(plus()); } query n : state(q);"));
  CHECK(heat.says("imaginary part") == 1);
  CHECK(heat.says("-0.5") == 2);
}

TEST_CASE("a chart writes no tiny number as 0") {
  const std::string coins = "var X : bit; net n : |- X[0..2000] { X[0..2000] = flip(0.5); }";
  CHECK(Svg(charted(coins + "query n : P(X[0..2000] = [0 for i in 0..2000]);")).says("8.70981e-603") == 1);
  CHECK(Svg(charted("query flip(0.5) : diag([1, 3e-20]);")).says("3e-20") == 1);
}

TEST_CASE("an axis is logarithmic where the values span decades") {
  const Svg decades(charted("for p in [1e-4, 1e-3, 1e-2, 1e-1] { query flip(p) : P(X = 1)^2; }"));
  const auto dots = decades.select_nodes("//ellipse");
  for (const auto* axis : {"cx", "cy"}) {
    const auto step = [&](std::size_t i) {
      return dots[i + 1].node().attribute(axis).as_double() - dots[i].node().attribute(axis).as_double();
    };
    CHECK(step(0) == doctest::Approx(step(2)).epsilon(0.01));
  }
  CHECK(decades.says("1e-8") == 1);
  CHECK(Svg(charted("for p in linspace(0.001, 1, 30) { query flip(p) : P(X = 1); }")).says("0.6") == 2);
  CHECK(Svg(charted("query zero : [1, 1e-3, 1e-6, 1e-9, 0];")).says("1e-4") == 1);
}

TEST_CASE("the queries of one loop share a plot, and those of two loops do not") {
  const std::string first = "query flip(p) : P(X = 1);", second = "query flip(p) : H(X);",
                    loop = "for p in [0.2, 0.4] { ";
  const Svg shared(charted(loop + first + second + "}"));
  CHECK((shared.says("p") == 1 && shared.says("flip : H(X)") == 1 && shared.count("//ellipse") == 4));
  CHECK(Svg(charted(loop + first + "}" + loop + second + "}")).says("p") == 2);
}

TEST_CASE("curves are told apart by the arguments that stay the same") {
  const Svg plot(charted(R"(var X : bit; net coin(shares, p) : |- X { X = flip(shares[1] * p); }
      for p in [0.2, 0.4] { query coin([0, 1], p) : P(X = 1); query coin([0, 2], p) : P(X = 1); })"));
  CHECK(plot.says("coin([0, 1], …) : P(X = 1)") == 1);
  CHECK(plot.says("coin([0, 2], …) : P(X = 1)") == 1);
}

TEST_CASE("what is too large to draw is refused") {
  Opened session("var q, r : qubit; net long : q |- r { for i in 0..2000 { q = h(q); } r = q; }");
  CHECK(refusal([&] { draw(session.component(), Stage::normal, PictureFormat::svg); }) == Code::limit);
  CHECK(refusal([&] { draw(session.component(), Stage::qbn, PictureFormat::dot); }) == Code::limit);
  CHECK(refusal([&] { steps_page(session.component()); }) == Code::limit);
  CHECK(refusal([] { charted("query uniform(2000);"); }) == Code::limit);
}

TEST_CASE("Graphviz may be missing, or too slow") {
  CHECK_THROWS_WITH_AS(drawing::run_dot("digraph {}", {.program = "no-such-dot"}),
                       doctest::Contains("not on the PATH"), Error);
  std::string tangle = "digraph {";
  for (int i = 0; i < 5000; ++i)
    tangle += std::to_string(i % 499) + " -> " + std::to_string(i * i % 503) + ";";
  CHECK_THROWS_WITH_AS(drawing::run_dot(tangle + "}", {.patience = {}}), doctest::Contains("found no layout"),
                       Error);
}
