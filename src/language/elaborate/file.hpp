#pragma once

#include "language/elaborate/instance.hpp"
#include "language/resolve/unknown_words.hpp"
#include "language/value/scope.hpp"

namespace qpn {

class ImportedModel;
struct Specializations;

/// A box, net or proof, or an imported model. With neither `syntax` nor `plain`, it had an error.
struct NetDeclaration {
  syntax::Identifier name;
  std::string_view doc;
  /// Where the declaration starts, before its documentation.
  std::uint32_t start = 0;
  Scope scope;
  const syntax::Net* syntax = nullptr;
  /// For an imported model with parameters, whose `syntax` has only those.
  std::shared_ptr<const ImportedModel> model;
  /// The instance of a net without parameters, once it has been checked.
  mutable InstancePtr plain;
  /// Of a net that takes any sort: its copies for the sorts of its calls. Each of those has the other two
  /// members.
  mutable std::shared_ptr<Specializations> specializations;
  const NetDeclaration* generic = nullptr;
  std::unordered_map<Name, Sort, Hash> sorts;

  [[nodiscard]] std::size_t parameter_count() const {
    return syntax != nullptr ? syntax->parameters.size() : 0;
  }
};

struct NoiseDeclaration {
  const syntax::Noise* syntax = nullptr;
  Scope scope;
};

/// A query, assert, sweep or search, with what it can see.
struct Command {
  const syntax::Declaration* declaration;
  Scope scope;
  /// To be reported when it has run.
  std::vector<UnknownWord> unknown_words;
};

/// The declarations of one file. A sort is missing where its declaration had an error.
struct File : Globals {
  std::string path;
  /// Library nets are checked when they are first used, and by the project's tests.
  bool is_standard = false;
  Namespace<const NetDeclaration*> nets;
  Namespace<std::optional<Sort>> types;
  Namespace<std::optional<Sort>> vars;
  Namespace<NoiseDeclaration> noises;
  const syntax::Noise* last_noise = nullptr;
  std::vector<Command> commands;
  /// The last net without parameters.
  const NetDeclaration* last_net = nullptr;
  std::size_t declared = 0;

  /// What the next declaration can see.
  [[nodiscard]] Scope scope() const { return {this, declared}; }
};

inline const File& file_of(const Scope& scope) { return static_cast<const File&>(*scope.globals); }

}  // namespace qpn
