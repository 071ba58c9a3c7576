// Iterative refinement of a semidefinite program. Constraints that can only just be met need multipliers of
// 1e7 to give seven digits, and the solver breaks down long before that. So the program is written again
// around a rough solution, in bases in which that has no large eigenvalue and the matrices are orthonormal.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/interrupt.hpp"
#include "base/linear/spectral.hpp"
#include "query/bound/solvers/semidefinite.hpp"

namespace qpn::bound {
namespace {

/// Each side may have eigenvalues this far below zero. That gives both an interior, and stops the multipliers
/// near 1e7, where they lose as much to rounding as they gain.
constexpr double leeway = 2e-14;

using Blocks = std::vector<std::vector<double>>;

/// (I + |A|) to a power.
Matrix shifted_power(const Matrix& symmetric, double power) {
  const auto found = spectrum(symmetric);
  auto scaled = found.vectors;
  for (std::size_t i = 0; i < scaled.entries.size(); ++i)
    scaled.entries[i] *= std::pow(1 + std::abs(found.values[i % scaled.columns]), power);
  return scaled * adjoint(found.vectors);
}

/// The packed form of `T A T†`.
std::vector<double> congruent(std::span<const double> block, const Matrix& change) {
  const auto size = change.rows;
  std::vector<double> half(size * size), result(block.size());
  for (std::size_t k = 0; k < size; ++k)
    for (std::size_t l = 0; l < size; ++l)
      for (std::size_t i = 0; i < size && block[packed(k, l)] != 0; ++i)
        half[i * size + l] += change(i, k).real() * block[packed(k, l)];
  for (std::size_t i = 0; i < size; ++i)
    for (std::size_t j = 0; j <= i; ++j)
      for (std::size_t l = 0; l < size; ++l) result[packed(i, j)] += half[i * size + l] * change(j, l).real();
  return result;
}

class Refinement {
 public:
  Refinement(const SemidefiniteProgram& program, const SemidefiniteSolution& rough)
      : program_(program), rough_(rough) {
    auto slack = zeros();
    add(slack, 1, program.constant);
    for (std::size_t i = 0; i < rough.y.size(); ++i) add(slack, rough.y[i], program.matrices[i]);
    for (std::size_t b = 0; b < slack.size(); ++b) {
      const auto size = program.sizes[b];
      changes_.push_back(shifted_power(unpacked(slack[b], size), -0.5) *
                         shifted_power(unpacked(rough.dual[b], size), 0.5));
      for (std::size_t i = 0; i < size; ++i) slack[b][packed(i, i)] += leeway;
    }
    refined_.sizes = program.sizes;
    refined_.constant = sparse(changed(slack));
    for (std::size_t i = 0; i < rough.y.size(); ++i) add_variable(i);
  }

  std::optional<SemidefiniteSolution> run() {
    auto found = refined_.gains.empty() ? std::nullopt : solve(refined_);
    if (!found) return std::nullopt;
    meet_equations(found->dual);
    auto y = rough_.y;
    for (std::size_t k = 0; k < directions_.size(); ++k)
      for (std::size_t i = 0; i < y.size(); ++i) y[i] += found->y[k] * directions_[k][length_ + i];
    found->y = std::move(y);
    for (std::size_t b = 0; b < changes_.size(); ++b) {
      found->dual[b] = congruent(found->dual[b], transpose(changes_[b]));
      for (std::size_t i = 0; i < program_.sizes[b]; ++i) found->dual[b][packed(i, i)] -= leeway;
    }
    return found;
  }

 private:
  [[nodiscard]] Blocks zeros() const {
    Blocks blocks;
    for (const auto size : program_.sizes) blocks.emplace_back(packed(size, 0));
    return blocks;
  }

  static void add(Blocks& blocks, double factor, const SemidefiniteProgram::Sparse& matrix) {
    for (const auto& entry : matrix) blocks[entry.block][entry.place] += factor * entry.value;
  }

