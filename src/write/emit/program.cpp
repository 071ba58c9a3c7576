#include "write/emit/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "syntax/tokens.hpp"

namespace qpn {

ProgramWriter::ProgramWriter(std::string_view title, std::vector<Variable> names)
    : names_(std::move(names)), net_name_(stem(title, "net_")) {
  make_spellable(names_);
  spellings_.reserve(names_.size());
  for (const Variable& variable : names_) spellings_.push_back(syntax::spell(variable.name));
}

std::string ProgramWriter::variables() const {
  constexpr std::size_t line_width = 100;
  struct Declaration {
    Sort sort;
    std::string lines;
    std::string last_line;
  };
  std::vector<Declaration> declarations;
  std::unordered_map<Sort, std::size_t, Hash> positions;
  std::unordered_set<Symbol, Hash> declared;
  for (const Variable& variable : names_) {
    if (!declared.insert(variable.name.base()).second) continue;
    const auto [position, is_new] = positions.try_emplace(variable.sort, declarations.size());
    if (is_new) declarations.push_back({variable.sort, "var ", ""});
    Declaration& declaration = declarations[position->second];
    const std::string identifier = syntax::spell_identifier(variable.name.base().text());
    if (!is_new && declaration.last_line.size() + identifier.size() > line_width) {
      declaration.lines += std::exchange(declaration.last_line, "") + ",\n    ";
    }
    declaration.last_line += (declaration.last_line.empty() ? "" : ", ") + identifier;
  }
  std::string text;
  for (const Declaration& declaration : declarations) {
    text += fmt::format("{}{} : {};\n", declaration.lines, declaration.last_line, spell(declaration.sort));
  }
  return text.empty() ? text : text + '\n';
}

ProgramWriter::Box ProgramWriter::box(const Table& table, std::span<const NameId> inputs,
                                      std::span<const NameId> outputs) const {
  Box box{{table}};
  for (const NameId input : inputs) {
    const Sort sort = variable(input).sort;
    box.signature += fmt::format("{:x}-", sort.hash());
    if (sort.is_quantum()) continue;
    box.use.classical_inputs.push_back(sort);
    box.subjects.push_back(name(input));
  }
  bool after_quantum = false;
  for (const NameId output : outputs) {
    const Sort sort = variable(output).sort;
    box.signature += fmt::format("{:x}+", sort.hash());
    after_quantum = after_quantum || sort.is_quantum();
    if (sort.is_quantum()) continue;
    box.use.classical_outputs.push_back(sort);
    box.use.classical_first = !after_quantum;
  }
  return box;
}

std::size_t ProgramWriter::classify(const Box& box, std::string_view form) {
  const std::string key = marked(box.use.table, box.signature + std::string(form));
  const auto [entry, is_new] = by_address_.try_emplace({&box.use.table, key});
  if (is_new) {
    const std::vector<std::string> blanks(box.subjects.size());
    const std::string text = fmt::format("{} {} {} {}", key, box.use.table.title, kind_of(box.use),
                                         expression_of(box.use, blanks, 0));
    entry->second = by_text_.try_emplace(text, by_text_.size()).first->second;
  }
  return entry->second;
}

std::string ProgramWriter::marked(const Table& table, const std::string& expression) {
  return table.is_join ? "joined(" + expression + ")" : expression;
}

std::string ProgramWriter::title_comment(const Table& table, std::string_view identifier) {
  if (table.title.empty() || identifier.starts_with(table.title)) return {};
  std::string comment = "// " + table.title;
  std::ranges::replace_if(
      comment, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return comment;
}

std::string ProgramWriter::stem(std::string_view title, std::string_view prefix) {
  std::string word = plain_word(title.substr(0, title.find('(')), prefix);
  if (word.ends_with('_')) word.pop_back();
  return syntax::spell_identifier(word) == word ? word : word + '_';
}

}  // namespace qpn
