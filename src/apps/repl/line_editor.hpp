#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace qpn::repl {

/// Ways to finish the last `length` bytes before the cursor.
struct Completions {
  std::size_t length = 0;
  std::vector<std::string> words;
};

/// Reads lines: from a terminal with editing, history and completion, and otherwise as they come.
class LineEditor {
 public:
  using Complete = std::function<Completions(std::string_view before_cursor)>;

  explicit LineEditor(Complete complete);
  ~LineEditor();

  [[nodiscard]] bool is_interactive() const { return terminal_ != nullptr; }
  /// Nothing at the end of the input. Throws `Interrupted` on Ctrl-C.
  std::optional<std::string> read(std::string prompt);

 private:
  struct Editing;
  std::unique_ptr<Editing> terminal_;
};

}  // namespace qpn::repl
