#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <unordered_set>

#include "base/span.hpp"
#include "language/elaborate/instance.hpp"

namespace qpn {

class Program;

/// The `cpt` tables of some nets, each with the table that is to stand in its place. A `box` without
/// parameters is one table, and so is any other statement, however often loops and calls repeat it. While a
/// program has a `Cpts`, the nets that it makes have those tables.
class Cpts {
 public:
  struct Entry {
    /// As a box of its own, whose title is no other's. Its table holds probabilities.
    InstancePtr written;
    TablePtr replacement;
  };

  /// In the order in which they were met.
  std::vector<Entry> entries;
  /// Until this is set, a table that has not been met before is added. Afterwards it is left as it is.
  bool is_complete = false;
  /// If set, the net stays as it is: a statement is one table for each list of numbers that it gives.
  bool keeps_numbers = false;
  /// If set, a table is added as what this has in its place.
  const Cpts* outer = nullptr;

  /// What stands for the table of a statement.
  TablePtr replace(Span statement, const TablePtr& table, std::span<const Variable> inputs,
                   std::span<const Variable> outputs);
  /// The same for each box in the body of a net, which `owner` declares or `statement` calls.
  ComponentPtr replace(const void* owner, Span statement, const ComponentPtr& net);
  InstancePtr replace(const void* owner, Span statement, const InstancePtr& net);

 private:
  /// The owner, the statement, the table's position among the owner's, its inputs' and outputs' sizes, and
  /// its numbers if they are kept.
  using Key = std::tuple<const void*, Span, std::size_t, std::vector<std::uint32_t>,
                         std::vector<std::uint32_t>, std::vector<double>>;

  TablePtr replace(Key key, const TablePtr& table, std::string title, std::span<const Variable> inputs,
                   std::span<const Variable> outputs);

  std::map<Key, std::size_t> positions_;
  std::unordered_set<std::string> titles_;
};

/// Makes a net again, with the tables of the `Cpts` that the program has. One that has no body to check again
/// has its calls unrolled, and each of its table objects is one table.
std::function<InstancePtr(Cpts&)> remaker_of(const InstancePtr& net, Program& program);

}  // namespace qpn
