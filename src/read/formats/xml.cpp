#include "read/formats/xml.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <memory>

#include "base/utf8.hpp"

namespace qpn::formats {
namespace {

constexpr std::string_view utf16 = "UTF-16";

/// The encoding that the byte order mark or the XML declaration gives.
std::string declared_encoding(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return std::string(utf16);
  const auto declaration = text.substr(0, text.find("?>"));
  const auto open = declaration.find_first_of("\"'", declaration.find("encoding"));
  if (open == std::string_view::npos) return "UTF-8";
  return std::string(declaration.substr(open + 1, declaration.find(declaration[open], open + 1) - open - 1));
}

std::string decode(const SourceFile& file, const std::string& encoding) {
  auto* const opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw Error(Code::import, file.span(0, 0), "this file declares an unknown encoding")
        .hint("save it as UTF-8");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string decoded(3 * file.text().size(), '\0');
  auto* in = const_cast<char*>(file.text().data());
  auto* out = decoded.data();
  auto in_left = file.text().size();
  auto out_left = decoded.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (const auto stop = file.text().size() - in_left; in_left > 0)
    throw Error(Code::import, file.span(stop, stop + 1),
                "this text is not in the encoding that the file declares")
        .hint("save the file as UTF-8");
  decoded.resize(decoded.size() - out_left);
  return decoded;
}

}  // namespace

XmlFile::XmlFile(const SourceFile& file) : file_(file) {
  auto text = file.text();
  std::string decoded;
  // An editor that saves a file as UTF-8 leaves its declaration as it was.
  if (first_invalid_utf8(text)) {
    const auto encoding = declared_encoding(text);
    character_bytes_ = encoding == utf16 ? 2 : 1;
    text = decoded = decode(file, encoding);
    for (std::uint32_t at = 0; at < text.size(); ++at)
      if (continues_character(text[at])) continuations_.push_back(at);
  }
  if (const auto nul = text.find('\0'); nul != std::string_view::npos)
    throw Error(Code::import, span(static_cast<std::ptrdiff_t>(nul), 1), "XML cannot have a NUL character")
        .hint("save the file as UTF-8");
  constexpr auto options = pugi::parse_cdata | pugi::parse_escapes | pugi::parse_trim_pcdata;
  const auto result = document_.load_buffer(text.data(), text.size(), options, pugi::encoding_utf8);
  if (result) return;
  if (result.status == pugi::status_no_document_element)
    throw Error(Code::import, span(0, 0), "this file has no XML element");
  const bool at_end = text.find('<', result.offset + 1) == std::string_view::npos && !root().empty();
  throw Error(Code::import, span(result.offset, 1), "this is not well-formed XML")
      .hint(at_end ? "the file may have been cut short" : result.description());
}

Span XmlFile::span(std::ptrdiff_t offset, std::size_t length) const {
  const auto in_file = [&](std::size_t at) {
    const auto characters = at - (std::ranges::lower_bound(continuations_, at) - continuations_.begin());
    return std::min(characters * character_bytes_, file_.text().size());
  };
  const auto begin = static_cast<std::size_t>(std::max<std::ptrdiff_t>(offset, 0));
  return file_.span(in_file(begin), in_file(begin + length));
}

Span XmlFile::span(pugi::xml_node element) const {
  const bool is_text = element.type() != pugi::node_element;
  return span(element.offset_debug(), std::string_view(is_text ? element.value() : element.name()).size());
}

bool XmlFile::is(pugi::xml_node element, std::string_view tag) {
  return equal_ignoring_case(element.name(), tag);
}

std::vector<pugi::xml_node> XmlFile::children(pugi::xml_node element, std::string_view tag) {
  std::vector<pugi::xml_node> found;
  for (const auto each : element.children())
    if (is(each, tag)) found.push_back(each);
  return found;
}

pugi::xml_node XmlFile::child(pugi::xml_node element, std::string_view tag) const {
  const auto found = children(element, tag);
  if (found.size() == 1) return found.front();
  throw Error(Code::import, span(found.empty() ? element : found[1]),
              fmt::format("`<{}>` needs one `<{}>`, and has {}", element.name(), tag, found.size()));
}

Word XmlFile::attribute(pugi::xml_node element, std::string_view name) const {
  for (const auto each : element.attributes())
    if (equal_ignoring_case(each.name(), name)) return {each.value(), span(element)};
  return {"", span(element)};
}

Word XmlFile::text(pugi::xml_node element) const {
  const auto content = element.text().data();
  return {content.value(), span(content.empty() ? element : content)};
}

std::vector<Word> XmlFile::texts(pugi::xml_node element, std::string_view tag) const {
  std::vector<Word> found;
  for (const auto each : children(element, tag)) found.push_back(text(each));
  return found;
}

std::vector<Word> XmlFile::words(pugi::xml_node element) const {
  constexpr Delimiters blanks("");
  std::vector<Word> found;
  // Comments split an element's text into several pieces.
  for (const auto piece : element.children())
    for (Scanner in(piece.value(), span(piece)); !in.at_end();) found.push_back(in.word(blanks, "a name"));
  return found;
}

std::vector<double> XmlFile::numbers(pugi::xml_node element) const {
  std::vector<double> found;
  for (const auto piece : element.children()) {
    Scanner in(piece.value(), span(piece));
    in.numbers(found);
    if (!in.at_end()) in.fail("a number");
  }
  return found;
}

Network read_xml(const SourceFile& file) {
  const XmlFile xml(file);
  NetworkBuilder network;
  if (XmlFile::is(xml.root(), "BIF"))
    read_xmlbif(xml, network);
  else if (XmlFile::is(xml.root(), "smile"))
    read_xdsl(xml, network);
  else
    throw Error(
        Code::import, xml.span(xml.root()),
        fmt::format("expected `<BIF>` (XMLBIF) or `<smile>` (XDSL), but found `<{}>`", xml.root().name()));
  return std::move(network).finish(file);
}

}  // namespace qpn::formats
