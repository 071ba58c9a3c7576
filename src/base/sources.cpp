#include "base/sources.hpp"

#include <algorithm>

#include "base/ids.hpp"
#include "base/text.hpp"

namespace qpn {

SourceFile::SourceFile(FileId id, std::string path, std::string text)
    : id_(id), path_(std::move(path)), text_(std::move(text)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());
}

Span SourceFile::span(std::size_t begin, std::size_t end) const {
  return {id_, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

const std::vector<std::size_t>& SourceFile::line_starts() const {
  if (line_starts_.empty()) {
    line_starts_.push_back(0);
    for (std::size_t at = 0; at < text_.size(); ++at)
      if (text_[at] == '\n' || (text_[at] == '\r' && text_[at + 1] != '\n')) line_starts_.push_back(at + 1);
  }
  return line_starts_;
}

Position SourceFile::position(std::size_t offset) const {
  offset = std::min(offset, text_.size());
  const auto& starts = line_starts();
  const auto next = std::ranges::upper_bound(starts, offset);
  return {static_cast<std::size_t>(next - starts.begin()),
          1 + count_characters(text().substr(next[-1], offset - next[-1]))};
}

std::size_t SourceFile::line_start(std::size_t line) const {
  return line - 1 < line_starts().size() ? line_starts()[line - 1] : text_.size();
}

std::string_view SourceFile::line(std::size_t line) const {
  const auto rest = text().substr(line_start(line));
  return rest.substr(0, rest.find_first_of("\r\n"));
}

const SourceFile& Sources::add(std::string path, std::string text) {
  return files_.emplace_back(FileId(files_.size() + 1), std::move(path), std::move(text));
}

void Sources::replace(FileId id, std::string path, std::string text) {
  files_.at(index(id) - 1) = SourceFile(id, std::move(path), std::move(text));
}

bool Sources::has(Span span) const {
  return span.known() && index(span.file) <= files_.size() && span.begin <= file(span.file).text().size();
}

const SourceFile& Sources::file(FileId id) const { return files_.at(index(id) - 1); }

std::string_view Sources::text(Span span) const {
  return has(span) ? file(span.file).text().substr(span.begin, span.end - span.begin) : "";
}

}  // namespace qpn
