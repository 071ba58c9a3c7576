#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "apps/lsp/checker.hpp"
#include "language/value/evaluator.hpp"

namespace qpn::lsp {
namespace {

void add_words(const std::vector<Variable>& model, std::vector<std::string>& words) {
  for (const auto& [name, sort] : model) {
    words.emplace_back(name.base().text());
    for (std::uint32_t i = 0; !sort.is_quantum() && !sort.is_range() && i < sort.size(); ++i)
      words.push_back(sort.label(i).text());
  }
}

/// Words that a net may bring with it, wherever they were written.
std::unordered_set<std::string> borrowed_words(const Index& index, const Findings& findings) {
  std::vector<std::string> words = {"true", "false"};
  for (const auto& entity : index.entities)
    if (entity.role == Role::label) words.emplace_back(entity.name.text());
  for (const auto& [name, model] : findings.models) {
    words.push_back(name);
    add_words(model, words);
  }
  return {words.begin(), words.end()};
}

std::vector<std::string> words_at(const Use& use, const Index& index, const Findings& findings) {
  std::vector<std::string> words;
  for (const auto& entry : index.visible)
    if (entry.begin <= use.span.begin && use.span.begin <= entry.end) words.emplace_back(entry.text.text());
  if (use.asked == nullptr) return words;
  for (const auto& name : use.asked->names) words.emplace_back(name.first.text());
  if (const auto model = findings.models.find(use.asked->name.text()); model != findings.models.end())
    add_words(model->second, words);
  return words;
}

}  // namespace

std::vector<Diagnostic> unknown_words(const Index& index, const Findings& findings) {
  constexpr std::size_t most = 20;
  std::vector<Diagnostic> found;
  // What failed to parse or to load may have declared anything.
  const auto hides_words = [](const Diagnostic& error) {
    return error.code == Code::syntax || error.code == Code::import || error.code == Code::limit;
  };
  if (std::ranges::any_of(findings.diagnostics, hides_words)) return found;
  const auto borrowed = borrowed_words(index, findings);
  for (const auto& use : index.uses) {
    if (use.entity != nullptr || borrowed.contains(std::string(use.text.text()))) continue;
    const Span span = {findings.file, use.span.begin, use.span.end};
    const auto covers = [&](const Diagnostic& error) {
      return error.span.begin <= span.begin && span.end <= error.span.end;
    };
    if (std::ranges::any_of(findings.diagnostics, covers)) continue;
    Error error(Code::unbound, span, fmt::format("`{}` means nothing here", use.text.text()));
    found.push_back(
        with_suggestion(std::move(error), use.text.text(), words_at(use, index, findings), span).diagnostic);
    if (found.size() == most) break;
  }
  return found;
}

}  // namespace qpn::lsp
