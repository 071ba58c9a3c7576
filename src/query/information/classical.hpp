#pragma once

#include <vector>

#include "query/inquiry.hpp"

namespace qpn {

using Group = std::vector<NameId>;

Group joined_groups(std::initializer_list<Group> groups);

/// Whether the graph alone shows that two groups are independent, given classical names.
bool are_separated(const Inquiry& inquiry, const Group& first, const Group& second, Group given);

/// These are in nats, for classical groups that share no name. Each is a sum of terms that are never
/// negative, so it keeps its digits near 0.
Weight conditional_entropy(Inquiry& inquiry, const Group& names, const Group& given);
Weight conditional_information(Inquiry& inquiry, const Group& first, const Group& second, const Group& given);

}  // namespace qpn
