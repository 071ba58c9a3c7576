#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/ids.hpp"
#include "base/loader.hpp"
#include "parsed.hpp"
#include "syntax/archive.hpp"
#include "syntax/standard.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

constexpr std::array operator_names = {"or", "xor", "and", "not", "==",  "=",  "!=", "<",
                                       "<=", ">",   ">=",  "~=",  "~",   "..", "+",  "-",
                                       "*",  "/",   "%",   "⊗",   "neg", "^",  "†"};

std::string show(const Expr& expr);

std::string show(const std::vector<Expr>& exprs) {
  std::vector<std::string> parts;
  parts.reserve(exprs.size());
  for (const auto& expr : exprs) parts.push_back(show(expr));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Writes a tree with each operator's extent in braces.
struct Shower {
  std::string operator()(const Number& n) const {
    return n.value.imag() != 0 ? fmt::format("{}i", n.value.imag()) : fmt::format("{}", n.value.real());
  }
  std::string operator()(const NumberRow& n) const {
    return fmt::format("row[{}]", fmt::join(n.values, ", "));
  }
  std::string operator()(const String& n) const { return "'" + n.label.text() + "'"; }
  std::string operator()(const Word& n) const { return std::string(n.text.text()); }
  std::string operator()(const Dirac& n) const { return fmt::format("dirac({}:{})", n.ket, n.bra); }
  std::string operator()(const Parenthesized& n) const { return "(" + show(*n.inner) + ")"; }
  std::string operator()(const Unary& n) const {
    return fmt::format("{{{} {}}}", operator_names[index(n.op)], show(*n.operand));
  }
  std::string operator()(const Chain& n) const {
    auto text = show(n.operands[0]);
    for (std::size_t i = 0; i < n.operators.size(); ++i)
      text += fmt::format(" {} {}", operator_names[index(n.operators[i])], show(n.operands[i + 1]));
    return "{" + text + "}";
  }
  std::string operator()(const Conditional& n) const {
    return fmt::format("{{if {} : {}}}", show(n.conditions), show(n.results));
  }
  std::string operator()(const Match& n) const {
    auto text = "{match " + show(n.subjects);
    for (const auto& row : n.rows) {
      text += ";";
      for (const auto& pattern : row.patterns) text += " " + (pattern.label ? pattern.label->text() : "any");
      text += " => " + show(*row.result);
    }
    return text + "}";
  }
  std::string operator()(const Index& n) const {
    return fmt::format("{}[{}]", show(*n.target), show(n.indices));
  }
  std::string operator()(const Call& n) const {
    std::string rest;
    if (n.form) {
      if (!n.form->conditions.empty()) rest = " | " + show(n.form->conditions);
      for (const auto& group : n.form->later)
        rest += fmt::format("; {} | {}", show(group.items), show(group.conditions));
    }
    return fmt::format("{}({}{})", n.callee.text.text(), show(n.arguments), rest);
  }
  std::string operator()(const List& n) const { return "[" + show(n.items) + "]"; }
  std::string operator()(const Comprehension& n) const {
    auto text = "[" + show(*n.item);
    for (const auto& clause : n.clauses)
      text += fmt::format(" <{}: {}>", clause.variable.text.text(), show(*clause.expr));
    return text + "]";
  }
};

std::string show(const Expr& expr) { return std::visit(Shower(), expr.node); }

std::string show(const Formula& formula) {
  constexpr std::array connectives = {"", " * ", " | ", " -o "};
  std::vector<std::string> parts;
  parts.reserve(formula.operands.size());
  for (const auto& operand : formula.operands) parts.push_back(show(operand));
  const auto indices = formula.name.indices.empty() ? "" : "[" + show(formula.name.indices) + "]";
  const auto text = parts.empty() ? std::string(formula.name.base.text.text()) + indices
                                  : fmt::format("({})", fmt::join(parts, connectives[index(formula.kind)]));
  return text + (formula.dual ? "^" : "");
}

std::string expression(const std::string& text) {
  return show(parse_expression(SourceFile(FileId{1}, "", text)));
}

std::string sequent(const std::string& text) {
  const Parsed parsed("net n : " + text + " {}");
  REQUIRE_MESSAGE(parsed.diagnostics.empty(), text);
  std::string result;
  for (const auto& part : parsed.at<Net>(0).sequent.left) result += show(part) + " ";
  result += "|-";
  for (const auto& part : parsed.at<Net>(0).sequent.right) result += " " + show(part);
  return result;
}

}  // namespace

