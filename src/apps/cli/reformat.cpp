#include "apps/cli/reformat.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/output.hpp"
#include "language/elaborate/program.hpp"
#include "syntax/formatter/format.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

void reformat(const std::string& path, bool only_checks, Sources& sources, Diagnostics& diagnostics) {
  if (is_foreign(path) || path.ends_with(".gz"))
    throw Error(Code::import, "`" + path + "` is not a plain .qpn file, and only those can be formatted");
  const auto& file = sources.add(path == "-" ? "<stdin>" : path, read_file(path));
  const auto text = formatter::format(file, diagnostics);
  if (!text) return;
  if (path == "-" && !only_checks) return write_standard_output(*text);
  if (*text == file.text()) return;
  if (!only_checks) return write_file(path, *text);
  const std::size_t at = std::ranges::mismatch(file.text(), *text).in2 - text->begin();
  throw Error(Code::output, file.span(at, at), "from here on, the layout is not the canonical one")
      .hint("run `qpnc --fmt` on the file");
}

}  // namespace

int reformat(const Options& options) {
  bool has_failed = false;
  for (const auto& path : options.files) {
    Sources sources;
    Diagnostics diagnostics;
    attempt(diagnostics, {}, [&] { reformat(path, options.check, sources, diagnostics); });
    constexpr std::size_t most_shown = 20;
    const std::span all(diagnostics.all());
    for (const auto& diagnostic : all.first(std::min(all.size(), most_shown)))
      std::fputs(diagnostic_text(diagnostic, sources, Terminal::of(STDERR_FILENO)).c_str(), stderr);
    has_failed = has_failed || !diagnostics.empty();
  }
  return has_failed ? 1 : 0;
}

}  // namespace qpn
