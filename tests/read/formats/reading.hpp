#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"

namespace qpn::formats::testing {

template <class Reader>
auto read(Reader reader, std::string text) {
  return reader(SourceFile(FileId{1}, "test", std::move(text)));
}

/// The error in a text, as "code line: message".
template <class Reader>
std::string error_of(Reader reader, std::string text) {
  const SourceFile file(FileId{1}, "test", std::move(text));
  try {
    reader(file);
  } catch (const Error& error) {
    const auto span = error.diagnostic.span;
    CHECK(span.known());
    CHECK(span.begin <= span.end);
    CHECK(span.end <= file.text().size());
    return fmt::format("{} {}: {}", name_of(error.diagnostic.code), file.position(span.begin).line,
                       error.diagnostic.message);
  }
  return "no error";
}

}  // namespace qpn::formats::testing
