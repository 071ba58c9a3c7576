#include "compiled.hpp"

namespace qpn {
namespace {

/// The value as text, or else the code of its error.
std::string outcome(const std::string& expression, const std::string& declarations = "") {
  Compiled compiled(declarations);
  try {
    return compiled.value(expression).text();
  } catch (const Error& error) {
    return std::string(name_of(error.diagnostic.code));
  }
}

TEST_CASE("operators, in their order of precedence") {
  CHECK(outcome("-2^2 + 7 % -3 * 2") == "-8");
  CHECK(outcome("[1, 2] + [3, 4] / 2") == "[2.5, 4]");
  CHECK(outcome("[[0, 1], [1, 0]] * [1, 2i]") == "[2i, 1]");
  CHECK(outcome("<1| * (|0> + 2 * |1>)") == "2");
  CHECK(outcome("not 0 xor 1 or 0") == "0");
  CHECK(outcome("[1, 2] + [1]") == "value");
  CHECK(outcome("1 / 0") == "value");
  CHECK(outcome("2 and 1") == "value");
}

TEST_CASE("what is not needed is not evaluated") {
  CHECK(outcome("[0 and 1 / 0, 1 or 1 / 0, if 1 then 5 else 1 / 0]") == "[0, 1, 5]");
  CHECK(outcome("match 2, 0 { 1, _ => 1 / 0, _, 0 => 7 }") == "7");
  CHECK(outcome("match 2 { 1 => 0 }") == "value");
  CHECK_THROWS_WITH(Compiled("").value(R"(require(0, "too low", 1 / 0))"), "too low");
}

TEST_CASE("small numbers are near only if they agree in size") {
  CHECK(outcome("[1e-10 ~= 1e-30, 1e-10 ~= 0, 1e-20 ~= 1.0001e-20, 1 ~= 1 + 1e-8]") == "[0, 1, 1, 0]");
  CHECK(outcome("diag([1, 1e-12]) ~= diag([1, 2e-12])") == "0");
}

TEST_CASE("lists, slices and comprehensions") {
  CHECK(outcome("[[1, 2], [3, 4], [5, 6]][1..3, 0]") == "[3, 5]");
  CHECK(outcome("[10 * i + j for i in 1..4 if i != 2 for j in 0..i - 1]") == "[30, 31]");
  CHECK(outcome("[1][1]") == "value");
  CHECK(outcome("0..2^40") == "limit");
  CHECK(outcome("len(1, 2)") == "arity");
}

TEST_CASE("a word is a local, then a constant, then a label") {
  const std::string words = "type T = {a, b, c}; const a = 1; const b = 2; fn f(a) = [a, b, c];";
  CHECK(outcome("f(5)", words) == "[5, 2, c]");
  CHECK(outcome("[a for a in [a + 1]]", words) == "[2]");
  CHECK(outcome("f", words) == "value");
  CHECK(outcome("d", words) == "unbound");
}

TEST_CASE("states") {
  CHECK(outcome(
            "[is_state(x) for x in [|+i>, id(2) / 2, |0> + |1>, diag([2, -1]), [[0.5, 1], [0, 0.5]], 1]]") ==
        "[1, 1, 0, 0, 0, 0]");
}

}  // namespace
}  // namespace qpn
