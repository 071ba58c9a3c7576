#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace qpn {

/// What the place that text goes to can show.
struct Terminal {
  bool has_colour = false;
  bool has_bars = false;

  /// A file descriptor: plain unless it is a terminal, and without colour under `NO_COLOR`.
  static Terminal of(int descriptor);

  enum class Ink : std::uint8_t { bold, faint, error, accent };
  [[nodiscard]] std::string paint(Ink ink, std::string_view text) const;
};

/// The text with control characters replaced, so that a file cannot drive the terminal.
std::string printable(std::string_view text);

/// How many columns printable text takes.
std::size_t width_of(std::string_view text);

}  // namespace qpn
