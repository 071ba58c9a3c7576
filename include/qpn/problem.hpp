#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace qpn {

/// What the place that text goes to can show.
struct TextStyle {
  bool has_colour = false;
  bool has_bars = false;
};

/// A stretch of a file, or of the text of a query.
struct Place {
  std::string file;
  /// From 1, and in characters.
  std::size_t line = 1, column = 1;
  /// In bytes, after any byte order mark.
  std::size_t begin = 0, end = 0;
  /// Its first line in three parts, fit to print. A long line is cut round the marked part.
  std::string before, marked, after;
};

/// An error, a warning or a note. It refers to nothing, so it outlives its model.
struct Problem {
  /// Another place that explains it, such as a qubit's other use or a step of a cycle.
  struct Related {
    std::string message;
    std::optional<Place> place;
  };
  /// An edit that mends the mistake, where there is only one.
  struct Fix {
    std::string title;
    Place place;
    std::string replacement;
  };

  /// `error`, `warning` or `note`.
  std::string severity = "error";
  /// Such as `cycle` or `impossible`.
  std::string code;
  std::string message;
  std::optional<Place> place;
  std::vector<Related> related;
  std::vector<std::string> hints;
  std::optional<Fix> fix;

  [[nodiscard]] bool is_error() const { return severity == "error"; }
  /// As `qpnc` prints it.
  [[nodiscard]] std::string text(TextStyle style = {}) const;
};

/// The mistakes that one call met. `what()` is their report, as `qpnc` would print it.
class ModelError : public std::runtime_error {
 public:
  /// There is at least one.
  explicit ModelError(std::vector<Problem> errors);
  ModelError(std::string code, std::string message);

  /// That of the first error.
  [[nodiscard]] const std::string& code() const { return problems_.front().code; }
  [[nodiscard]] const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

}  // namespace qpn
