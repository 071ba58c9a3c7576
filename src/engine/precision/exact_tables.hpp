#pragma once

#include <functional>
#include <map>
#include <span>

#include "engine/precision/errors.hpp"

namespace qpn {

/// While one lives, the variants from `first_variant` on have, on this thread, the tables that a net's
/// program gives in 256 bits. Any table that the source leaves out is moved as in other variants.
class ExactTables {
 public:
  static constexpr unsigned first_variant = 8;
  struct Found {
    BigEntries entries;
    /// Where nodes share a table only because two expressions round alike, what each one's entries are under.
    std::unordered_map<const TablePtr*, const Table*> keys;
  };
  /// If empty, it gives none.
  using Source = std::function<Found(unsigned variant)>;

  explicit ExactTables(Source source) : source_(std::move(source)), outer_(std::exchange(innermost, this)) {}
  ExactTables(const ExactTables&) = delete;
  ExactTables& operator=(const ExactTables&) = delete;
  ~ExactTables() { innermost = outer_; }

  static bool are_in_force() { return innermost != nullptr; }
  /// What stands for the table that a node holds, in this variant.
  static const Table* key_of(const TablePtr& of_node, unsigned variant);
  /// Empty if the variant has none for it.
  static std::span<const BigComplex> entries_of(const Table* key, unsigned variant);
  /// For a computation that has exact tables of its own.
  static void note_use() { ++innermost->uses_; }
  /// How often any have been given.
  static std::size_t uses() { return innermost != nullptr ? innermost->uses_ : 0; }

 private:
  static const Found* found_for(unsigned variant);

  static inline thread_local ExactTables* innermost = nullptr;
  Source source_;
  ExactTables* outer_;
  std::map<unsigned, Found> variants_;
  std::size_t uses_ = 0;
};

}  // namespace qpn
