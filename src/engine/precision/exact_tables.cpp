#include "engine/precision/exact_tables.hpp"

namespace qpn {

const ExactTables::Found* ExactTables::found_for(unsigned variant) {
  if (innermost == nullptr || variant < first_variant || !innermost->source_) return nullptr;
  auto& variants = innermost->variants_;
  if (!variants.contains(variant)) variants.emplace(variant, innermost->source_(variant));
  return &variants.at(variant);
}

const Table* ExactTables::key_of(const TablePtr& of_node, unsigned variant) {
  const Found* found = found_for(variant);
  return found != nullptr && found->keys.contains(&of_node) ? found->keys.at(&of_node) : of_node.get();
}

std::span<const BigComplex> ExactTables::entries_of(const Table* key, unsigned variant) {
  const Found* found = found_for(variant);
  if (found == nullptr || !found->entries.contains(key)) return {};
  note_use();
  return found->entries.at(key);
}

}  // namespace qpn
