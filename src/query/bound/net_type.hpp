#pragma once

#include "language/elaborate/instance.hpp"
#include "query/bound/sets/problem.hpp"

namespace qpn::bound {

/// The sequent of an unknown net, read as parties or as steps.
struct NetType {
  /// Throws a `query` error if it is neither, and a `limit` error if its nets are too large.
  NetType(std::string net_title, Sequent written);

  /// The names of one party or step, from left to right.
  struct Ports {
    std::vector<NameId> inputs, outputs;
  };

  std::string title;
  Sequent sequent;
  std::vector<Ports> ports;
  Scenario scenario;
  bool is_classical = true;
  /// Whether it can be read as parties. If at most one of them has inputs, `scenario` reads it as steps.
  bool fits_parties = false;
};

/// A net of the type with one box for each stage, which ignores its inputs. Every outcome is possible, with
/// probabilities that no other box has.
struct StandIn {
  explicit StandIn(const NetType& type);
  /// One of its coordinates.
  [[nodiscard]] static double coordinate(const Scenario& scenario, std::size_t index);

  std::vector<TablePtr> tables;
  InstancePtr net;
};

/// The net that a solver has found.
InstancePtr attaining_net(const NetType& type, const Attempt& found);

}  // namespace qpn::bound
