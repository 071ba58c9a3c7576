#include "qpn/workspace.hpp"

#include <doctest/doctest.h>

namespace qpn {
namespace {

double number_of(Workspace& workspace, const std::string& text) {
  return workspace.enter(text).at(0).number();
}

TEST_CASE("a redefinition reaches its users, and leaves the current net current") {
  Workspace workspace;
  workspace.enter(
      "const p = 0.25; var X : bit; net coin : |- X { X = flip(p); } net sure : |- X { X = flip(1); }");
  const auto before = workspace.net("coin");
  CHECK(number_of(workspace, "const p = 0.5; query coin : P(X = 1);") == 0.5);
  CHECK(workspace.net().title() == "sure");
  CHECK(before.query("P(X = 1)").number() == 0.25);
  CHECK(number_of(workspace, "const p = 0.75; net again : |- X { X = coin(); } query again : P(X = 1);") ==
        0.75);
}

TEST_CASE("a change that fails changes nothing") {
  Workspace workspace;
  workspace.enter("const p = 0.25; var X : bit; net coin : |- X { X = flip(p); }");
  CHECK_THROWS_WITH_AS(workspace.enter("const p = 7;"), doctest::Contains("nothing was replaced"),
                       ModelError);
  CHECK_THROWS_AS(workspace.enter("const fine = 1; const broken = nothing;"), ModelError);
  CHECK_THROWS_AS(workspace.enter("const twice = 1; const twice = 2;"), ModelError);
  CHECK(number_of(workspace, "P(X = 1)") == 0.25);
  CHECK(workspace.headings() == std::vector<std::string>{"const p = 0.25", "var X : bit", "net coin : |- X"});
  CHECK(workspace.forget("p") == std::vector<std::string>{"p", "coin"});
  CHECK(!workspace.has_current_net());
}

}  // namespace
}  // namespace qpn
