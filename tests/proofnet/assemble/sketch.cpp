#include "sketch.hpp"

#include <doctest/doctest.h>

#include <cctype>

namespace qpn::test {

Variable letter(char name) {
  return {Name(Symbol(std::string(1, name))), std::islower(name) != 0 ? Sort::qubit() : Sort()};
}

Sequent postfix(std::string_view text) {
  Sequent sequent;
  std::vector<FormulaId>& stack = sequent.conclusions;
  std::string seen;
  for (const char symbol : text) {
    if (symbol == '-') {
      stack.back() = sequent.formulas.dual(stack.back());
    } else if (symbol == '*' || symbol == '|') {
      const FormulaId right = stack.back();
      stack.pop_back();
      const auto connective = symbol == '*' ? Formulas::Kind::tensor : Formulas::Kind::par;
      stack.back() = sequent.formulas.connect(connective, stack.back(), right);
    } else {
      if (seen.find(symbol) == std::string::npos) {
        seen += symbol;
        sequent.names.push_back(letter(symbol));
      }
      stack.push_back(sequent.formulas.atom(static_cast<NameId>(seen.find(symbol)), Sign::positive));
    }
  }
  return sequent;
}

TablePtr blank_table(std::string_view inputs, std::string_view outputs) {
  Table table;
  for (const char name : inputs) table.shape.add_input(letter(name).sort);
  for (const char name : outputs) table.shape.add_output(letter(name).sort);
  table.entries = Operations{};
  return std::make_shared<const Table>(std::move(table));
}

Sketch::Sketch(std::string_view sequent, std::string title)
    : sequent_(postfix(sequent)), builder_(std::move(title), sequent_, line(0)) {}

std::vector<WireId> Sketch::wires(std::string_view names) {
  std::vector<WireId> found;
  for (const char name : names) {
    if (!wires_.contains(name)) wires_[name] = builder_.wire(letter(name), line(line_));
    found.push_back(wires_[name]);
  }
  return found;
}

std::vector<Use> Sketch::uses(std::string_view names) {
  std::vector<Use> found;
  for (const WireId wire : wires(names)) found.push_back({wire, line(line_)});
  return found;
}

Sketch& Sketch::box(std::string_view outputs, std::string_view inputs, TablePtr table) {
  ++line_;
  builder_.box(table ? std::move(table) : blank_table(inputs, outputs), uses(inputs), wires(outputs),
               line(line_));
  return *this;
}

Sketch& Sketch::call(std::string_view outputs, ComponentPtr callee, std::string_view inputs) {
  ++line_;
  builder_.call(std::move(callee), uses(inputs), wires(outputs), line(line_));
  return *this;
}

Sketch& Sketch::discard(char name) {
  ++line_;
  builder_.discard(uses({&name, 1})[0]);
  return *this;
}

Sketch& Sketch::fed_back(char name) {
  builder_.mark_fed_back(wires({&name, 1})[0]);
  return *this;
}

Built Sketch::finish(Diagnostics& diagnostics) {
  const Span end = line(line_ + 1);
  line_ = 0;
  const std::vector<WireId> inputs = wires(letters(sequent_, sequent_.inputs()));
  const std::vector<Use> outputs = uses(letters(sequent_, sequent_.outputs()));
  return std::move(builder_).finish(inputs, outputs, diagnostics, end);
}

ComponentPtr Sketch::component() {
  Diagnostics diagnostics;
  const Built built = finish(diagnostics);
  REQUIRE(built.correct);
  return built.component;
}

Diagnostic Sketch::error() {
  Diagnostics diagnostics;
  REQUIRE_FALSE(finish(diagnostics).correct);
  REQUIRE(diagnostics.all().size() == 1);
  return diagnostics.all()[0];
}

std::string letters(const Sequent& sequent, const std::vector<NameId>& names) {
  std::string found;
  for (const NameId name : names) found += sequent.names[index(name)].name.text();
  return found;
}

std::string link_counts(const ProofNet& net) {
  std::map<std::string, int> counts;
  for (const LinkId link : net.links()) ++counts[std::string(name_of(net.kind(link)))];
  std::string text;
  for (const auto& [word, count] : counts)
    text += (text.empty() ? "" : ", ") + word + " " + std::to_string(count);
  return text;
}

}  // namespace qpn::test
