// The sorts of a call of a net that takes any, and of the nets that fill its holes.

#include <algorithm>

#include "language/elaborate/calls.hpp"

namespace qpn {

std::optional<Sort> Calls::Head::sort(Sign sign, std::size_t position) const {
  if (finder) return finder->sort(sign, position);
  return (sign == Sign::negative ? signature->inputs : signature->outputs)[position].sort;
}

bool Calls::Head::learn(Sign sign, std::size_t position, std::optional<Sort> wired) const {
  return finder && finder->learn(sign, position, wired);
}

Calls::Head Calls::sorted(Head head) {
  if (!head.finder) return head;
  // With its inputs known, the net finds the rest when it is checked, which is done only once.
  head.callee = {head.finder->has_inputs_sorted() ? &head.finder->declaration() : &head.finder->finish()};
  head.finder = nullptr;
  find_variants(head);
  return head;
}

void Calls::settle_sorts(Head& head, std::span<const Argument> inputs, std::vector<Filler>& fillers) {
  std::vector<bool> is_filled(inputs.size());
  bool is_open = head.finder != nullptr;
  for (const auto& filler : fillers) {
    std::fill_n(is_filled.begin() + static_cast<std::ptrdiff_t>(filler.first_input),
                filler.head.signature->outputs.size(), true);
    is_open = is_open || filler.head.finder;
  }
  if (!is_open) return;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    if (!is_filled[i]) head.learn(Sign::negative, i, bindings_.known_sort(inputs[i]));

  const auto follow_wires = [&] {
    bool is_new = false;
    const auto join = [&](const Head& from, std::size_t output, const Head& to, std::size_t input) {
      is_new = from.learn(Sign::positive, output, to.sort(Sign::negative, input)) ||
               to.learn(Sign::negative, input, from.sort(Sign::positive, output)) || is_new;
    };
    for (const auto& filler : fillers) {
      for (std::size_t i = 0; i < filler.fed_by.size(); ++i) join(head, filler.fed_by[i], filler.head, i);
      for (std::size_t i = 0; i < filler.head.signature->outputs.size(); ++i)
        join(filler.head, i, head, filler.first_input + i);
    }
    return is_new;
  };
  const auto read_a_body = [&] {
    for (const auto& filler : fillers)
      if (filler.head.finder && filler.head.finder->has_inputs_sorted() &&
          filler.head.finder->learn_from_body())
        return true;
    if (head.finder && head.finder->learn_from_body()) return true;
    return std::ranges::any_of(fillers, [](const Filler& filler) {
      return filler.head.finder && filler.head.finder->learn_from_body();
    });
  };
  const auto is_settled = [&] {
    const auto has_inputs = [](const Head& each) { return !each.finder || each.finder->has_inputs_sorted(); };
    return has_inputs(head) && std::ranges::all_of(fillers, has_inputs, &Filler::head);
  };
  while (follow_wires() || (!is_settled() && read_a_body())) continue;

  head = sorted(std::move(head));
  for (auto& filler : fillers) {
    filler.head = sorted(std::move(filler.head));
    const auto& outputs = filler.head.signature->outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      bindings_.set_sort(*inputs[filler.first_input + i].binding, outputs[i].sort);
  }
}

}  // namespace qpn
