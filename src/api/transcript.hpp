#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"

namespace qpn::repl {

/// A loaded file, or what was typed at one prompt.
struct Input {
  std::string path;
  std::string text;
  /// Whether `:reload` reads it again.
  bool is_file = false;
};

/// One declaration of an input.
struct Entry {
  enum class Kind : std::uint8_t { value, type, net, var, import, command };

  std::shared_ptr<const Input> input;
  /// Which of the input's declarations it is.
  std::size_t position = 0;
  Kind kind = Kind::command;
  std::vector<std::string> names;
  /// Every word in it, less primes.
  std::set<std::string> words;
  /// With the comments that belong to it.
  std::string text;
  /// Where the declaration itself is in `text`.
  std::size_t begin = 0, length = 0;
  /// For an import of a file: its path, and where in `text` that is spelt.
  std::string imported;
  std::size_t path_begin = 0, path_end = 0;
  /// Whether something that it uses has been replaced since it was entered.
  bool is_stale = false;
};

/// The declarations so far, in an order in which they are one program.
class Transcript {
 public:
  /// Adds the declarations of an input that parses. One that replaces another comes last, followed by
  /// all that used the old one. Tells whether anything was replaced.
  bool add(const std::shared_ptr<const Input>& input, Sources& sources, Diagnostics& diagnostics);
  /// Removes what declares a name, and all that uses it. Gives the names that are gone.
  std::vector<std::string> forget(const std::string& name);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  /// Takes out the entry at `place` and all that use it. Gives the users, with the `var`s that they need.
  std::vector<Entry> extract(std::size_t place);

  std::vector<Entry> entries_;
};

/// An entry as it must be written in a file in `folder`.
std::string text_for(const Entry& entry, const std::string& folder);

/// Text as a string literal.
std::string string_literal(std::string_view text);

}  // namespace qpn::repl
