#include "write/emit/stage.hpp"

#include "write/emit/naming.hpp"

namespace qpn {

ProofNet net_at(const Component& component, Stage stage) {
  ProofNet net = unroll(component);
  if (stage >= Stage::normal) net = normal_form(std::move(net));
  if (stage >= Stage::core) net = polarized_core(std::move(net));
  make_distinct(net.names, component.sequent.names.size());
  return net;
}

Qbn named_qbn(const Component& component) { return qbn_of(component, net_at(component, Stage::qbn)); }

}  // namespace qpn
