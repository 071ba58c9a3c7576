#include "apps/repl/repl.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "apps/repl/shell.hpp"
#include "base/context.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"

namespace qpn::repl {
namespace {

/// Without SA_RESTART, so that Ctrl-C also ends the wait for a line.
void catch_interrupts(Context& context) {
  static std::atomic<bool>* cancelled = nullptr;
  cancelled = &context.cancelled;
  struct sigaction action {};
  action.sa_handler = [](int) { *cancelled = true; };
  sigaction(SIGINT, &action, nullptr);
}

/// Whether more lines may complete the text. Comments wait for the declaration that they belong to.
bool is_unfinished(const std::string& text) {
  // Of the commands, only the table of `:let NAME : NAMES = TABLE` can go on.
  if (const auto equals = text.find('=');
      text.starts_with(":let") && equals != std::string::npos && text.find(':', 1) < equals)
    return syntax::classify_entry("const table " + text.substr(equals)) == syntax::Entry::unfinished;
  if (Shell::is_command(text)) return false;
  const auto tokens = syntax::tokenize({FileId::none, "", text});
  const auto is_comment = [](const syntax::Lexeme& token) {
    return token.kind == syntax::Lexeme::Kind::comment;
  };
  return (!tokens.empty() && std::ranges::all_of(tokens, is_comment)) ||
         syntax::classify_entry(text) == syntax::Entry::unfinished;
}

}  // namespace

int run(SessionOptions options, const std::string& path, const std::string& net,
        const std::string& evidence) {
  // Static, since a signal may come at any time.
  static Context context;
  const ContextScope scope(context);
  Shell shell(std::move(options), context);
  LineEditor editor([&](std::string_view before_cursor) { return shell.complete(before_cursor); });
  if (editor.is_interactive()) {
    catch_interrupts(context);
    std::fputs("qpnc: `:help` lists the commands, and Ctrl-D leaves.\n", stderr);
  }
  if (!path.empty()) shell.start(path, net, evidence);

  std::string entry;
  while (!shell.has_quit) {
    std::optional<std::string> line;
    try {
      line = editor.read(entry.empty() ? "qpn> " : "...> ");
    } catch (const Interrupted&) {
      context.cancelled = false;
      entry.clear();
      continue;
    }
    if (!entry.empty() && (!line || Shell::is_command(*line))) shell.execute(std::exchange(entry, ""));
    if (!line) break;
    entry.append(SourceFile(FileId::none, "", *line).text()) += '\n';
    if (!is_unfinished(entry)) shell.execute(std::exchange(entry, ""));
  }
  return shell.has_failed && !editor.is_interactive() ? 1 : 0;
}

}  // namespace qpn::repl
