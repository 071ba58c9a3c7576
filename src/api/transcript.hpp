#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <utility>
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

/// One declaration or command of an input.
struct Entry {
  enum class Kind : std::uint8_t { value, type, net, noise, var, import, command };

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
  /// Counts up through all inputs: when it was entered, and when it last took its place at the end.
  std::size_t entered = 0, placed = 0;
  /// Whether it replaces another or has moved, so that older commands which use it must now follow it.
  bool is_late = false;
  /// Whether it hides what a file of the user's own declares, so that what was typed before must follow it
  /// too.
  bool hides_import = false;

  [[nodiscard]] bool uses_any(std::span<const std::string> others) const;
};

/// Cuts an input into its entries. Its syntax errors are reported, and then there are none.
std::vector<Entry> entries_of(const std::shared_ptr<const Input>& input, Sources& sources,
                              Diagnostics& diagnostics);

/// The declarations so far, in an order in which they are one program. Commands are kept apart, since there
/// may be very many and nothing uses them.
class Transcript {
 public:
  /// Whether adding these would do more than put them at the end.
  [[nodiscard]] bool is_changed_by(std::span<const Entry> entries) const;
  /// Numbers the entries of one input, and adds its declarations. One that replaces another comes last,
  /// followed by all that used the old one.
  void add(std::span<Entry> entries);
  /// Removes what declares a name, and all that uses it. Gives the names that are gone.
  std::vector<std::string> forget(const std::string& name);

  [[nodiscard]] const std::vector<Entry>& declarations() const { return entries_; }

  struct Placed {
    const Entry* entry;
    /// For a command: whether something that it uses has been replaced since it was entered.
    bool is_stale = false;
  };
  /// The declarations with the commands among `others`, each where it was entered or else after all that it
  /// uses.
  [[nodiscard]] std::vector<Placed> with_commands(std::span<const Entry> others) const;

 private:
  using Key = std::pair<Entry::Kind, std::string>;

  /// Takes out all that use a name, from `first` on. Gives them with the `var`s that they need.
  std::vector<Entry> extract_users(const std::string& name, std::size_t first);
  void put_back(std::vector<Entry> users);

  std::vector<Entry> entries_;
  std::set<Key> declared_;
  std::size_t clock_ = 0;
};

/// An entry as it must be written in a file in `folder`.
std::string text_for(const Entry& entry, const std::string& folder);

}  // namespace qpn::repl
