#include "language/elaborate/instance.hpp"

#include "base/ids.hpp"

namespace qpn {

Signature::Signature(const Sequent& sequent) {
  for (const auto name : sequent.inputs()) inputs.push_back(sequent.names[index(name)]);
  for (const auto name : sequent.outputs()) outputs.push_back(sequent.names[index(name)]);
}

Instance::Instance(ComponentPtr checked, TablePtr box_table)
    : component(std::move(checked)), table(std::move(box_table)), signature(component->sequent) {}

const Qbn& Instance::qbn() const {
  if (!qbn_) qbn_ = std::make_unique<const Qbn>(qbn_of(*component));
  return *qbn_;
}

}  // namespace qpn
