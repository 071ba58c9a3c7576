#include <algorithm>

#include "compiled.hpp"

namespace qpn {
namespace {

const std::string declared_names = "var A, B, X : bit; var q, r : qubit;\n";

std::string errors_of(const std::string& text) { return Compiled(declared_names + text).errors(); }

TEST_CASE("a box reads just the names that its expression reaches, the first slowest") {
  Compiled compiled(declared_names +
                    "net n(k) : A, B |- X { X ~ cpt if k then [1 - A / 4, A / 4] else [B, 1 - B]; }");
  const auto& net = compiled.net("n(1)")->qbn();
  REQUIRE(net.nodes.size() == 1);
  REQUIRE(net.nodes[0].input_count == 1);
  CHECK(net.names[static_cast<std::size_t>(net.inputs_of(net.nodes[0])[0])].name.text() == "A");
  CHECK(std::get<Probabilities>(net.nodes[0].table->entries).values == std::vector{1.0, 0.0, 0.75, 0.25});
}

TEST_CASE("a net is checked once for each list of arguments") {
  Compiled compiled(declared_names + "net n(k) : |- X[0..k] { X[0..k] = flip(1/2); }");
  CHECK(compiled.net("n(3)") == compiled.net("n(1 + 2)"));
  CHECK(compiled.net("n(3)")->qbn().nodes.size() == 3);
  CHECK(compiled.net("n(4)")->title() == "n(4)");
}

TEST_CASE("a wide statement is split into small boxes") {
  Compiled compiled(declared_names + "net n : X[0..100] |- A { A = sum(X[0..100]) >= 2; }");
  for (const auto& node : compiled.net("n")->qbn().nodes) CHECK(node.table->shape.rows() <= 1024);
}

TEST_CASE("branches are joined by one box for each classical name that they bind") {
  Compiled compiled(declared_names + "net n : X |- A { if X { A = flip(0.1); } else { A = flip(0.2); } }");
  const auto& nodes = compiled.net("n")->qbn().nodes;
  CHECK(std::ranges::count_if(nodes, [](const Qbn::Node& node) { return node.table->is_join; }) == 1);
}

TEST_CASE("each mistake in a body is marked once") {
  CHECK(errors_of("net n : |- A { A = B; B = flip(0); }").empty());
  CHECK(errors_of("net n : q |- A * B { A = measure(q); B = measure(q); }") == "linearity: q");
  CHECK(errors_of("net n : |- A { for i in 0..9 { A ~ cpt [1, 1]; } }") == "qcpt: [1, 1]");
  CHECK(errors_of("net n : |- A * B { A = flip(0); }") == "unbound: B");
  CHECK(errors_of("net n : |- A { A = zero(); }") == "sort: A");
  CHECK(errors_of("net n : X |- A { if X { A = flip(0); } }") == "control: A");
}

TEST_CASE("a table that must take too long is refused from its first rows") {
  Compiled compiled(declared_names + "box b(n) : X[0..n] |- A = value [X[0] for i in 0..4][0];");
  CHECK_THROWS(compiled.net("b(24)"));
  CHECK(compiled.errors().starts_with("limit"));
}

TEST_CASE("an argument with millions of values is refused from a sample, and one with few is not") {
  const std::string net = "var K, L : 0..2048; net n : K, L |- A { A = flip(";
  const Compiled many(declared_names + net + "(K * 2048 + L) / 2^22); }");
  REQUIRE(!many.diagnostics.empty());
  CHECK(many.diagnostics.all()[0].message.find("more than 1048576 different values") != std::string::npos);
  CHECK(errors_of("net n : X[0..30] |- A { A = flip(sum(X[0..30]) / 30); }").empty());
}

}  // namespace
}  // namespace qpn
