#pragma once

#include "language/value/value.hpp"
#include "proofnet/component.hpp"
#include "qbn/table.hpp"

namespace qpn {

struct NetDeclaration;

/// What a call must fit.
struct Signature {
  explicit Signature(const Sequent& sequent);
  std::vector<Variable> inputs;
  std::vector<Variable> outputs;

  /// That of a box with these inputs and outputs.
  [[nodiscard]] Shape shape() const;
};

/// A box, net or proof, checked for one list of arguments.
class Instance : public Object {
 public:
  explicit Instance(ComponentPtr checked, TablePtr box_table = nullptr);
  /// For queries alone: the same net, with other tables at its nodes.
  Instance(const Instance& net, Qbn nodes);

  [[nodiscard]] const std::string& title() const { return component->title; }
  [[nodiscard]] const Sequent& sequent() const { return component->sequent; }
  /// Computed on first use.
  [[nodiscard]] const Qbn& qbn() const;

  const ComponentPtr component;
  /// Null unless it is a box.
  const TablePtr table;
  const Signature signature;
  /// What it is an instance of, which the program sets. Null for a net that was made in another way.
  mutable const NetDeclaration* declaration = nullptr;
  mutable std::vector<Value> arguments;

 private:
  mutable std::unique_ptr<const Qbn> qbn_;
};
using InstancePtr = std::shared_ptr<const Instance>;

/// A net of one box, under the title of its table. The sequent is one that a `box` may have.
InstancePtr box_instance(Sequent sequent, Table table);

}  // namespace qpn
