#pragma once

#include <functional>
#include <random>

#include "sketch.hpp"

namespace qpn::test {

/// A correct net, with the boxes that it stands for, found by substituting names alone.
struct RandomNet {
  ComponentPtr component;
  /// Its nodes are in no order, and it has none of the copies that a builder adds.
  Qbn boxes;
};

/// Makes the table of a box from the letters of its inputs and outputs.
using TableMaker = std::function<TablePtr(std::string_view inputs, std::string_view outputs)>;

/// Nets with random higher-order types, each of which may call the earlier ones, with feedback.
std::vector<RandomNet> random_nets(std::mt19937& random, std::size_t count, const TableMaker& make_table);

}  // namespace qpn::test