TEST_CASE("operators bind as the reference says") {
  CHECK(expression("a or b xor c and not d == e..f + g * -h ^ i[0]") ==
        "{a or {b xor {c and {not {d == {e .. {f + {g * {neg {h ^ i[0]}}}}}}}}}}");
  CHECK(expression("a - b + c * d / e % f ⊗ g") == "{a - b + {c * d / e % f ⊗ g}}");
  CHECK(expression("2^3^2") == "{2 ^ {3 ^ 2}}");
  CHECK(expression("2^-1*3") == "{{2 ^ {neg 1}} * 3}");
  CHECK(expression("-M†[1, 2]") == "{neg {† M}[1, 2]}");
  CHECK(expression("not a and b") == "{{not a} and b}");
  CHECK(expression("1 + if a then b else c + 2") == "{1 + {if a : b, {c + 2}}}");
  CHECK(expression("if a then 1 else if b then 2 else 3") == "{if a, b : 1, 2, 3}");
  CHECK(expression("2 * match a, b { t, -1 => 1, _, \"x\" => 2, } + 1") ==
        "{{2 * {match a, b; t -1 => 1; any x => 2}} + 1}");
  CHECK(expression("[i for i in 0..n if i > 1 for j in l]") == "[i <i: {0 .. n}> <: {i > 1}> <j: l>]");
}

