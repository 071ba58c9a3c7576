#include "write/render/formats.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <map>
#include <sstream>

namespace qpn {

const std::vector<std::string>& output_formats() {
  static const std::vector<std::string> all{"text", "json", "csv",  "npy",  "b8",   "bif",
                                            "dot",  "svg",  "tikz", "html", "latex"};
  return all;
}

std::string extension_of(const std::string& path) {
  auto extension = std::filesystem::path(path).extension().string().erase(0, 1);
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

std::vector<std::string> other_extensions() {
  std::istringstream words(
      "bif xmlbif bifxml xml xdsl net uai qasm qasm2 qasm3 stim dem evid dsl dne neta dsc rds rda rdata quil "
      "qpy "
      "tsv xls xlsx ods parquet feather arrow npz mat h5 hdf5 nc pkl pickle sqlite db yaml yml toml jsonl "
      "ndjson "
      "png jpg jpeg gif webp bmp tif tiff pdf eps ps doc docx rtf ipynb py graphml gml gz bz2 xz zst zip tar "
      "7z");
  return {std::istream_iterator<std::string>(words), {}};
}

std::string format_of_path(const std::string& path) {
  const std::map<std::string, std::string> others{
      {"tex", "tikz"}, {"gv", "dot"}, {"htm", "html"}, {"qpn", "qpn"}};
  auto extension = extension_of(path);
  if (const auto other = others.find(extension); other != others.end()) return other->second;
  if (std::ranges::count(output_formats(), extension) > 0) return extension;
  return std::ranges::count(other_extensions(), extension) > 0 ? "" : "text";
}

}  // namespace qpn
