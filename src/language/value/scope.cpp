#include "language/value/scope.hpp"

#include <algorithm>

namespace qpn {

void Scope::add_constant(Symbol name, Value value, const Local* outside) {
  auto next =
      locals.get() != outside ? *locals : Local{.outer = locals, .constants = std::make_shared<Constants>()};
  (*next.constants)[name].emplace_back(next.count++, std::move(value));
  locals = std::make_shared<const Local>(std::move(next));
}

const Value* Scope::local(Symbol name, bool is_net) const {
  for (const auto* each = locals.get(); each != nullptr; each = each->outer.get()) {
    if (each->name == name && each->is_net == is_net) return &each->value;
    if (!each->constants || is_net) continue;
    if (const auto found = each->constants->find(name); found != each->constants->end()) {
      const auto later =
          std::ranges::lower_bound(found->second, each->count, {}, &std::pair<std::size_t, Value>::first);
      if (later != found->second.begin()) return &later[-1].second;
    }
  }
  return nullptr;
}

bool Scope::is_answer(Symbol name) const {
  for (const auto* each = locals.get(); each != nullptr; each = each->outer.get())
    if (each->name == name && !each->is_net) return each->is_answer;
  return false;
}

void Scope::list_locals(std::vector<std::string>& names) const {
  for (const auto* each = locals.get(); each != nullptr; each = each->outer.get()) {
    if (!each->constants) {
      names.emplace_back(each->name.text());
      continue;
    }
    for (const auto& constant : *each->constants) names.emplace_back(constant.first.text());
  }
}

}  // namespace qpn
