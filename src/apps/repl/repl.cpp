#include "apps/repl/repl.hpp"

#include <cstdio>
#include <utility>

#include "apps/cli/process.hpp"
#include "apps/repl/shell.hpp"
#include "base/context.hpp"
#include "base/sources.hpp"

namespace qpn::repl {
namespace {

/// Whether more lines may complete the text.
bool is_unfinished(const std::string& text) {
  // Of the commands, only the table of `:let NAME : NAMES = TABLE` can go on.
  if (const auto equals = text.find('=');
      text.starts_with(":let") && equals != std::string::npos && text.find(':', 1) < equals)
    return Workspace::is_unfinished("const table " + text.substr(equals));
  return !Shell::is_command(text) && Workspace::is_unfinished(text);
}

}  // namespace

int run(const ModelOptions& options, const std::string& path, const std::string& net,
        const std::string& evidence) {
  // Static, since a signal may come at any time.
  static Context context;
  const ContextScope scope(context);
  Shell shell(options, context);
  LineEditor editor([&](std::string_view before_cursor) { return shell.complete(before_cursor); });
  if (editor.is_interactive()) {
    cancel_on_interrupt(context, false);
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
