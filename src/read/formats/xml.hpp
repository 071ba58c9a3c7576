#pragma once

#include <pugixml.hpp>

#include "read/formats/network_builder.hpp"

namespace qpn::formats {

/// A parsed XML file whose elements know their places. Tags match in any letter case.
class XmlFile {
 public:
  explicit XmlFile(const SourceFile& file);

  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  /// The name in an element's opening tag.
  [[nodiscard]] Span span(pugi::xml_node element) const;

  [[nodiscard]] static bool is(pugi::xml_node element, std::string_view tag);
  [[nodiscard]] static std::vector<pugi::xml_node> children(pugi::xml_node element, std::string_view tag);
  /// Throws unless there is exactly one.
  [[nodiscard]] pugi::xml_node child(pugi::xml_node element, std::string_view tag) const;

  /// Empty if there is no such attribute.
  [[nodiscard]] Word attribute(pugi::xml_node element, std::string_view name) const;
  /// An element's text, without the white space around it.
  [[nodiscard]] Word text(pugi::xml_node element) const;
  /// The text of each child with this tag.
  [[nodiscard]] std::vector<Word> texts(pugi::xml_node element, std::string_view tag) const;
  /// An element's text, split at white space.
  [[nodiscard]] std::vector<Word> words(pugi::xml_node element) const;
  [[nodiscard]] std::vector<double> numbers(pugi::xml_node element) const;

 private:
  /// The place in the file of some bytes of the decoded text.
  [[nodiscard]] Span span(std::ptrdiff_t offset, std::size_t length) const;

  const SourceFile& file_;
  /// For a file that is not UTF-8: the bytes in each of its characters, and the offsets of the decoded
  /// text's bytes that start no character.
  std::size_t character_bytes_ = 1;
  std::vector<std::uint32_t> continuations_;
  pugi::xml_document document_;
};

void read_xmlbif(const XmlFile& xml, NetworkBuilder& network);
void read_xdsl(const XmlFile& xml, NetworkBuilder& network);

}  // namespace qpn::formats
