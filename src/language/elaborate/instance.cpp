#include "language/elaborate/instance.hpp"

#include "base/ids.hpp"
#include "proofnet/assemble/box_component.hpp"

namespace qpn {

Signature::Signature(const Sequent& sequent) {
  for (const auto name : sequent.inputs()) inputs.push_back(sequent.names[index(name)]);
  for (const auto name : sequent.outputs()) outputs.push_back(sequent.names[index(name)]);
}

Shape Signature::shape() const {
  Shape shape;
  for (const auto& input : inputs) shape.add_input(input.sort);
  for (const auto& output : outputs) shape.add_output(output.sort);
  return shape;
}

Instance::Instance(ComponentPtr checked, TablePtr box_table)
    : component(std::move(checked)), table(std::move(box_table)), signature(component->sequent) {}

Instance::Instance(const Instance& net, Qbn nodes)
    : component(net.component),
      signature(net.signature),
      qbn_(std::make_unique<const Qbn>(std::move(nodes))) {}

const Qbn& Instance::qbn() const {
  if (!qbn_ && component->qbn) return *component->qbn;
  if (!qbn_) qbn_ = std::make_unique<const Qbn>(qbn_of(*component));
  return *qbn_;
}

InstancePtr box_instance(Sequent sequent, Table table) {
  const auto shared = std::make_shared<const Table>(std::move(table));
  return std::make_shared<const Instance>(box_component(shared->title, std::move(sequent), shared), shared);
}

}  // namespace qpn
