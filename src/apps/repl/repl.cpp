#include "apps/repl/repl.hpp"

#include <cstdio>
#include <utility>

#include "apps/cli/process.hpp"
#include "apps/repl/shell.hpp"
#include "base/context.hpp"
#include "base/sources.hpp"
#include "syntax/tokens.hpp"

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

/// The lines of an entry that is not complete yet.
class PendingEntry {
 public:
  [[nodiscard]] bool empty() const { return text_.empty(); }
  std::string take() { return std::exchange(*this, {}).text_; }

  /// Gives whether the entry is now complete.
  bool add(const std::string& line) {
    text_.append(SourceFile(FileId::none, "", line).text()) += '\n';
    // Parsing all of it after each line takes quadratic time, so a long one waits until its lists and blocks
    // end.
    constexpr std::size_t most_parsed_early = 1000;
    if (text_.size() <= most_parsed_early) return !is_unfinished(text_);
    return !has_open_bracket() && !is_unfinished(text_);
  }

 private:
  bool has_open_bracket() {
    const SourceFile rest(FileId::none, "", text_.substr(counted_));
    counted_ = text_.size();
    for (const auto& token : syntax::tokenize(rest)) {
      if (token.text == "{" || token.text == "[") ++depth_;
      if (token.text == "}" || token.text == "]") --depth_;
      if (token.kind == syntax::Lexeme::Kind::mistake && token.text.starts_with("/*"))
        counted_ -= token.text.size();
    }
    return depth_ > 0;
  }

  std::string text_;
  /// The bytes whose brackets are in `depth_`. A comment that has not ended is not among them.
  std::size_t counted_ = 0;
  std::ptrdiff_t depth_ = 0;
};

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

  PendingEntry entry;
  while (!shell.has_quit) {
    std::optional<std::string> line;
    try {
      line = editor.read(entry.empty() ? "qpn> " : "...> ");
    } catch (const Interrupted&) {
      context.cancelled = false;
      entry = {};
      continue;
    }
    if (!entry.empty() && (!line || Shell::is_command(*line))) shell.execute(entry.take());
    if (!line) break;
    if (entry.add(*line)) shell.execute(entry.take());
  }
  return shell.has_failed && !editor.is_interactive() ? 1 : 0;
}

}  // namespace qpn::repl
