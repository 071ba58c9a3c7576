#pragma once

#include <doctest/doctest.h>

#include "api/session.hpp"

namespace qpn::test {

/// A session on a file that is only in memory.
struct Opened : Session {
  explicit Opened(const std::string& text, const std::string& path = "main.qpn")
      : Session({.program = {.loader = [text](const std::string&) { return text; }}}) {
    open(path);
  }

  /// A net of the file, which must have no error.
  InstancePtr checked(const std::string& name = "") {
    REQUIRE_MESSAGE(diagnostics.empty(), (diagnostics.empty() ? "" : diagnostics.all()[0].message));
    return net(name);
  }
  const Component& component(const std::string& name = "") {
    return *kept.emplace_back(checked(name))->component;
  }

  std::vector<InstancePtr> kept;
};

/// The code of the error that an action throws.
template <class Action>
std::optional<Code> refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostic.code;
  }
  return std::nullopt;
}

}  // namespace qpn::test
