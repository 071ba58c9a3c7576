#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>

namespace qpn::lsp {

/// What the editor says that it understands. By default, just the protocol's first version.
struct Client {
  Client() = default;
  /// From the parameters of `initialize`.
  explicit Client(const nlohmann::json& parameters);

  bool markdown_in_hover = false;
  bool markdown_in_completion = false;
  bool markdown_in_signature = false;
  bool label_offsets = false;
  bool nested_symbols = false;
  bool action_literals = false;
  bool preferred_actions = false;
  bool prepares_rename = false;
  bool related_information = false;
  /// The kinds that it lists beyond those of the first version, which end at `last_basic_kind`.
  std::set<int> symbol_kinds;
  std::set<int> completion_kinds;
  static constexpr int last_basic_kind = 18;
};

}  // namespace qpn::lsp
