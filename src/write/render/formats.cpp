#include "write/render/formats.hpp"

#include <algorithm>
#include <cctype>
#include <map>

namespace qpn {

const std::vector<std::string>& output_formats() {
  static const std::vector<std::string> all{"text", "json", "csv",  "npy", "bif",
                                            "dot",  "svg",  "tikz", "html"};
  return all;
}

std::string format_of_path(const std::string& path) {
  const auto dot = path.rfind('.');
  auto extension = dot != std::string::npos ? path.substr(dot + 1) : "";
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  const std::map<std::string, std::string> others{{"tex", "tikz"}, {"gv", "dot"}, {"htm", "html"},
                                                  {"png", ""},     {"pdf", ""},   {"jpg", ""},
                                                  {"xlsx", ""},    {"npz", ""},   {"gz", ""}};
  if (const auto other = others.find(extension); other != others.end()) return other->second;
  return std::ranges::count(output_formats(), extension) > 0 ? extension : "text";
}

}  // namespace qpn
