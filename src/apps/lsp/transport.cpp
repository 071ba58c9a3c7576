#include "apps/lsp/transport.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <istream>
#include <ostream>

#include "base/limits.hpp"

namespace qpn::lsp {
namespace {

/// Reads a line in lower case. Of a long one it keeps the end, where a header may follow a broken body.
bool read_line(std::istream& input, std::string& line) {
  constexpr std::size_t longest = 256;
  line.clear();
  for (char byte = 0; input.get(byte);) {
    if (byte == '\n') return true;
    if (line.size() == 2 * longest) line.erase(0, longest);
    if (byte != '\r' && byte != ' ')
      line += static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  }
  return false;
}

std::optional<std::size_t> content_length(std::string_view line) {
  constexpr std::string_view name = "content-length:";
  const auto at = line.rfind(name);
  if (at == std::string_view::npos) return std::nullopt;
  std::size_t length = 0;
  const auto* const end = line.data() + line.size();
  const auto parsed = std::from_chars(line.data() + at + name.size(), end, length);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(length) : std::nullopt;
}

}  // namespace

std::optional<std::string> read_message(std::istream& input) {
  std::optional<std::size_t> length;
  for (std::string line; read_line(input, line);) {
    if (const auto given = content_length(line)) length = given;
    if (!line.empty() || !length) continue;
    std::string body;
    if (*length > limits::file_bytes) return body;
    // The length is only a claim, so memory grows with what really comes.
    constexpr std::size_t chunk = 1 << 16;
    while (body.size() < *length) {
      const auto have = body.size();
      body.resize(std::min(*length, have + chunk));
      if (!input.read(body.data() + have, static_cast<std::streamsize>(body.size() - have)))
        return std::nullopt;
    }
    return body;
  }
  return std::nullopt;
}

void write_message(std::ostream& output, std::string_view body) {
  output << "Content-Length: " << body.size() << "\r\n\r\n" << body << std::flush;
}

}  // namespace qpn::lsp