TEST_CASE("tokens that depend on their neighbours") {
  CHECK(expression("P(X<1|Y)") == "P({X < 1} | Y)");
  CHECK(expression("P(X <1|N=0)") == "P({X < 1} | {N = 0})");
  CHECK(expression("P(X[0]<-1|Y)") == "P({X[0] < {neg 1}} | Y)");
  CHECK(expression("P(A|-B == 1)") == "P(A | {{neg B} == 1})");
  CHECK(expression("P(A|1>X)") == "P(A | {1 > X})");
  CHECK(expression("E(<0|*M*|+i>)") == "E({dirac(:0) * M * dirac(i:)})");
  CHECK(expression("|0><1| + |-i⟩⟨+-|") == "{dirac(0:1) + dirac(j:+-)}");
  CHECK(expression("5-o-offset") == "{5 - o - offset}");
  CHECK(expression("[0..3, 1., .5, 1e-3, 2.5i, 1..2]") == "[{0 .. 3}, 1, 0.5, 0.001, 2.5i, {1 .. 2}]");
  CHECK(expression("[[1, -2.5,\r\n 3e2,], c[3], S[1, 2]]") == "[row[1, -2.5, 300], c[3], S[1, 2]]");
  CHECK(expression("θ + π + q'' + `Body Temp` + `if` + 温度₁") == "{θ + pi + q'' + Body Temp + if + 温度₁}");
  CHECK(expression(R"(f("a\"\\", /* c */ on, state,) // d)") == R"(f('a"\', on, state))");
}

TEST_CASE("query forms") {
  CHECK(expression("I(A; B, C | X = 0 or Y = 1, Z ~ [1, 2], do(W = t))") ==
        "I(A; B, C | {{X = 0} or {Y = 1}}, {Z ~ row[1, 2]}, do({W = t}))");
  CHECK(expression("marginals();") == "marginals()");
}

TEST_CASE("sequents") {
  CHECK(sequent("A|-B") == "A |- B");
  CHECK(sequent("|-") == "|-");
  CHECK(sequent("X-, o+ |- A-o o -o C * D") == "X^ o |- (A -o o -o (C * D))");
  CHECK(sequent("|- X- -o (A * B)^ * C^^, q[0..n-o]-") == "|- (X^ -o ((A * B)^ * C)) q[{0 .. {n - o}}]^");
  CHECK(sequent("⊢ X⁻ ⊸ (A⁺ ⊗ B)⊥ ⅋ C") == "|- (X^ -o ((A * B)^ | C))");
}

TEST_CASE("declarations") {
  const Parsed parsed(R"(import std.bell; import "a.qasm" as a with depolarize(0.1); /// not a doc
/// First.
///  Second.
box b(net N, n,) : q |- r where q, r : qudit(n), X : 0..n + 1 = kraus [N];
net n : |- X { X, _ ~ instrument k on q; f(X); M = K xor L; if a {} else if b { discard q; } else {} }
proof p : |- X { cut = par; a, b = ax(X); cut(a, cut); c = n(1) : |- Y; conclude b; }
for i in 0..2 { assert n == b(i); solve n(v) : s == 2 for v = 1 in [0, 2], w = 0 { query n; } }
)");
  REQUIRE(parsed.diagnostics.empty());
  CHECK(parsed.at<Import>(0).is_standard);
  CHECK(parsed.text(parsed.at<Import>(1).noise.value().span) == "depolarize(0.1)");
  CHECK(parsed.module.declarations[2].doc == "First.\n Second.");
  CHECK(parsed.module.comments.size() == 3);

  const auto& box = parsed.at<Net>(2);
  CHECK((box.parameters[0].is_net && !box.parameters[1].is_net));
  CHECK(parsed.text(box.where.at(1).sort.span) == "0..n + 1");
  CHECK(std::get<BoxBody>(box.body).kind == BoxKind::kraus);

  const auto& block = std::get<Block>(parsed.at<Net>(3).body);
  CHECK(std::get<BoxStatement>(block[0].node).outputs[1].discards);
  CHECK(show(std::get<Assignment>(block[1].node).values) == "f(X)");
  CHECK(show(std::get<Assignment>(block[2].node).values) == "{K xor L}");
  CHECK(std::get<If>(block[3].node).conditions.size() == 2);
  CHECK(std::get<If>(block[3].node).blocks.size() == 3);

  const auto& links = std::get<std::vector<ProofLink>>(parsed.at<Net>(4).body);
  using enum ProofLink::Kind;
  CHECK(
      (links[0].kind == net && links[1].kind == axiom && links[2].kind == cut && links[4].kind == conclude));
  CHECK(parsed.text(links[3].net->span) == "n(1)");
  CHECK(parsed.text(links[3].renaming->span) == "|- Y");

  const auto& search = std::get<Search>(parsed.at<Sweep>(5).body.at(1).node);
  CHECK(search.goal == Search::Goal::solve);
  CHECK((search.unknowns[0].bounds && !search.unknowns[1].bounds && search.body.size() == 1));
}

TEST_CASE("chains are flat, however long") {
  constexpr std::size_t length = 3000;
  const Parsed parsed(fmt::format("const a = {}1; const b = {}0; net n : |- {}X {{ {}{{}} }}",
                                  repeated("1 + ", length), repeated("if c then 1 else ", length),
                                  repeated("X -o ", length), repeated("if c {} else ", length)));
  REQUIRE(parsed.diagnostics.empty());
  CHECK(parsed.at<Const>(0).value.as<Chain>()->operators.size() == length);
  CHECK(parsed.at<Const>(1).value.as<Conditional>()->conditions.size() == length);
  CHECK(parsed.at<Net>(2).sequent.right[0].operands.size() == length + 1);
  CHECK(std::get<If>(std::get<Block>(parsed.at<Net>(2).body)[0].node).conditions.size() == length);
}

TEST_CASE("an embedded module is its file's tree") {
  Sources sources;
  const auto embedded = load_standard_module("prelude", sources);
  Parsed parsed(read_file("stdlib/prelude.qpn"));
  REQUIRE(embedded);
  const auto& declarations = embedded->declarations;
  CHECK(sources.text(declarations.front().span) == parsed.text(parsed.module.declarations.front().span));
  CHECK(declarations.front().doc == parsed.module.declarations.front().doc);
  CHECK(pack(unpack(pack(parsed.module), FileId{1})) == pack(parsed.module));
  CHECK(!load_standard_module("none", sources));
  // Loaded again, it is another file.
  const auto first_file = declarations.front().span.file;
  CHECK(load_standard_module("prelude", sources)->declarations.front().span.file != first_file);
  CHECK(declarations.front().span.file == first_file);
}

TEST_CASE("trees are compared without their layout") {
  CHECK(
      same_tree(Parsed("const a=[1,2]*x;").module, Parsed("\xEF\xBB\xBF const a = [1, 2] * x ;\r\n").module));
  CHECK(!same_tree(Parsed("const a = x * y;").module, Parsed("const a = y * x;").module));
}

TEST_CASE("identifiers are quoted only where they must be") {
  for (const auto* plain : {"q'", "θ", "state", "größe"}) CHECK(spell_identifier(plain) == plain);
  for (const std::string odd : {"if", "a b", "1x", "_", "π", " a", "q'r", "a⊗b"})
    CHECK(spell_identifier(odd) == "`" + odd + "`");
  CHECK(syntax::spell(Name(Symbol("if"), -3)) == "`if`[-3]");
}

TEST_CASE("entries at a prompt") {
  CHECK(classify_entry("P(A | B)") == Entry::expression);
  CHECK(classify_entry("solve(1)") == Entry::expression);
  CHECK(classify_entry("// nothing") == Entry::declarations);
  CHECK(classify_entry("net n : |- X { X = f(); }") == Entry::declarations);
  CHECK(classify_entry("const a = 1 // one") == Entry::lacks_semicolon);
  for (const auto* text :
       {"1 +", "P(A |", "net n : |- X {", "net n : |- X { X = f()", "const a = [1,", "/* a", "var"})
    CHECK_MESSAGE(classify_entry(text) == Entry::unfinished, std::string(text));
  CHECK(classify_entry("1 + )") == Entry::wrong_expression);
  CHECK(classify_entry("net n : |- X { X = = 1;") == Entry::wrong_declarations);
}

}  // namespace qpn::syntax
