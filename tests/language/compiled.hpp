#pragma once

#include <doctest/doctest.h>

#include <map>
#include <string>

#include "language/elaborate/program.hpp"
#include "language/value/work.hpp"
#include "syntax/parse.hpp"

namespace qpn {

/// A program that is checked but not run, with the other files that it may import.
struct Compiled {
  explicit Compiled(std::string text, std::map<std::string, std::string> others = {})
      : files(std::move(others)), program(sources, diagnostics, {.loader = [this](const std::string& path) {
                                            if (!files.contains(path))
                                              throw Error(Code::import, "no such file");
                                            return files.at(path);
                                          }}) {
    files["main.qpn"] = std::move(text);
    file = &program.open("main.qpn");
  }

  Value value(const std::string& text, Names* names = nullptr) {
    Work::reset();
    return Evaluator(names).evaluate(syntax::parse_expression(sources.add("expression", text)),
                                     file->scope());
  }

  InstancePtr net(const std::string& text) {
    Work::reset();
    return program.instantiate(syntax::parse_net_ref(sources.add("net", text)), file->scope());
  }

  /// Each error as `code: the text that it marks`, joined by `; `.
  [[nodiscard]] std::string errors() const {
    std::string text;
    for (const auto& error : diagnostics.all())
      text += (text.empty() ? "" : "; ") + std::string(name_of(error.code)) + ": " +
              std::string(error.span.known() ? sources.text(error.span) : "");
    return text;
  }

  std::map<std::string, std::string> files;
  Sources sources;
  Diagnostics diagnostics;
  Program program;
  File* file = nullptr;
};

}  // namespace qpn
