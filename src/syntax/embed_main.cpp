// A step of the build: `qpn_embed OUTPUT.cpp MODULE.qpn...` parses the standard library and writes its
// texts and trees as C++, so that no run of the compiler has to parse it.

#include <fmt/format.h>
#include <fmt/os.h>

#include <filesystem>
#include <span>

#include "base/loader.hpp"
#include "syntax/archive.hpp"
#include "syntax/parse.hpp"

namespace {

using namespace qpn;
using namespace qpn::syntax;

std::string literal(std::string_view bytes) {
  std::string text = "{\"";
  for (const unsigned char byte : bytes) fmt::format_to(std::back_inserter(text), "\\{:o}", byte);
  return fmt::format("{}\", {}}}", text, bytes.size());
}

bool is_command(const Declaration& declaration) {
  const auto& node = declaration.node;
  return std::holds_alternative<Query>(node) || std::holds_alternative<Assert>(node) ||
         std::holds_alternative<Sweep>(node) || std::holds_alternative<Search>(node);
}

}  // namespace

int main(int count, char** arguments) {
  Sources sources;
  Diagnostics diagnostics;
  std::string entries;
  for (const std::string path : std::span(arguments + 2, count - 2)) {
    const auto& file = sources.add(path, read_file(path));
    auto module = parse_module(file, diagnostics);
    std::erase_if(module.declarations, is_command);
    module.comments.clear();
    entries += fmt::format("  {{\"{}\",\n   {},\n   {}}},\n", std::filesystem::path(path).stem().string(),
                           literal(file.text()), literal(pack(module)));
  }
  for (const auto& diagnostic : diagnostics.all()) {
    const auto& file = sources.file(diagnostic.span.file);
    const auto [line, column] = file.position(diagnostic.span.begin);
    fmt::print(stderr, "{}:{}:{}: error: {}\n", file.path(), line, column, diagnostic.message);
  }
  if (!diagnostics.empty()) return 1;
  fmt::output_file(arguments[1])
      .print(
          "#include <array>\n#include \"embedded.hpp\"\n"
          "std::span<const qpn::syntax::EmbeddedModule> qpn::syntax::embedded_modules() {{\n"
          "  static constexpr std::array<EmbeddedModule, {}> modules{{{{\n{}  }}}};\n  return modules;\n}}\n",
          count - 2, entries);
}
