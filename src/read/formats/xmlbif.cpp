#include <fmt/format.h>

#include "read/formats/xml.hpp"

namespace qpn::formats {
namespace {

void read_variable(const XmlFile& xml, pugi::xml_node variable, NetworkBuilder& network) {
  auto types = xml.texts(variable, "TYPE");
  types.push_back(xml.attribute(variable, "TYPE"));
  for (const auto& [type, span] : types)
    if (!type.empty() && !equal_ignoring_case(type, "nature") && !equal_ignoring_case(type, "chance") &&
        !equal_ignoring_case(type, "discrete"))
      throw unsupported(span, fmt::format("{} variables", type));

  auto labels = xml.texts(variable, "OUTCOME");
  if (labels.empty()) labels = xml.texts(variable, "VALUE");
  network.declare(xml.text(xml.child(variable, "NAME")), labels);
}

void read_table(const XmlFile& xml, pugi::xml_node definition, Child order, NetworkBuilder& network) {
  const auto child = network.find(xml.text(xml.child(definition, "FOR")));
  network.open_table(child, network.find(xml.texts(definition, "GIVEN")), xml.span(definition));
  for (const auto part : definition.children()) {
    if (XmlFile::is(part, "TABLE"))
      network.set_all(xml.numbers(part), order, xml.span(part));
    else if (XmlFile::is(part, "ENTRY"))
      network.set_row(xml.texts(part, "VALUE"), xml.numbers(xml.child(part, "TABLE")), xml.span(part));
    else if (XmlFile::is(part, "DEFAULT"))
      network.set_default(xml.numbers(xml.child(part, "TABLE")), xml.span(part));
  }
  network.close_table();
}

}  // namespace

void read_xmlbif(const XmlFile& xml, NetworkBuilder& network) {
  const auto body = xml.child(xml.root(), "NETWORK");
  for (const auto variable : XmlFile::children(body, "VARIABLE")) read_variable(xml, variable, network);
  for (const auto table : XmlFile::children(body, "DEFINITION"))
    read_table(xml, table, Child::fastest, network);
  for (const auto table : XmlFile::children(body, "PROBABILITY"))
    read_table(xml, table, Child::slowest, network);
}

}  // namespace qpn::formats