  /// The old bases would magnify what the solver leaves of its equations, so X is projected on them.
  void meet_equations(Blocks& dual) const {
    auto counts = zeros();
    for (std::size_t b = 0; b < counts.size(); ++b) {
      std::ranges::fill(counts[b], 2);
      for (std::size_t i = 0; i < program_.sizes[b]; ++i) counts[b][packed(i, i)] = 1;
    }
    for (std::size_t k = 0; k < refined_.gains.size(); ++k) {
      double excess = refined_.gains[k];
      for (const auto& [block, place, value] : refined_.matrices[k])
        excess += counts[block][place] * value * dual[block][place];
      for (const auto& [block, place, value] : refined_.matrices[k])
        dual[block][place] -= excess * value / counts[block][place];
    }
  }

  /// The blocks in the new bases, one after another.
  [[nodiscard]] std::vector<double> changed(const Blocks& blocks) const {
    std::vector<double> entries;
    for (std::size_t b = 0; b < blocks.size(); ++b)
      std::ranges::copy(congruent(blocks[b], changes_[b]), std::back_inserter(entries));
    return entries;
  }

  [[nodiscard]] SemidefiniteProgram::Sparse sparse(std::span<const double> entries) const {
    SemidefiniteProgram::Sparse matrix;
    for (std::uint32_t b = 0; b < program_.sizes.size(); ++b)
      for (std::uint32_t place = 0; place < packed(program_.sizes[b], 0); ++place)
        matrix.push_back({b, place, entries[matrix.size()]});
    return matrix;
  }

  /// One step of Gram-Schmidt, which is done twice to keep it accurate. A variable that adds nothing is
  /// dropped.
  void add_variable(std::size_t variable) {
    check_interrupt();
    auto blocks = zeros();
    add(blocks, 1, program_.matrices[variable]);
    double gain = program_.gains[variable];
    for (std::size_t b = 0; b < blocks.size(); ++b)
      for (std::size_t i = 0; i < program_.sizes[b]; ++i) gain -= leeway * blocks[b][packed(i, i)];
    auto direction = changed(blocks);
    length_ = direction.size();
    direction.resize(length_ + rough_.y.size());
    direction[length_ + variable] = 1;
    direction.push_back(gain);
    const auto overlap = [&](const std::vector<double>& other) {
      return std::inner_product(other.data(), other.data() + length_, direction.data(), 0.0);
    };
    const double whole = std::sqrt(overlap(direction));
    for (int pass = 0; pass < 2; ++pass) {
      for (const auto& earlier : directions_) {
        const double share = overlap(earlier);
        for (std::size_t i = 0; i < direction.size(); ++i) direction[i] -= share * earlier[i];
      }
    }
    const double rest = std::sqrt(overlap(direction));
    if (rest <= 1e-12 * whole) return;
    for (auto& entry : direction) entry /= rest;
    refined_.matrices.push_back(sparse(direction));
    refined_.gains.push_back(direction.back());
    directions_.push_back(std::move(direction));
  }

  const SemidefiniteProgram& program_;
  const SemidefiniteSolution& rough_;
  std::vector<Matrix> changes_;
  SemidefiniteProgram refined_;
  /// For each new variable: the `length_` entries of its matrix, what it adds to each old variable, and its
  /// gain.
  std::vector<std::vector<double>> directions_;
  std::size_t length_ = 0;
};

}  // namespace

std::optional<SemidefiniteSolution> refine(const SemidefiniteProgram& program,
                                           const SemidefiniteSolution& rough) {
  // The new matrices are dense, and an iteration takes about this many multiplications: a few seconds' work.
  constexpr double most_work = 1e10;
  const auto variables = static_cast<double>(program.gains.size());
  double work = 0;
  for (const double size : program.sizes) work += variables * size * size * (variables / 2 + 4 * size);
  return work <= most_work ? Refinement(program, rough).run() : std::nullopt;
}

}  // namespace qpn::bound
