#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "apps/lsp/cursor.hpp"
#include "apps/lsp/features.hpp"
#include "apps/lsp/keywords.hpp"
#include "syntax/parse.hpp"

namespace qpn::lsp {
namespace {

std::string model_head(const Findings::Model& model) {
  const auto& variables = model.names;
  constexpr std::size_t most = 40;
  std::vector<std::string> names;
  for (const auto& variable : std::span(variables).first(std::min(most, variables.size())))
    names.push_back(variable.name.text());
  if (variables.size() > most) names.push_back(fmt::format("... ({} in all)", variables.size()));
  return fmt::format("net {} : |- {}", model.title, fmt::join(names, " * "));
}

/// The sort of a name of the imported model that a query is about.
std::optional<std::string> model_sort(const Index& index, const Use& use, const Findings& findings) {
  const Cursor cursor(index.file, use.span.begin);
  const auto model = findings.models.find(syntax::identifier_text(cursor.first(1)));
  if (!cursor.in_question() || model == findings.models.end()) return std::nullopt;
  for (const auto& variable : model->second.names)
    if (variable.name.base() == use.text) return variable.sort.text();
  return std::nullopt;
}

}  // namespace

/// The fence is longer than any run of backticks that names can make.
std::string code_block(std::string_view code) { return fmt::format("````qpn\n{}\n````", code); }

std::string plain_text(std::string markdown) {
  for (const std::string_view fence : {"````qpn\n", "\n````"})
    for (auto at = markdown.find(fence); at != std::string::npos; at = markdown.find(fence, at))
      markdown.erase(at, fence.size());
  return markdown;
}

std::optional<std::string> describe(const Index& index, const Use& use, const Findings* findings) {
  const auto written = index.sources.text(use.span);
  if (use.entity == nullptr) {
    const auto sort = findings != nullptr ? model_sort(index, use, *findings) : std::nullopt;
    return sort ? std::optional(code_block(fmt::format("{} : {}", written, *sort))) : std::nullopt;
  }
  const auto& entity = *use.entity;
  auto head = entity.detail;
  if (entity.role == Role::name || entity.role == Role::edge) {
    auto type = entity.role == Role::name ? entity.detail : "";
    if (findings != nullptr) {
      // A name that an expression reads has the sort of its binding.
      auto seen = findings->types.find(use.span.begin);
      if (seen == findings->types.end() && use.target.file == use.span.file)
        seen = findings->types.find(use.target.begin);
      if (seen != findings->types.end()) type = fmt::format("{}", fmt::join(seen->second, " or "));
    }
    head = type.empty() ? std::string(written) : fmt::format("{} : {}", written, type);
  } else if (entity.role == Role::label) {
    return fmt::format("{}\nA label of\n{}", code_block(written), code_block(entity.detail));
  } else if (findings != nullptr && entity.role == Role::net && !entity.is_parameter) {
    if (const auto model = findings->models.find(entity.name.text()); model != findings->models.end())
      head = model_head(model->second);
  }
  return entity.doc.empty() ? code_block(head) : fmt::format("{}\n\n{}", code_block(head), entity.doc);
}

std::string keyword_help(std::string_view word) {
  const auto* keyword = find_keyword(word);
  return keyword != nullptr ? fmt::format("{}\n\n{}", code_block(keyword->form), keyword->help) : "";
}

std::optional<std::pair<Span, std::string>> describe_keyword(const Index& index, std::size_t offset) {
  // A cursor's word is the one that it follows or is in.
  const Cursor cursor(index.file, std::min(offset + 1, index.file.text().size()));
  if (cursor.in_comment_or_string || cursor.block == "net" || cursor.block == "proof") return std::nullopt;
  auto help = keyword_help(index.sources.text(cursor.word));
  return help.empty() ? std::nullopt : std::optional(std::pair(cursor.word, std::move(help)));
}

std::optional<SignatureHelp> signature_help(const Index& index, std::size_t offset) {
  const Cursor cursor(index.file, offset);
  const auto call = cursor.call();
  if (!call || cursor.in_comment_or_string) return std::nullopt;
  const auto* net = index.find(call->callee, Role::net, offset);
  const auto* function = index.find(call->callee, Role::function, offset);
  const bool in_body = cursor.block == "net" || cursor.block == "proof";
  const auto* entity = net != nullptr && (function == nullptr || in_body) ? net : function;
  if (entity == nullptr) return std::nullopt;

  SignatureHelp help{.doc = entity->doc, .active = call->separators.size()};
  if (entity->definition.known()) {
    help.label = syntax::spell_identifier(entity->name.text()) + "(";
    for (const auto& argument : entity->arguments)
      help.label += (&argument == entity->arguments.data() ? "" : ", ") + argument.text;
    help.label += ")";
    if (entity == net) help.doc = fmt::format("{}\n\n{}", code_block(entity->detail), help.doc);
  } else {
    help.label = entity->detail;
    // In a query form, commas stay within a part.
    if (syntax::is_query_form(entity->name.text()))
      help.active = call->separators.find('|') != std::string::npos
                        ? entity->arguments.size() - 1
                        : std::ranges::count(call->separators, ';');
  }
  auto at = help.label.find('(', entity->name.text().size());
  for (const auto& argument : entity->arguments) {
    at = help.label.find(argument.text, at);
    help.arguments.emplace_back(at, at + argument.text.size());
    at += argument.text.size();
  }
  return help;
}

}  // namespace qpn::lsp
