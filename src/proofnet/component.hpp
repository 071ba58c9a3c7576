#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/span.hpp"
#include "proofnet/correctness.hpp"
#include "proofnet/proof_net.hpp"
#include "proofnet/sequent.hpp"
#include "qbn/qbn.hpp"

namespace qpn {

/// A proof-net that may be made only when it is first read.
class LazyNet {
 public:
  explicit LazyNet(ProofNet net) : net_(std::move(net)) {}
  explicit LazyNet(std::function<ProofNet()> make) : make_(std::move(make)) {}

  const ProofNet& operator*() const;
  const ProofNet* operator->() const { return &**this; }

 private:
  mutable ProofNet net_;
  mutable std::function<ProofNet()> make_;
};

/// A proof-net with its type. Each callee in `body` is one opaque link.
struct Component {
  /// Such as `chain(8)`.
  std::string title;
  Sequent sequent;
  /// Its first names are those of `sequent`, at the same positions.
  LazyNet body;
  /// The number of links once every call is unrolled; for a net that was built as a `qbn`, an estimate.
  std::size_t unrolled_links = 0;
  /// The work of unrolling: the names, formulas and edges of the body and of each call's, and the calls.
  std::size_t unrolled_parts = 0;
  /// The sequent's, kept for callers.
  std::vector<NameId> inputs;
  std::vector<NameId> outputs;
  /// A switching cycle of `body`. A component that has one can be drawn, and nothing else.
  std::vector<Crossing> cycle;
  /// Null unless the net was built as a QBN. It is then what `qbn_of` would find.
  std::shared_ptr<const Qbn> qbn;
};
using ComponentPtr = std::shared_ptr<const Component>;

/// Throws a `limit` error at `span` if a net of this unrolled size is too large.
void check_unrolled_size(std::string_view title, std::size_t links, std::size_t parts, Span span);

/// Checks the size of a finished body, and looks for a switching cycle in it.
ComponentPtr make_component(std::string title, Sequent sequent, ProofNet body, Span span);

/// The proof-net with each callee replaced by its own, under fresh hidden names.
ProofNet unroll(const Component& component);

/// The boxes of the component's polarized core, ordered by polarity (Lemma 5.7).
Qbn qbn_of(const Component& component, ProofNet core);

/// Runs the whole pipeline: unroll, reduce to normal form, take the polarized core, order its boxes.
Qbn qbn_of(const Component& component);

}  // namespace qpn
