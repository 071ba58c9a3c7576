#include "proofnet/component.hpp"

#include <fmt/format.h>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"

namespace qpn {
namespace {

/// Deletes callees one after the other, since a long chain of callers would overflow the stack.
void delete_component(const Component* component) {
  thread_local std::vector<const Component*>* waiting = nullptr;
  if (waiting != nullptr) {
    waiting->push_back(component);
    return;
  }
  std::vector<const Component*> callees;
  waiting = &callees;
  delete component;
  while (!callees.empty()) {
    const Component* callee = callees.back();
    callees.pop_back();
    delete callee;
  }
  waiting = nullptr;
}

}  // namespace

const ProofNet& LazyNet::operator*() const {
  if (make_) {
    net_ = make_();
    make_ = nullptr;
  }
  return net_;
}

void check_unrolled_size(std::string_view title, std::size_t links, std::size_t parts, Span span) {
  constexpr std::size_t most_parts = 8 * limits::links;
  if (links <= limits::links && parts <= most_parts) return;
  const std::string excess = links > limits::links ? fmt::format("{} links", limits::links)
                                                   : fmt::format("{} edges, names and calls", most_parts);
  throw Error(Code::limit, span,
              fmt::format("`{}` has more than {} once its loops and calls are unrolled", title, excess));
}

ComponentPtr make_component(std::string title, Sequent sequent, ProofNet body, Span span) {
  std::size_t links = body.link_count();
  std::size_t parts = 1 + body.names.size() + body.formulas.size() + body.edge_count();
  for (const LinkId link : body.links()) {
    if (body.kind(link) != LinkKind::call) continue;
    links += body.call(link).callee.unrolled_links - 1;
    parts += body.call(link).callee.unrolled_parts;
  }
  check_unrolled_size(title, links, parts, span);
  std::vector<NameId> inputs = sequent.inputs();
  std::vector<NameId> outputs = sequent.outputs();
  std::vector<Crossing> cycle = find_switching_cycle(body);
  return {new Component{std::move(title), std::move(sequent), LazyNet(std::move(body)), links, parts,
                        std::move(inputs), std::move(outputs), std::move(cycle)},
          delete_component};
}

}  // namespace qpn
