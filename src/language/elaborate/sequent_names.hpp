#pragma once

#include <unordered_map>

#include "language/value/evaluator.hpp"

namespace qpn {

/// Which words are the bases of names, with indices or without.
class Bases {
 public:
  void add(Symbol base, bool indexed) { kinds_[base] |= indexed ? with_indices : without_indices; }
  [[nodiscard]] bool has(Symbol base) const { return kinds_.contains(base); }
  [[nodiscard]] bool has(Symbol base, bool indexed) const {
    const auto found = kinds_.find(base);
    return found != kinds_.end() && (found->second & (indexed ? with_indices : without_indices)) != 0;
  }
  void list(std::vector<std::string>& words) const {
    for (const auto& entry : kinds_) words.emplace_back(entry.first.text());
  }

 private:
  static constexpr unsigned without_indices = 1, with_indices = 2;
  std::unordered_map<Symbol, unsigned, Hash> kinds_;
};

/// The names of a sequent, each known by its position there. `Base` says what reading one gives.
template <class Base>
class SequentNames : public Base {
 public:
  explicit SequentNames(std::span<const Variable> variables) : variables_(variables) {
    positions_.reserve(variables.size());
    for (const auto& variable : variables) {
      bases_.add(variable.name.base(), variable.name.rank() > 0);
      positions_.emplace(variable.name, positions_.size());
    }
  }

  [[nodiscard]] bool has(Symbol base) const override { return bases_.has(base); }
  [[nodiscard]] bool has(Symbol base, bool indexed) const override { return bases_.has(base, indexed); }
  [[nodiscard]] Name spelling(Named name) const override { return variables_[name.id].name; }
  void list(std::vector<std::string>& words) const override { bases_.list(words); }

  std::optional<Sort> sort_of(const Name& name, Span span) override {
    return has(name.base()) ? std::optional(SequentNames::find(name, span).sort) : std::nullopt;
  }

  Named find(const Name& name, Span span) override {
    const auto found = positions_.find(name);
    if (found == positions_.end())
      throw Error(Code::unbound, span, "there is no `" + name.text() + "` in the sequent");
    return {found->second, variables_[found->second].sort};
  }

 private:
  std::span<const Variable> variables_;
  Bases bases_;
  std::unordered_map<Name, std::uint32_t, Hash> positions_;
};

}  // namespace qpn
