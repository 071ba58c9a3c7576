#include "write/render/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/ids.hpp"
#include "base/text.hpp"

namespace qpn {

Terminal Terminal::of(int descriptor) {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  const bool is_terminal = isatty(descriptor) != 0;
  return {is_terminal && setting("NO_COLOR").empty() && setting("TERM") != "dumb", is_terminal};
}

std::string Terminal::paint(Ink ink, std::string_view text) const {
  static constexpr std::array codes = {"1", "2", "1;31", "36"};
  return has_colour && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(index(ink)), text)
                                     : std::string(text);
}

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_wide_control =
        byte == 0xC2 && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xA0;
    if (byte == '\t' || byte == '\n' || byte == '\r')
      result += ' ';
    else if (byte < ' ' || byte == 0x7F || is_wide_control)
      result += "\uFFFD";
    else
      result += text[at];
    if (is_wide_control) ++at;
  }
  return result;
}

std::size_t width_of(std::string_view text) {
  if (std::ranges::none_of(text, continues_character)) return text.size();
  // fmt knows which characters are wide, and tells by how much it pads.
  const auto field = 2 * text.size();
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

}  // namespace qpn
