#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "base/pages.hpp"
#include "tensor/kernel/product.hpp"
#include "tensor/plan/slicing.hpp"

namespace qpn::tensor {

/// The indices of each answer, and where its entries start.
class Answers {
 public:
  Answers(const Shape& shape, Goal goal, std::span<const Index> asked)
      : asked_(asked), open_(open_indices(goal, asked)) {
    starts_ = {0, static_cast<std::size_t>(shape.size(open_))};
    if (goal != Goal::marginals) return;
    for (const Index index : asked) starts_.push_back(starts_.back() + shape.dimension(index));
  }

  [[nodiscard]] std::size_t count() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t entries() const { return starts_.back(); }
  [[nodiscard]] std::span<const Index> indices(std::size_t answer) const {
    return answer == 0 ? open_ : asked_.subspan(answer - 1, 1);
  }
  template <class S>
  std::span<S> part(std::vector<S>& all, std::size_t answer) const {
    return {all.data() + starts_[answer], all.data() + starts_[answer + 1]};
  }

 private:
  std::span<const Index> asked_;
  std::span<const Index> open_;
  std::vector<std::size_t> starts_;
};

/// The answers, added up over slices, each with an exponent.
template <class S>
class Totals {
 public:
  explicit Totals(const Answers& answers) : answers_(answers), exponents_(answers.count(), untouched) {
    reserve_pages(entries_, answers.entries());
    entries_.resize(answers.entries());
  }

  /// Adds `term`, times 2^exponent, to the part of `answer` that `axes` reach from `start`.
  void add(std::size_t answer, std::size_t start, std::span<const Axis> axes, const S* term,
           std::int64_t exponent, const KernelResources& resources) {
    const std::span<S> total = answers_.part(entries_, answer);
    S factor = unit<S>();
    if constexpr (!is_wide<S>) {
      if (std::all_of(term, term + volume(axes), [](const S& entry) { return entry == S{}; })) return;
      std::int64_t& current = exponents_[answer];
      if (current == untouched) current = exponent;
      if (exponent > current) {
        for (S& entry : total) entry = shifted(entry, current - exponent);
        current = exponent;
      }
      if (exponent < current) factor = shifted(factor, exponent - current);
    }
    accumulate<S>(axes, {term, &factor, total.data() + start}, resources);
  }

  /// Makes every rank's totals the sum of all, added in the same order on each.
  void pool(const Team& team, const KernelResources& resources) {
    Totals pooled(answers_);
    for (std::size_t rank = 0; rank < team.size; ++rank) {
      Totals other = *this;
      team.broadcast(std::as_writable_bytes(std::span(other.entries_)), rank);
      team.broadcast(std::as_writable_bytes(std::span(other.exponents_)), rank);
      for (std::size_t answer = 0; answer < answers_.count(); ++answer) {
        const std::span<S> term = answers_.part(other.entries_, answer);
        const Axis along{term.size(), {1, 0, 1}, no_index};
        pooled.add(answer, 0, {&along, 1}, term.data(), other.exponents_[answer], resources);
      }
    }
    entries_ = std::move(pooled.entries_);
    exponents_ = std::move(pooled.exponents_);
  }

  [[nodiscard]] const S* entries() const { return entries_.data(); }
  /// Of the first answer.
  [[nodiscard]] std::int64_t exponent() const {
    return exponents_.front() == untouched ? 0 : exponents_.front();
  }

  Contraction<Plain<S>> finish() && {
    Contraction<Plain<S>> result;
    std::ranges::replace(exponents_, untouched, 0);
    if constexpr (is_big<S>) {
      result = {std::move(entries_), {0}};
    } else if constexpr (is_wide<S>) {
      for (const S& entry : entries_) {
        result.mantissas.push_back(entry.mantissa);
        result.exponents.push_back(entry.exponent);
      }
    } else {
      const auto squares_well = [](const S& entry) {
        const double size = magnitude(entry);
        return size == 0 || (size > 0x1p-500 && size < 0x1p500);
      };
      if (answers_.count() == 1 && std::ranges::all_of(entries_, squares_well))
        return {std::move(entries_), std::move(exponents_)};
      result.exponents.reserve(entries_.size());
      for (std::size_t answer = 0; answer < answers_.count(); ++answer) {
        for (S& entry : answers_.part(entries_, answer)) {
          const Scaled<S> wide = widened(entry, exponents_[answer]);
          entry = wide.mantissa;
          result.exponents.push_back(wide.exponent);
        }
      }
      result.mantissas = std::move(entries_);
    }
    return result;
  }

 private:
  static constexpr std::int64_t untouched = std::numeric_limits<std::int64_t>::min();

  const Answers& answers_;
  std::vector<S> entries_;
  std::vector<std::int64_t> exponents_;
};

}  // namespace qpn::tensor
