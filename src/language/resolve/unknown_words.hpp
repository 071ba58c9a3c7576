#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/diagnostic.hpp"
#include "syntax/tree.hpp"

namespace qpn {

struct File;

/// A word that means nothing, with each of its places in one declaration.
struct UnknownWord {
  Diagnostic diagnostic;
  std::vector<Span> places;
};

/// Reports those that evaluation has not, since it knows more about the words that it reaches.
void report_unknown_words(std::span<const UnknownWord> words, Diagnostics& diagnostics);

/// Finds the unknown words in a program's declarations, used or not. A word may be a label or a name that
/// only a later declaration or another file brings, so the verdicts wait for the end.
class UnknownWords {
 public:
  UnknownWords();
  UnknownWords(const UnknownWords&) = delete;
  UnknownWords& operator=(const UnknownWords&) = delete;
  ~UnknownWords();

  /// Forgets what an abandoned text left.
  void start();
  /// To be called just before the declaration is added to its file.
  void scan(const syntax::Declaration& declaration, const File& file);
  /// Reports the words of all that has been scanned; those of a command go with it, to fail it alone. Unless
  /// `main` is complete, a net that is yet to come may give a function's words a meaning.
  void finish(File& main, bool is_complete, Diagnostics& diagnostics);

 private:
  class Scanner;
  std::unique_ptr<Scanner> scanner_;
};

}  // namespace qpn
