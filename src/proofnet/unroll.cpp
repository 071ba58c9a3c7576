#include "base/interrupt.hpp"
#include "proofnet/component.hpp"

namespace qpn {
namespace {

/// Copies bodies into one net, depth first, so that boxes keep the order in which they were written.
class Unroller {
 public:
  explicit Unroller(const Component& root) {
    const std::size_t links = root.unrolled_links;
    net_.reserve(links, links + links / 4 + root.body->conclusions().size());
    net_.names.reserve(root.body->names.size());
    open(*root.body);
    std::vector<EdgeId> conclusions;
    for (const EdgeId edge : root.body->conclusions()) conclusions.push_back(edges_[index(edge)]);
    net_.conclude(std::move(conclusions));
  }

  ProofNet run() && {
    while (!copies_.empty()) {
      Copy& copy = copies_.back();
      if (copy.next_link < copy.body->link_count()) {
        copy_link(copy, static_cast<LinkId>(copy.next_link++));
      } else {
        names_.resize(copy.first_name);
        edges_.resize(copy.first_edge);
        copies_.pop_back();
        check_interrupt();
      }
    }
    return std::move(net_);
  }

 private:
  /// A body being copied; what its names and edges become is in `names_` and `edges_`.
  struct Copy {
    const ProofNet* body;
    std::size_t first_name;
    std::size_t first_edge;
    std::size_t next_link = 0;
  };

  /// Starts a copy whose conclusions are `ports_`, and whose first `shared` names end `names_` already.
  void open(const ProofNet& body, std::size_t shared = 0) {
    const Copy copy{&body, names_.size() - shared, edges_.size()};
    for (std::size_t name = shared; name < body.names.size(); ++name) {
      names_.push_back(net_.add_name(body.names[name]));
    }
    edges_.resize(copy.first_edge + body.edge_count(), EdgeId::none);
    const std::span<EdgeId> edges = std::span(edges_).subspan(copy.first_edge);
    for (std::size_t port = 0; port < ports_.size(); ++port)
      edges[index(body.conclusions()[port])] = ports_[port];
    if (edges.size() > ports_.size()) {
      const std::uint32_t shift =
          net_.formulas.append(body.formulas, std::span(names_).subspan(copy.first_name));
      for (const EdgeId edge : body.edges()) {
        if (edges[index(edge)] != EdgeId::none) continue;
        edges[index(edge)] = net_.add_edge(Formulas::shifted(body.formula(edge), shift));
      }
    }
    copies_.push_back(copy);
  }

  void copy_link(const Copy& copy, LinkId link) {
    const ProofNet& body = *copy.body;
    ports_.clear();
    for (const EdgeId edge : body.ports(link)) ports_.push_back(edges_[copy.first_edge + index(edge)]);
    if (body.kind(link) == LinkKind::call) {
      const ProofNet::Call call = body.call(link);
      for (const NameId name : call.names) names_.push_back(names_[copy.first_name + index(name)]);
      open(*call.callee.body, call.names.size());
    } else if (body.kind(link) == LinkKind::box) {
      net_.add_box(body.table(link), ports_);
    } else {
      const std::size_t premise_count = body.premises(link).size();
      net_.add_link(body.kind(link), std::span(ports_).first(premise_count),
                    std::span(ports_).subspan(premise_count));
    }
  }

  ProofNet net_;
  std::vector<Copy> copies_;
  std::vector<NameId> names_;
  std::vector<EdgeId> edges_;
  /// The copied edges of the link in hand.
  std::vector<EdgeId> ports_;
};

}  // namespace

ProofNet unroll(const Component& component) { return Unroller(component).run(); }

}  // namespace qpn
