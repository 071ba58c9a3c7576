#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/lsp/checker.hpp"
#include "apps/lsp/index.hpp"
#include "apps/lsp/positions.hpp"

/// The answers to an editor's questions, apart from how the protocol writes them.
namespace qpn::lsp {

std::string code_block(std::string_view code);
/// Markdown less the fences of its code blocks.
std::string plain_text(std::string markdown);

/// Markdown for a word, or nothing if nothing is known of it. `findings` are of the same text, or null.
std::optional<std::string> describe(const Index& index, const Use& use, const Findings* findings);

/// Markdown for a word such as `comb` or `given`; empty for any other.
std::string keyword_help(std::string_view word);
/// The same for the word at an offset, which means nothing that is declared, with its place.
std::optional<std::pair<Span, std::string>> describe_keyword(const Index& index, std::size_t offset);

/// The edits that give a stronger sequent to each net whose head is on these lines.
std::vector<Fix> strengthenings(const Findings& findings, std::size_t first_line, std::size_t last_line);

struct SignatureHelp {
  std::string label;
  std::string doc;
  /// Where each argument is in the label, in bytes.
  std::vector<std::pair<std::size_t, std::size_t>> arguments;
  std::size_t active = 0;
};
std::optional<SignatureHelp> signature_help(const Index& index, std::size_t offset);

struct Completions {
  struct Item {
    std::string text;
    /// None for a keyword or a module.
    std::optional<Role> role;
    std::string detail;
    std::string doc;
  };
  /// What an item replaces.
  Span word;
  std::vector<Item> items;
};
/// `findings` may be of an older text, or null.
Completions complete(const Index& index, std::size_t offset, const Findings* findings);

struct Reference {
  std::string uri;
  Range range;
  bool is_definition = false;
  /// What it becomes in a rename.
  std::string replacement;
};
/// Every word of the workspace that means this entity. With a new name, throws an `Error` if the entity
/// cannot take it.
std::vector<Reference> references(const Index& index, const Entity& entity, const Workspace& workspace,
                                  const std::optional<std::string>& new_name = std::nullopt);

/// Throws an `Error` for what is built in, or belongs to the standard library.
void require_renamable(const Index& index, const Entity& entity);

}  // namespace qpn::lsp
