#pragma once

#include "language/elaborate/instance.hpp"
#include "language/value/scope.hpp"
#include "read/circuit/circuit.hpp"

namespace qpn {

class Program;

/// Another tool's file as the declaration of a net. Its parameters are those of its `import`, and then a
/// circuit's `input`s, for all of which one list may stand.
class ImportedModel {
 public:
  /// `noise` may be null; the parameters are added to `scope` for it.
  ImportedModel(Program& program, const SourceFile& file, const syntax::Identifier& name,
                std::span<const syntax::Identifier> parameters, const syntax::NetRef* noise, Scope scope);

  /// Has the name and the parameters, and nothing else.
  [[nodiscard]] const syntax::Net& heading() const { return heading_; }
  /// Whether this many arguments can give the inputs as one list.
  [[nodiscard]] bool takes_list(std::size_t count) const {
    return input_count_ > 0 && count == own_count() + 1;
  }
  /// One argument for each parameter. Throws an `Error` if a list does not fit the inputs.
  [[nodiscard]] std::vector<Value> spread(std::span<const Value> arguments) const;
  /// The value of a parameter, or the list `inputs`, however the arguments are given.
  [[nodiscard]] std::optional<Value> parameter(Symbol name, std::span<const Value> arguments) const;

  [[nodiscard]] InstancePtr read(std::span<const Value> arguments, std::string title) const;
  /// With 0 for any argument that is not known yet.
  [[nodiscard]] Signature signature(std::span<const Value> arguments) const;

 private:
  [[nodiscard]] std::size_t own_count() const { return heading_.parameters.size() - input_count_; }

  Program& program_;
  const SourceFile& file_;
  syntax::Net heading_;
  std::size_t input_count_ = 0;
  const syntax::NetRef* noise_;
  Scope scope_;
};

}  // namespace qpn
