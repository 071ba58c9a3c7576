#include "apps/repl/line_editor.hpp"

#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/interrupt.hpp"
#include "base/lazy_library.hpp"
#include "base/text.hpp"
#include "write/render/terminal.hpp"

namespace qpn::repl {
namespace {

struct Editline {
  LazyLibrary library{QPN_EDIT_LIBRARY};
  QPN_LAZY_FUNCTION(history);
  QPN_LAZY_FUNCTION(el_set);
  QPN_LAZY_FUNCTION(el_wset);
  QPN_LAZY_FUNCTION(el_source);
  QPN_LAZY_FUNCTION(el_get);
  QPN_LAZY_FUNCTION(el_line);
  QPN_LAZY_FUNCTION(el_insertstr);
  QPN_LAZY_FUNCTION(history_init);
  QPN_LAZY_FUNCTION(history_end);
  QPN_LAZY_FUNCTION(el_init);
  QPN_LAZY_FUNCTION(el_end);
  QPN_LAZY_FUNCTION(el_gets);
};

const Editline& editline() {
  static const Editline functions;
  return functions;
}

/// Where the XDG Base Directory Specification puts history; empty without a home.
std::string history_path() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state == nullptr && home == nullptr) return {};
  const auto folder = (state != nullptr && *state != '\0'
                           ? std::filesystem::path(state)
                           : std::filesystem::path(home != nullptr ? home : "") / ".local/state") /
                      "qpn";
  std::error_code unwritable;
  std::filesystem::create_directories(folder, unwritable);
  return folder / "history";
}

}  // namespace

struct LineEditor::Editing {
  explicit Editing(Complete completer) : complete(std::move(completer)) {
    constexpr int lines_kept = 2000;
    editline().history(past.get(), &event, H_SETSIZE, lines_kept);
    editline().history(past.get(), &event, H_SETUNIQUE, 1);
    editline().history(past.get(), &event, H_LOAD, path.c_str());
    auto* line = editor.get();
    editline().el_set(line, EL_CLIENTDATA, this);
    editline().el_set(line, EL_EDITOR, "emacs");
    editline().el_set(line, EL_SIGNAL, 1);
    editline().el_set(line, EL_HIST, editline().history, past.get());
    editline().el_set(
        line, EL_PROMPT, +[](EditLine* from) { return of(from).prompt.data(); });
    // The narrow form of this call leaks copies of its strings.
    editline().el_wset(
        line, EL_ADDFN, L"complete", L"Complete a word",
        +[](EditLine* from, int) { return of(from).finish_word(); });
    editline().el_set(line, EL_BIND, "^I", "complete", nullptr);
    editline().el_set(line, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    editline().el_set(line, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    editline().el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
    editline().el_source(line, nullptr);
  }

  static Editing& of(EditLine* line) {
    void* data = nullptr;
    editline().el_get(line, EL_CLIENTDATA, &data);
    return *static_cast<Editing*>(data);
  }

  unsigned char finish_word() {
    const auto* line = editline().el_line(editor.get());
    const std::string before(line->buffer, line->cursor);
    // Pasted text may be indented with tabs.
    if (before.find_first_not_of(' ') == std::string::npos)
      return editline().el_insertstr(editor.get(), "  ") == 0 ? CC_REFRESH : CC_ERROR;
    const auto [length, words] = complete(before);
    if (words.empty()) return CC_REFRESH_BEEP;
    std::size_t shared = std::ranges::mismatch(words.front(), words.back()).in1 - words.front().begin();
    while (shared > 0 && continues_character(words.front()[shared])) --shared;
    if (shared > length)
      return editline().el_insertstr(editor.get(), words.front().substr(length, shared - length).c_str()) == 0
                 ? CC_REFRESH
                 : CC_ERROR;
    if (words.size() == 1) return CC_NORM;
    constexpr std::size_t most_listed = 100;
    std::string listing = "\n";
    for (std::size_t i = 0; i < std::min(words.size(), most_listed); ++i)
      listing += printable(words[i]) + "  ";
    std::fputs((listing + (words.size() > most_listed ? "...\n" : "\n")).c_str(), stdout);
    return CC_REDISPLAY;
  }

  Complete complete;
  std::string prompt;
  std::string path = history_path();
  HistEvent event{};
  std::unique_ptr<History, void (*)(History*)> past{editline().history_init(), editline().history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor{editline().el_init("qpnc", stdin, stdout, stderr),
                                                        editline().el_end};
};

LineEditor::LineEditor(Complete complete) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) return;
  // Source is UTF-8 whatever the user's locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  terminal_ = std::make_unique<Editing>(std::move(complete));
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::read(std::string prompt) {
  std::string line;
  if (terminal_) {
    terminal_->prompt = std::move(prompt);
    int count = 0;
    if (const char* typed = editline().el_gets(terminal_->editor.get(), &count)) line = typed;
    if (line.empty()) std::fputs("\n", stdout);
    std::fflush(stdout);
  } else {
    for (int byte = 0; !line.ends_with('\n') && (byte = std::getchar()) != EOF;)
      line += static_cast<char>(byte);
    std::clearerr(stdin);
  }
  check_interrupt();
  if (line.empty()) return std::nullopt;
  line.erase(line.find_last_not_of("\r\n") + 1);
  if (terminal_ && !line.empty()) {
    editline().history(terminal_->past.get(), &terminal_->event, H_ENTER, line.c_str());
    editline().history(terminal_->past.get(), &terminal_->event, H_SAVE, terminal_->path.c_str());
  }
  return line;
}

}  // namespace qpn::repl
